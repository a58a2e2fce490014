#include "run/md/baths.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <string>

namespace warpstep::run {
namespace {

using md::Thermostat;

constexpr double default_tau_in_steps = 100;
constexpr std::array<std::string_view, 7> thermostat_names = {
    "none", "nose-hoover", "rescaling", "isokinetic", "langevin", "brownian", "dpd"};

Words keys_used_by(Thermostat thermostat) {
  switch (thermostat) {
    case Thermostat::nose_hoover:
    case Thermostat::rescaling:
      return {"temperature", "tau", "axes"};
    case Thermostat::isokinetic:
      return {"temperature", "axes"};
    case Thermostat::langevin:
    case Thermostat::brownian:
      return {"temperature", "gamma", "axes"};
    case Thermostat::dpd:
      return {"temperature", "gamma", "cutoff"};
    default:
      return {};
  }
}

md::Ramp read_temperature(const Field& field, Thermostat thermostat) {
  const md::Ramp ramp = read_ramp(field, &Field::non_negative);
  if (ramp.from > 0 && ramp.to > 0) return ramp;
  const Field zero = field.is_table() ? *field.find(ramp.from == 0 ? "from" : "to") : field;
  if (thermostat == Thermostat::nose_hoover) {
    zero.refuse("cannot be held: the Nosé-Hoover thermostat divides by it. Give a number above 0.");
  }
  if (thermostat == Thermostat::isokinetic) {
    zero.refuse("would stop every particle at every step. Give a number above 0.");
  }
  return ramp;
}

}  // namespace

md::Ramp read_ramp(const Field& field, ReadNumber read) {
  constexpr std::string_view advice = "Write a ramp like { from = 2, to = 0.5 }.";
  if (field.is_list()) field.refuse(fmt::format("is a list. {}", advice));
  if (!field.is_table()) return {.from = (field.*read)(), .to = (field.*read)()};
  field.allow({"from", "to"});
  return {.from = (field.require("from", advice).*read)(),
          .to = (field.require("to", advice).*read)()};
}

md::Axes read_axes(const Field& field, int dimensions) {
  if (const bool* all = field.node().as<bool>()) return {*all, *all, *all};
  const std::string_view known = std::string_view("xyz").substr(0, dimensions);
  md::Axes axes{};
  for (const Field& item : field.is_list() ? field.items() : std::vector{field}) {
    const auto* letters = item.node().as<std::string>();
    if (letters == nullptr || letters->empty() ||
        letters->find_first_not_of(known) != std::string::npos) {
      field.refuse(fmt::format(
          R"(is not a choice of axes. Write some of the letters {}, like "xy" or ["x", "y"].)",
          known));
    }
    for (const char letter : *letters) axes[known.find(letter)] = true;
  }
  if (dimensions == 2) axes[2] = axes[0] && axes[1];
  return axes;
}

std::vector<double> read_by_type(const Field& field, const System& system, ReadNumber read,
                                 Observer& observer) {
  system.check_order(field, observer);
  std::vector<double> values;
  for (const Field& item : for_each_type(field, system.start.type_names)) {
    values.push_back((item.*read)());
  }
  return values;
}

std::string_view name_of(Thermostat thermostat) {
  return thermostat_names[static_cast<std::size_t>(thermostat)];
}

bool scales_velocities(Thermostat thermostat) {
  using enum Thermostat;
  return thermostat == nose_hoover || thermostat == rescaling || thermostat == isokinetic;
}

Thermostat read_thermostat(const Field& field, const std::vector<Thermostat>& allowed) {
  Words names(allowed.size());
  std::ranges::transform(allowed, names.begin(), [](Thermostat each) { return name_of(each); });
  return allowed[field.choice(names)];
}

md::Bath read_bath(const Field& table, Thermostat thermostat, double dt, const System& system,
                   Observer& observer) {
  const Words used = keys_used_by(thermostat);
  const auto uses = [&](std::string_view key) { return std::ranges::count(used, key) > 0; };
  // Not an error, because --set can change the method but cannot remove a key.
  for (const std::string_view key : {"temperature", "tau", "gamma", "cutoff", "axes"}) {
    if (const std::optional<Field> field = table.find(key); field && !uses(key)) {
      observer.warn(field->message(
          used.empty() ? "has no effect without a thermostat."
                       : fmt::format("has no effect with \"{}\".", name_of(thermostat))));
    }
  }

  md::Bath bath{.thermostat = thermostat};
  if (uses("temperature")) {
    bath.temperature =
        read_temperature(table.require("temperature", "Give the one to hold."), thermostat);
  }
  if (uses("tau")) {
    const Field tau = table.get("tau", default_tau_in_steps * dt);
    bath.tau = tau.positive();
    if (thermostat == Thermostat::nose_hoover && bath.tau < 2 * dt) {
      observer.warn(tau.message("is too short for dt to resolve. Use some tens of steps or more."));
    }
  }
  if (uses("gamma")) {
    bath.gamma = read_by_type(
        table.require("gamma", "Give the drag, like gamma = 1: the force is -gamma v."), system,
        thermostat == Thermostat::brownian ? &Field::positive : &Field::non_negative, observer);
  }
  if (uses("cutoff")) {
    bath.cutoff =
        table.require("cutoff", "Give the range of the friction, like cutoff = 1.").positive();
  }
  if (const std::optional<Field> axes = table.find("axes"); axes && uses("axes")) {
    bath.axes = read_axes(*axes, system.box.dimensions);
    if (bath.axes == md::Axes{}) axes->refuse("names no axis. Name some, or leave it out for all.");
  }
  return bath;
}

}  // namespace warpstep::run
