#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <random>
#include <string>
#include <vector>

#include "simulated_engine.hpp"

namespace warpstep::test {

inline std::vector<tune::Value> powers_of_two(std::int64_t first, std::int64_t last) {
  std::vector<tune::Value> values;
  for (std::int64_t value = first; value <= last; value *= 2) values.emplace_back(value);
  return values;
}

/// An invented landscape with the knobs of molecular dynamics on a card: knobs that matter much and
/// little, a ridge between block size and lanes, cliffs, and a start unlike the rest. Each seed
/// puts the best plan somewhere else near the guess.
class Liquid {
 public:
  Liquid(double step_seconds, std::uint64_t seed) : step_seconds_(step_seconds) {
    std::mt19937_64 random(seed);
    const auto about = [&](double centre, double range) {
      return centre + (range * ((static_cast<double>(random() % 2001) / 1000) - 1));
    };
    block_ = about(8, 1.5);
    lanes_ = about(2, 1.5);
    list_lanes_ = about(3, 2);
    rebuild_steps_ = about(3.5, 2);
    graph_ = about(0.05, 0.15);
    all_pairs_ = std::exp(about(1.2, 1.6));
  }

  static tune::Proposal proposal() {
    using namespace std::string_literals;
    tune::Proposal offer;
    offer.space.add({.name = "block_size", .values = powers_of_two(64, 1024)});
    offer.space.add({.name = "lanes", .values = powers_of_two(1, 32)});
    offer.space.add({.name = "list_lanes", .values = powers_of_two(1, 32)});
    offer.space.add({.name = "skin", .values = {0.15, 0.2, 0.3, 0.4, 0.5, 0.6, 0.8, 1.0}});
    offer.space.add({.name = "list", .values = {"none"s, "all_pairs"s, "binned"s}});
    offer.space.add({.name = "third_law", .values = {false, true}});
    offer.space.add({.name = "launch", .values = {"persistent"s, "graph"s}});
    offer.guess = {
        {"block_size", 256}, {"lanes", 4},         {"list_lanes", 8},        {"skin", 0.4},
        {"list", "binned"s}, {"third_law", false}, {"launch", "persistent"s}};
    return offer;
  }

  Truth operator()(const tune::Plan& plan, std::int64_t step = INT64_MAX) const {
    const auto octaves = [&](const char* knob) {
      return std::log2(static_cast<double>(std::get<std::int64_t>(plan.at(knob))));
    };
    const double block = octaves("block_size") - block_;
    const double lanes = octaves("lanes") - lanes_;
    const double list_lanes = octaves("list_lanes") - list_lanes_;
    const double skin = std::get<double>(plan.at("skin"));
    const auto& list = std::get<std::string>(plan.at("list"));
    const double melted = std::min(1.0, 0.3 + (static_cast<double>(step) / 400));

    const double shape = (0.04 * block * block) + (0.1 * lanes * lanes) - (0.08 * block * lanes) +
                         (std::get<std::string>(plan.at("launch")) == "graph" ? graph_ : 0);
    const double pairs = step_seconds_ * std::exp(shape) * (0.7 + (0.3 * melted)) *
                         (std::get<bool>(plan.at("third_law")) ? 4 : 1);
    if (list == "none") return {.step = 20 * pairs};
    const double volume = std::pow((2.5 + skin) / 2.9, 3);
    return {.step = pairs * volume,
            .rebuild = step_seconds_ * rebuild_steps_ * volume *
                       (list == "binned" ? 1 : all_pairs_) *
                       std::exp(0.1 * list_lanes * list_lanes),
            .cycle = 28 * skin / std::sqrt(melted)};
  }

  /// By trying every plan.
  [[nodiscard]] tune::Plan best_plan() const {
    const tune::Proposal offer = proposal();
    tune::Plan plan = offer.guess;
    tune::Plan best = plan;
    double lowest = (*this)(plan).price();
    for (std::size_t point = 0; point < 17280; ++point) {
      std::size_t rest = point;
      for (const tune::Knob& knob : offer.space.knobs()) {
        plan[knob.name] = knob.values[rest % knob.values.size()];
        rest /= knob.values.size();
      }
      if (const double price = (*this)(plan).price(); price < lowest) {
        lowest = price;
        best = plan;
      }
    }
    return best;
  }

  [[nodiscard]] double best_price() const { return (*this)(best_plan()).price(); }

 private:
  double step_seconds_;
  double block_ = 0;
  double lanes_ = 0;
  double list_lanes_ = 0;
  double rebuild_steps_ = 0;
  double graph_ = 0;
  double all_pairs_ = 0;
};

}  // namespace warpstep::test
