#include "warpstep/tune/driver.hpp"

#include <cstddef>
#include <deque>

#include "warpstep/error.hpp"

namespace warpstep::tune {
namespace {

/// One batch runs while the next waits, which keeps a card busy while the host thinks. More would
/// only delay the answers.
constexpr std::size_t max_in_flight = 2;

}  // namespace

std::int64_t drive(const EngineRef& engine, Tuner& tuner, std::int64_t work,
                   const Progress& progress) {
  std::deque<Trial> in_flight;
  std::int64_t done = 0;
  std::int64_t unasked = work;
  bool stopped = false;
  const auto can_ask = [&] { return !stopped && unasked > 0 && in_flight.size() < max_in_flight; };

  while (can_ask() || !in_flight.empty()) {
    if (can_ask()) {
      const Trial& trial = in_flight.emplace_back(tuner.ask(unasked));
      unasked -= trial.budget;
      engine.advance(trial.budget, trial.plan);
    }
    while (!in_flight.empty()) {
      const bool wait = !can_ask();
      // Ranks must be told at the same points, whichever of them finishes first.
      if (!wait && tuner.shared()) break;
      const std::optional<Cost> cost = engine.collect(wait);
      if (!cost && wait) throw RunError("The engine has no cost for a batch that it was given.");
      if (!cost) break;
      done += cost->work;
      unasked += in_flight.front().budget - cost->work;
      tuner.tell(in_flight.front(), *cost);
      in_flight.pop_front();
      stopped = stopped || (progress && !progress(done));
    }
  }
  return done;
}

}  // namespace warpstep::tune
