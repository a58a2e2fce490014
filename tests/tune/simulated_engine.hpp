#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <deque>
#include <functional>
#include <optional>
#include <random>
#include <string>
#include <utility>

#include "warpstep/tune/cost.hpp"
#include "warpstep/tune/space.hpp"

namespace warpstep::test {

/// What a plan truly costs in a simulated engine.
struct Truth {
  double step = 0;
  double rebuild = 0;  ///< Zero for work with no cycles.
  double cycle = 1;
  bool fails = false;

  [[nodiscard]] double price() const { return step + (rebuild / cycle); }
};

/// Steps and rebuilds with invented times, and no clock.
class SimulatedEngine {
 public:
  using Model = std::function<Truth(const tune::Plan&, std::int64_t step)>;

  struct Options {
    double noise = 0.005;  ///< Of each batch's time; with it come rare long interruptions.
    double overhead = 10e-6;
    bool answers_late = true;  ///< As a card does: only when waited for.
    std::uint64_t seed = 0;
  };

  SimulatedEngine(Model model, Options options)
      : model_(std::move(model)), options_(options), random_(options.seed) {}

  void advance(std::int64_t work, const tune::Plan& plan) {
    most_in_flight = std::max(most_in_flight, in_flight.size() + 1);
    const Truth truth = model_(plan, steps);
    if (truth.fails) {
      in_flight.push_back({.failed = true});
      return;
    }
    if (plan != plan_) {
      plan_ = plan;
      ++changes_of_plan;
      age_ = 0;
    }
    tune::Cost cost{.work = std::min(work, max_batch)};
    for (std::int64_t i = 0; i < cost.work && truth.rebuild > 0; ++i) {
      if (age_ >= life_) {
        ++cost.cycles;
        cost.cycle_work += std::exchange(age_, 0);
      }
      if (age_++ > 0) continue;
      ++cost.upkeeps;
      life_ = std::max(1LL, std::llround(truth.cycle * (1 + (0.06 * normal_(random_)))));
    }
    const double luck = std::exp(options_.noise * normal_(random_)) *
                        (random_() % 30 == 0 ? 1 + (10 * options_.noise) : 1);
    cost.upkeep_seconds = luck * truth.rebuild * static_cast<double>(cost.upkeeps);
    cost.seconds = options_.overhead + cost.upkeep_seconds +
                   (luck * truth.step * static_cast<double>(cost.work));
    steps += cost.work;
    seconds += cost.seconds;
    longest_batch = std::max(longest_batch, cost.seconds);
    in_flight.push_back(cost);
  }

  std::optional<tune::Cost> collect(bool wait) {
    if (in_flight.empty() || (options_.answers_late && !wait)) return std::nullopt;
    const tune::Cost cost = in_flight.front();
    in_flight.pop_front();
    return cost;
  }

  std::int64_t max_batch = INT64_MAX;  ///< Batches fall short at this much work.

  std::int64_t steps = 0;
  double seconds = 0;
  double longest_batch = 0;
  int changes_of_plan = 0;
  std::size_t most_in_flight = 0;
  std::deque<tune::Cost> in_flight;

 private:
  Model model_;
  Options options_;
  std::mt19937_64 random_;
  std::normal_distribution<double> normal_;
  tune::Plan plan_;
  std::int64_t age_ = 0;
  std::int64_t life_ = 1;
};

}  // namespace warpstep::test
