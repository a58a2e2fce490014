#include "run/cluster/sphere_keys.hpp"

#include <fmt/format.h>

#include <array>
#include <cmath>

#include "run/keys.hpp"

namespace warpstep::run {
namespace {

cluster::King read_king(const Field& table) {
  using cluster::King;
  const Field w0 = table.require("w0", "Give the depth of the King model, like w0 = 6.");
  if (w0.real() < King::shallowest || w0.real() > King::deepest) {
    w0.refuse(fmt::format("is out of range. Give {} to {}.", King::shallowest, King::deepest));
  }
  return King(w0.real());
}

std::optional<cluster::MassFunction> read_mass_function(const Field& table) {
  const std::size_t choice =
      table.get("mass_function", std::string("equal")).choice({"equal", "salpeter", "kroupa"});
  if (choice == 0) return std::nullopt;
  const bool salpeter = choice == 1;
  const Field range = table.get("mass_range", list_of(std::array{salpeter ? 0.1 : 0.08, 100.0}));
  const std::vector<Field> ends = range.items();
  if (ends.size() != 2 || ends[0].real() < 1e-6 || ends[1].real() > 1e6 ||
      ends[0].real() >= ends[1].real()) {
    range.refuse(
        "is not a range of stellar masses. Give the least and the most, like [0.1, 100], in solar "
        "masses from 1e-6 to 1e6.");
  }
  using cluster::MassFunction;
  return (salpeter ? MassFunction::salpeter : MassFunction::kroupa)(ends[0].real(), ends[1].real());
}

/// Only where the units have no physical meaning is 1 a safe guess.
double read_scale(const Field& table, std::string_view key, const Units& units) {
  if (!units.scales) return table.get(key, 1.0).positive();
  return table.require(key, fmt::format(R"(Give it, in the units "{}".)", units.name)).positive();
}

}  // namespace

Words sphere_keys() {
  return {"model",      "particles",     "tracers",      "w0",
          "total_mass", "virial_radius", "virial_ratio", "position",
          "velocity",   "mass_function", "mass_range"};
}

cluster::Sphere read_sphere(const Field& table, const Units& units, Observer& observer) {
  cluster::Sphere sphere{.gravitational_constant = units.gravity};
  if (table.find("model")->choice({"plummer", "king"}) == 1) sphere.profile = read_king(table);
  sphere.stars = table.require("particles", "Say how many stars, like particles = 1024.").count();
  sphere.tracers = table.get("tracers", std::int64_t{0}).count();
  sphere.seed =
      table.require("seed", "The stars are drawn at random: add one, like seed = 1.").count();

  sphere.mass_function = read_mass_function(table);
  if (sphere.mass_function && units.scales && !table.find("total_mass")) {
    sphere.total_mass.reset();
    sphere.solar_mass = units.scales->solar_mass;
  } else {
    sphere.total_mass = read_scale(table, "total_mass", units);
  }
  sphere.virial_radius = read_scale(table, "virial_radius", units);
  sphere.virial_ratio = table.get("virial_ratio", 0.5).non_negative();
  sphere.position = read_vector(table, "position");
  sphere.velocity = read_vector(table, "velocity");

  // Not errors, because --set can change a choice but cannot remove a key.
  if (const auto w0 = table.find("w0");
      w0 && std::holds_alternative<cluster::Plummer>(sphere.profile)) {
    observer.warn(w0->message(R"(has no effect without model = "king".)"));
  }
  if (const auto range = table.find("mass_range"); range && !sphere.mass_function) {
    observer.warn(range->message("has no effect with equal masses. Give a mass_function."));
  }

  const double mass = sphere.total_mass.value_or(sphere.solar_mass);
  const double energy = units.gravity * mass / sphere.virial_radius * mass;
  if (!std::isnormal(energy * sphere.virial_radius * sphere.virial_radius *
                     (1 + sphere.virial_ratio))) {
    table.refuse("has energies beyond the range of double precision. Choose other units.");
  }
  return sphere;
}

}  // namespace warpstep::run
