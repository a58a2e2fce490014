#pragma once

#include <cstdint>
#include <random>
#include <vector>

#include "warpstep/tune/space.hpp"

namespace warpstep::test {

/// The guess, and then the guess with each value of each knob in turn.
inline std::vector<tune::Plan> plans_by_knob(const tune::Proposal& proposal) {
  std::vector<tune::Plan> plans = {proposal.guess};
  for (const tune::Knob& knob : proposal.space.knobs()) {
    for (const tune::Value& value : knob.values) {
      tune::Plan plan = proposal.guess;
      plan[knob.name] = value;
      if (plan != proposal.guess) plans.push_back(plan);
    }
  }
  return plans;
}

/// Every knob drawn at random.
inline tune::Plan drawn_plan(const tune::Space& space, std::uint64_t seed) {
  std::mt19937_64 random(seed);
  tune::Plan plan;
  do {
    for (const tune::Knob& knob : space.knobs()) {
      plan[knob.name] = knob.values[random() % knob.values.size()];
    }
  } while (!space.contains(plan));
  return plan;
}

}  // namespace warpstep::test
