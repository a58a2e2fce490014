#include "tune/duel.hpp"

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <utility>

namespace warpstep::tune {
namespace {

/// A smaller gain is not worth a change of plan, and so two equal plans never trade places.
constexpr double margin = 0.01;
constexpr std::size_t max_rounds = 8;
constexpr std::size_t noise_memory = 15;

/// The standard deviation of normal values about `centre`, from their median distance to it.
double spread(std::vector<double> values, double centre) {
  for (double& value : values) value = std::abs(value - centre);
  return 1.4826 * median(std::move(values));
}

}  // namespace

double median(std::vector<double> values) {
  std::ranges::sort(values);
  return (values[(values.size() - 1) / 2] + values[values.size() / 2]) / 2;
}

void Noise::add(double log_ratio) {
  if (recent_.size() == noise_memory) recent_.erase(recent_.begin());
  recent_.push_back(log_ratio);
}

double Noise::deviation() const { return recent_.empty() ? 0 : spread(recent_, 0); }

Duel::Outcome Duel::outcome(const Noise& noise) const {
  const double gain = -log_ratio();
  const double deviation = std::max(noise.deviation(), spread(rounds_, -gain));
  const double error = deviation / std::sqrt(static_cast<double>(rounds_.size()));
  if (rounds_.size() >= max_rounds)
    return gain > std::max(margin, error) ? Outcome::won : Outcome::lost;
  if (rounds_.size() >= 2 && gain > std::max(margin, 2 * error)) return Outcome::won;
  // Another round only if luck alone could be hiding a gain that is worth the time.
  return gain > margin || gain + error > 2 * margin ? Outcome::undecided : Outcome::lost;
}

}  // namespace warpstep::tune
