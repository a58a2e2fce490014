#include "warpstep/tune/sweep.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstddef>
#include <limits>
#include <map>
#include <optional>

#include "tune/duel.hpp"
#include "tune/failure.hpp"
#include "tune/search.hpp"
#include "tune/stint.hpp"
#include "warpstep/error.hpp"

namespace warpstep::tune {
namespace {

// Shares of the time: until the first, the system settles; after the second, leaders are timed
// again.
constexpr double warm_up_share = 0.03;
constexpr double survey_share = 0.8;

constexpr double survey_stint_seconds = 1e-3;
constexpr double final_stint_seconds = 5e-3;
constexpr int plans_per_reference = 8;
constexpr std::size_t leaders = 8;
constexpr std::size_t final_rounds = 15;
/// The model's choices take as long as a short stint, and teach little after so many.
constexpr std::size_t guided_plans = 400;

double wall_clock() {
  return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

/// Every plan is timed against a recent time of one reference plan, so that drift cancels.
class Sweep {
 public:
  Sweep(const EngineRef& engine, const Proposal& proposal, const SweepOptions& options)
      : engine_(&engine),
        options_(options),
        lattice_(proposal.space),
        search_(lattice_, options.seed),
        reference_(lattice_.nearest(proposal.guess)) {
    if (!options_.clock) options_.clock = wall_clock;
    began_ = options_.clock();
  }

  std::vector<Record> run() {
    time_reference(survey_stint_seconds);
    while (has_time(warm_up_share) && lattice_.size() > 1) time_reference(survey_stint_seconds);
    reference_prices_.erase(reference_prices_.begin(), reference_prices_.end() - 1);

    for (int count = 1; has_time(survey_share); ++count) {
      const std::optional<Point> point = choose();
      if (!point) break;
      if (count % plans_per_reference == 0) time_reference(survey_stint_seconds);
      compare(*point, survey_stint_seconds);
    }
    while (has_time(1)) {
      const std::optional<Point> point = least_timed_leader();
      if (!point) break;
      time_reference(final_stint_seconds);
      compare(*point, final_stint_seconds);
    }
    return records();
  }

 private:
  struct Entry {
    std::int64_t start = 0;
    Cost total{};
    std::vector<double> log_ratios{};
  };

  bool has_time(double share) {
    const double spent = options_.clock() - began_;
    stopped_ = stopped_ || (options_.progress && !options_.progress(spent));
    return !stopped_ && spent < share * options_.seconds;
  }

  std::optional<Point> choose() {
    if (near_) {
      if (const auto point = search_.next_near(search_.observations().front().point)) return point;
      near_ = false;
    }
    return entries_.size() < guided_plans ? search_.next() : search_.next_at_random();
  }

  std::optional<Point> least_timed_leader() {
    std::optional<Point> least;
    std::size_t fewest = final_rounds;
    const std::vector<Observation>& ranking = search_.observations();
    for (std::size_t i = 0; i < std::min(leaders, ranking.size()); ++i) {
      const auto [point, log_time] = ranking[i];
      const std::size_t rounds = entries_[point].log_ratios.size();
      if (point == reference_ || log_time == failure || rounds >= fewest) continue;
      least = point;
      fewest = rounds;
    }
    return least;
  }

  /// Nothing if the plan fails.
  std::optional<Pace> measure(Point point, double seconds) {
    const Plan plan = lattice_.plan(point);
    Entry& entry = entries_.try_emplace(point, Entry{.start = work_}).first->second;
    Stint stint(pace_, seconds, point != reference_);
    FailureWatch watch;
    while (!stint.finished()) {
      const std::int64_t budget = stint.ask(std::numeric_limits<std::int64_t>::max());
      engine_->advance(budget, plan);
      const Cost cost = engine_->collect(true).value_or(Cost{.failed = true});
      if (watch.failed(cost)) {
        search_.observe(point, failure);
        return std::nullopt;
      }
      stint.tell(budget, cost);
      entry.total += cost;
      work_ += cost.work;
    }
    return stint.pace();
  }

  void time_reference(double seconds) {
    std::optional<Pace> pace = measure(reference_, seconds);
    while (!pace) {
      const std::optional<Point> other = search_.next_after_failure(reference_);
      if (!other) refuse_every_plan(lattice_.plan(reference_));
      reference_ = *other;
      pace = measure(reference_, seconds);
    }
    pace_ = *pace;
    reference_prices_.push_back(pace_.price());
    search_.observe(reference_, 0);
  }

  void compare(Point point, double seconds) {
    const std::optional<Pace> pace = measure(point, seconds);
    if (!pace) return;
    std::vector<double>& log_ratios = entries_[point].log_ratios;
    log_ratios.push_back(std::log(pace->price() / pace_.price()));
    search_.observe(point, median(log_ratios));
  }

  std::vector<Record> records() {
    const double reference_price = median(reference_prices_);
    std::vector<Record> rows;
    for (const auto& [point, log_time] : search_.observations()) {
      Verdict verdict = log_time < 0 ? Verdict::faster : Verdict::no_faster;
      if (point == reference_) verdict = Verdict::reference;
      if (log_time == failure) verdict = Verdict::failed;
      const Entry& entry = entries_[point];
      rows.push_back({.plan = lattice_.plan(point),
                      .start = entry.start,
                      .work = entry.total.work,
                      .seconds = entry.total.seconds,
                      .price = log_time == failure ? 0 : reference_price * std::exp(log_time),
                      .verdict = verdict});
    }
    return rows;
  }

  const EngineRef* engine_;
  SweepOptions options_;
  Lattice lattice_;
  Search search_;
  double began_ = 0;
  bool stopped_ = false;
  bool near_ = true;
  std::int64_t work_ = 0;
  std::map<Point, Entry> entries_;

  Point reference_;
  Pace pace_;
  std::vector<double> reference_prices_;
};

}  // namespace

std::vector<Record> sweep(const EngineRef& engine, const Proposal& proposal,
                          const SweepOptions& options) {
  if (!std::isfinite(options.seconds) || options.seconds <= 0) {
    throw InputError(
        fmt::format("Cannot sweep for {} seconds. Give a positive time.", options.seconds));
  }
  return Sweep(engine, proposal, options).run();
}

}  // namespace warpstep::tune
