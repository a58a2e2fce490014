#include "run/md/trader.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include "md/staging.hpp"
#include "run/output_folder.hpp"

namespace warpstep::run {
namespace {

Tempering::Bid bid_of(md::Simulation& simulation, std::size_t stage) {
  const md::Observables seen = simulation.measure();
  const md::Stage& physics = simulation.stage();
  double work = 0;
  for (int axis = 0; physics.barostat && axis < 3; ++axis) {
    if (physics.barostat->piston[axis] < 0) continue;
    work = physics.barostat->pressure[axis].from * seen.volume;
  }
  return {.stage = stage,
          .temperature = physics.bath.temperature.from,
          .enthalpy = seen.potential_energy + work,
          .kinetic_energy = seen.kinetic_energy};
}

}  // namespace

Trader::Trader(Tempering& tempering, std::size_t rung, const Observer& observer)
    : tempering_(tempering),
      rung_(rung),
      observer_(observer),
      standing_{.present = std::vector<std::uint8_t>(tempering.size(), 1),
                .walker = {.number = static_cast<std::int64_t>(rung)}} {}

Tempering::Stops Trader::stops() const {
  return [this] { return observer_.stop_requested(); };
}

std::optional<std::size_t> Trader::choose(std::span<const Checkpoint> checkpoints) {
  std::vector<Standing> kept;
  for (const Checkpoint& each : checkpoints) {
    kept.push_back({.round = each.state.get<std::int64_t>("tempering/round"),
                    .present = each.state.get<std::vector<std::uint8_t>>("tempering/present")});
  }
  const std::optional<std::size_t> place = tempering_.agree(rung_, std::move(kept), stops());
  if (tempering_.halted()) throw StoppedBeforeStart();
  return place;
}

std::int64_t Trader::steps_to_next(const Leg& leg, std::int64_t step) const {
  // Minimisations end at steps of their own.
  if (leg.method().tolerance) return std::numeric_limits<std::int64_t>::max();
  const std::int64_t every = tempering_.rung(rung_).every;
  const std::int64_t past = (step - leg.first_step()) % every;
  return past == 0 && met_step_ != step ? 0 : every - past;
}

bool Trader::meet(md::Simulation& simulation, std::size_t stage, bool wants_checkpoint,
                  const std::function<void()>& write_checkpoint) {
  Tempering::Bid bid;
  if (tempering_.rung(rung_).trades[stage] != 0) bid = bid_of(simulation, stage);
  bid.wants_checkpoint = wants_checkpoint;
  const std::optional<Tempering::Deal> deal = tempering_.meet(rung_, bid, standing_, stops());
  if (!deal) return false;
  met_step_ = simulation.step();
  if (deal->partner) trade(simulation, bid, *deal);
  if (deal->checkpoint) {
    write_checkpoint();
    // Another of this run's would push out the last one that a slower run has too.
    tempering_.wait_for_all(rung_);
  }
  return true;
}

void Trader::trade(md::Simulation& simulation, const Tempering::Bid& own,
                   const Tempering::Deal& deal) {
  const md::State given = simulation.synchronized_state();
  std::optional<md::State> taken = tempering_.trade(rung_, deal.partner.value(), given);
  if (!taken) return;
  const double ratio = own.temperature / deal.theirs.temperature;
  // What a barostat conserves has a term -T ln V, and the volumes differ only under one.
  const double heat = own.enthalpy + own.kinetic_energy -
                      (deal.theirs.enthalpy + ratio * deal.theirs.kinetic_energy) +
                      own.temperature * std::log(taken->box.volume() / given.box.volume());
  simulation.replace_state(md::adopt(given, std::move(*taken), std::sqrt(ratio), heat));
}

std::vector<Quantity> Trader::quantities() const {
  const double acceptance = standing_.tried > 0 ? static_cast<double>(standing_.accepted) /
                                                      static_cast<double>(standing_.tried)
                                                : std::numeric_limits<double>::quiet_NaN();
  return {{"walker", standing_.walker.number},
          {"exchange_acceptance", acceptance},
          {"round_trips", standing_.round_trips}};
}

void Trader::serialize(Archive& archive) {
  archive.count("tempering/round", standing_.round);
  archive.count("tempering/round_trips", standing_.round_trips);
  archive("tempering/present", standing_.present);
  archive("tempering/walker", standing_.walker.number);
  archive("tempering/heading", standing_.walker.heading);
  archive.count("tempering/tried", standing_.tried);
  archive.count("tempering/accepted", standing_.accepted);
  archive("tempering/met_step", met_step_);
}

}  // namespace warpstep::run
