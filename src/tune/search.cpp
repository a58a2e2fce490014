#include "tune/search.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <numbers>
#include <numeric>
#include <span>
#include <utility>

namespace warpstep::tune {
namespace {

/// Fitting takes the cube of this, which holds a choice under a millisecond.
constexpr std::size_t max_fitted = 80;
/// Until so many points are known, the model can neither choose nor rule out.
constexpr std::size_t blind_draws = 5;
/// Scored for each choice: so many from anywhere, and as many again near the fastest few.
constexpr int samples = 40;
constexpr std::size_t fastest_few = blind_draws;
constexpr std::size_t runners_up_kept = 16;

/// Sorted log times as the model's targets. How slow a slow plan is matters little, so the scale is
/// linear only near the best, and a failure is merely as bad as the worst.
std::vector<float> to_targets(std::span<const Observation> sorted) {
  const auto ran = static_cast<std::size_t>(
      std::ranges::find(sorted, failure, &Observation::log_time) - sorted.begin());
  const double best = sorted.front().log_time;
  const double scale = std::max(sorted[ran / 2].log_time - best, 0.05);
  std::vector<float> targets(sorted.size());
  for (std::size_t i = 0; i < sorted.size(); ++i) {
    const double excess = sorted[std::min(i, ran - 1)].log_time - best;
    targets[i] = static_cast<float>(std::log1p(excess / scale));
    if (i >= ran) targets[i] = std::max(targets[i], std::numbers::ln2_v<float>);
  }

  const auto count = static_cast<float>(targets.size());
  const float mean = std::reduce(targets.begin(), targets.end()) / count;
  for (float& target : targets) target -= mean;
  const float squares = std::inner_product(targets.begin(), targets.end(), targets.begin(), 0.0F);
  for (float& target : targets) target /= std::sqrt((squares / count) + 1e-6F);
  return targets;
}

double expected_improvement(GaussianProcess::Prediction prediction, double best) {
  // A model fitted to few points is too sure of itself, and would stay in the first valley.
  prediction.deviation *= 1.3F;
  const double z = (best - prediction.mean) / prediction.deviation;
  const double below = std::erfc(-z / std::numbers::sqrt2) / 2;
  const double density = std::exp(-z * z / 2) * std::numbers::inv_sqrtpi / std::numbers::sqrt2;
  return prediction.deviation * ((z * below) + density);
}

}  // namespace

Search::Search(Lattice& lattice, std::uint64_t seed)
    : lattice_(&lattice), random_(seed), model_(lattice) {}

void Search::observe(Point point, double log_time) {
  if (!seen_.insert(point).second) {
    observations_.erase(std::ranges::find(observations_, point, &Observation::point));
  }
  observations_.insert(
      std::ranges::upper_bound(observations_, log_time, {}, &Observation::log_time),
      {.point = point, .log_time = log_time});
}

bool Search::has_failed(Point point) const {
  const auto observation = std::ranges::find(observations_, point, &Observation::point);
  return observation != observations_.end() && observation->log_time == failure;
}

std::optional<Point> Search::next() {
  if (observations_.size() < blind_draws || observations_.front().log_time == failure) {
    return next_at_random();
  }

  // Scoring a whole space would take too long, so a sample of it competes with the surroundings of
  // the fastest points and of the last choice's runners-up.
  std::vector<Point> candidates = steps_from(observations_.front().point, 16);
  for (int i = 0; i < samples; ++i) {
    if (const auto point = next_at_random()) candidates.push_back(*point);
    candidates.push_back(mutate(observations_[draw(fastest_few)].point));
  }
  for (const Point point : runners_up_) {
    candidates.insert(candidates.end(), {point, mutate(point), mutate(point)});
  }
  fit();
  const auto keep_the_best = [&] {
    runners_up_.clear();
    for (const Prospect& prospect : rank(std::move(candidates))) {
      if (runners_up_.size() < runners_up_kept) runners_up_.push_back(prospect.point);
    }
  };
  keep_the_best();
  if (runners_up_.empty()) return std::nullopt;

  candidates = steps_from(runners_up_.front(), 2);
  candidates.insert(candidates.end(), runners_up_.begin(), runners_up_.end());
  keep_the_best();
  return runners_up_.front();
}

std::optional<Point> Search::next_near(Point centre) {
  fit();
  const float here = model_.predict(std::span(&centre, 1)).front().mean;
  const auto most_promising = [&](std::vector<Point> candidates,
                                  float doubt) -> std::optional<Point> {
    for (const auto& [point, prediction, promise] : rank(std::move(candidates))) {
      const bool may_be_faster = prediction.mean - (doubt * prediction.deviation) < here;
      if (may_be_faster || observations_.size() < blind_draws) return point;
    }
    return std::nullopt;
  };

  // The next value of a quantity risks least, and another algorithm most. Two steps at once then
  // follow the valleys where knobs interact.
  if (const auto point = most_promising(steps_from(centre, 1, false), 1.5F)) return point;
  const std::vector<Point> steps = steps_from(centre, 1);
  if (const auto point = most_promising(steps, 3)) return point;
  std::vector<Point> strides;
  for (const Point step : steps) {
    const std::vector<Point> further = steps_from(step, 1);
    strides.insert(strides.end(), further.begin(), further.end());
  }
  return most_promising(std::move(strides), 2);
}

std::optional<Point> Search::next_after_failure(Point failed) {
  std::vector<Point> steps = steps_from(failed, 1);
  std::erase_if(steps, [&](Point point) { return !is_open(point); });
  return steps.empty() ? next_at_random() : steps[draw(steps.size())];
}

std::optional<Point> Search::next_at_random() {
  for (int attempt = 0; attempt < 16 && scanned_ < lattice_->size(); ++attempt) {
    const Point point = lattice_->member(scanned_ + draw(lattice_->size() - scanned_));
    if (is_open(point)) return point;
  }
  for (; scanned_ < lattice_->size(); ++scanned_) {
    if (is_open(lattice_->member(scanned_))) return lattice_->member(scanned_);
  }
  return std::nullopt;
}

/// The points that differ in one knob: a quantity by up to `reach` values, a choice in any way.
std::vector<Point> Search::steps_from(Point point, std::size_t reach, bool choices_too) const {
  std::vector<Point> steps;
  for (std::size_t k = 0; k < lattice_->knobs().size(); ++k) {
    const Knob& knob = lattice_->knobs()[k];
    if (!choices_too && !is_ordered(knob)) continue;
    const std::size_t here = lattice_->digit(point, k);
    const std::size_t span = is_ordered(knob) ? reach : knob.values.size();
    const std::size_t end = std::min(here + span + 1, knob.values.size());
    for (std::size_t i = here - std::min(here, span); i < end; ++i) {
      if (i != here) steps.push_back(lattice_->with_digit(point, k, i));
    }
  }
  return steps;
}

/// Draws one or two knobs anew.
Point Search::mutate(Point point) {
  for (int change = 0; change < 2; ++change) {
    const std::size_t k = draw(lattice_->knobs().size());
    point = lattice_->with_digit(point, k, draw(lattice_->knobs()[k].values.size()));
  }
  return point;
}

void Search::fit() {
  // Past the limit, keep the fastest points and an even sample of the rest.
  std::vector<Observation> fitted = observations_;
  if (fitted.size() > max_fitted) {
    constexpr std::size_t half = max_fitted / 2;
    for (std::size_t i = 0; i < half; ++i) {
      fitted[half + i] = observations_[half + (i * (observations_.size() - half) / half)];
    }
    fitted.resize(max_fitted);
  }
  std::vector<Point> points(fitted.size());
  std::ranges::transform(fitted, points.begin(), &Observation::point);
  const std::vector<float> targets = to_targets(fitted);
  model_.fit(points, targets);
  best_target_ = targets.front();
}

std::vector<Search::Prospect> Search::rank(std::vector<Point> candidates) {
  std::ranges::sort(candidates);
  candidates.erase(std::unique(candidates.begin(), candidates.end()), candidates.end());
  std::erase_if(candidates, [&](Point point) { return !is_open(point); });

  std::vector<Prospect> prospects;
  for (const GaussianProcess::Prediction& prediction : model_.predict(candidates)) {
    prospects.push_back({.point = candidates[prospects.size()],
                         .prediction = prediction,
                         .promise = expected_improvement(prediction, best_target_)});
  }
  std::ranges::stable_sort(prospects, std::greater{}, &Prospect::promise);
  return prospects;
}

}  // namespace warpstep::tune
