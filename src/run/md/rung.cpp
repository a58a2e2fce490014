#include "run/md/rung.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <string_view>

#include "core/hasher.hpp"
#include "md/tail.hpp"
#include "run/keys.hpp"

namespace warpstep::run {
namespace {

bool has_one_pressure(const md::Barostat& barostat) {
  std::vector<double> pressures;
  for (int axis = 0; axis < 3; ++axis) {
    if (barostat.piston[axis] < 0) continue;
    pressures.insert(pressures.end(), {barostat.pressure[axis].from, barostat.pressure[axis].to});
  }
  return std::ranges::adjacent_find(pressures, std::not_equal_to()) == pressures.end();
}

/// Why a stage does not sample one Boltzmann distribution; empty if it does.
std::string_view obstacle_to_trading(const md::Stage& stage) {
  const md::Ramp& temperature = stage.bath.temperature;
  if (stage.bath.thermostat == md::Thermostat::none) return "has no thermostat";
  if (temperature.from != temperature.to) return "ramps its temperature";
  if (temperature.from == 0) return "has a temperature of 0";
  if (!stage.group_baths.empty()) return "has several thermostats";
  if (stage.barostat && !has_one_pressure(*stage.barostat)) return "has several pressures";
  if (stage.follows_goal()) return "drives its box";
  if (stage.final_interactions) return "ramps its interactions";
  if (!stage.propulsion.empty()) return "propels its particles";
  if (stage.max_move) return "caps its moves";
  if (!stage.frozen.empty() || md::has_tether(stage.interactions)) {
    return "pins particles where each run happens to have them";
  }
  const auto drives = [](const md::External& external) { return !external.is_wall(); };
  if (std::ranges::any_of(stage.interactions.externals, drives)) return "has a field";
  return "";
}

/// The forces are those of the shifted potential, so an exchange must weigh that one.
bool has_jump_in_energy(const md::Stage& stage) {
  const auto jumps = [&](const md::PairInteraction& pair) {
    constexpr double negligible = 1e-5;
    return std::abs(md::jump_at_cutoff(pair)) > negligible * stage.bath.temperature.from;
  };
  return std::ranges::any_of(stage.interactions.pairs, jumps) ||
         std::ranges::any_of(stage.interactions.externals, jumps, &md::External::wall);
}

void check_trades(const Field& table, const MdStage& stage) {
  if (stage.sampling.stress_every > 0) {
    table.refuse(fmt::format(
        "would break the stress's history in stage {}. Set stress_every in a stage that does not "
        "exchange.",
        stage.label));
  }
  if (stage.sampling.particles &&
      (stage.sampling.frames.every > 0 || stage.sampling.frame_at_end)) {
    table.refuse(fmt::format(
        "would trade away the particles that the frames of stage {} follow. Set output.particles "
        "in a stage that does not exchange.",
        stage.label));
  }
  for (std::size_t turn = 0; turn < std::max<std::size_t>(stage.series.size(), 1); ++turn) {
    const md::Stage physics = stage.physics_in(static_cast<std::int64_t>(turn));
    if (const std::string_view obstacle = obstacle_to_trading(physics); !obstacle.empty()) {
      table.refuse(fmt::format(
          "cannot act in stage {}, which {}. Name the stages that are in equilibrium at one "
          "temperature, like stages = [\"sample\"].",
          stage.label, obstacle));
    }
    if (has_jump_in_energy(physics)) {
      table.refuse(fmt::format(
          "would be biased in stage {}, where the energy jumps at a cutoff. Set shift = "
          "\"energy\", which changes no force.",
          stage.label));
    }
  }
}

/// Types and links come in the same numbers whatever the seed, and diameters do not.
std::uint64_t hash_of_diameters(const System& system) {
  std::uint64_t sum = 0;
  for (const double diameter : system.start.diameters) {
    Hasher hasher;
    hasher.add(diameter);
    sum += hasher.value();
  }
  return sum;
}

}  // namespace

Rung read_rung(const Field& table, const MdModel& model) {
  std::vector<std::string> labels;
  for (const MdStage& stage : model.stages) labels.push_back(stage.label);
  const std::int64_t every =
      table.require("every", "Add the steps between exchanges, like every = 100.").count(1);
  const std::vector<bool> trades = read_acts_in(table, labels);
  Rung rung{.every = every,
            .trades = {trades.begin(), trades.end()},
            .seed = model.system.seed.value_or(0),
            .diameters = hash_of_diameters(model.system),
            .origin = table.node().origin.text()};
  if (!model.system.seed) {
    table.refuse("draws random numbers, and system.seed is missing. Add one, like seed = 1.");
  }
  for (std::size_t number = 0; number < labels.size(); ++number) {
    if (trades[number]) check_trades(table, model.stages[number]);
  }
  return rung;
}

}  // namespace warpstep::run
