#include "md/externals.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <vector>

#include "md/geometry.hpp"
#include "md/potentials.hpp"

namespace warpstep::md {
namespace {

/// A soft wall pushes back with the most that it has: a Gaussian's force at the wall itself is 0.
WallTerm<double> behind_of(const WallPotential<double>& wall) {
  constexpr double nan = std::numeric_limits<double>::quiet_NaN();
  const double energy = physics::layer_term(physics::AnyPotential{}, wall.layer, 0.0, wall.entry,
                                            wall.energy_shift, 0.0, 0.0, NoSpline<double>{})
                            .energy;
  if (!std::isfinite(energy)) return {nan, nan};
  constexpr int samples = 256;
  double force = 0;
  for (int sample = 0; sample < samples; ++sample) {
    const double distance = std::sqrt(wall.entry.cutoff2) * (sample + 0x1p-60) / samples;
    force = std::max(force, wall.at(distance, wall.entry.reference).force);
  }
  return {energy, force};
}

template <class Real>
WallPotential<Real> potential_of(const PairInteraction& pair, const Units& units) {
  if (!scales_of(pair)) return {};
  LoneLayer lone = layer_of(pair, units);
  lone.layer.sizing = Sizing::none;
  const WallTerm<double> behind =
      behind_of({lone.layer, lone.entry, lone.energy_shift, Sizing::none, {}});

  const auto real = [](double value) { return static_cast<Real>(value); };
  WallPotential<Real> wall{.layer = {.potential = lone.layer.potential,
                                     .whole = lone.layer.whole,
                                     .shift = lone.layer.shift},
                           .entry = {.coefficients = {},
                                     .cutoff2 = real(lone.entry.cutoff2),
                                     .shift = {},
                                     .reference = real(pair.reference / units.length)},
                           .energy_shift = real(lone.energy_shift),
                           .sizing = pair.sizing,
                           .behind = {real(behind.energy), real(behind.force)}};
  std::ranges::transform(lone.entry.coefficients, wall.entry.coefficients.begin(), real);
  std::ranges::transform(lone.entry.shift, wall.entry.shift.begin(), real);
  return wall;
}

Vec3d internal_vector(const External& external, const Units& units) {
  const Vec3d& vector = external.vector;
  const double force = units.energy() / units.length;
  switch (external.kind) {
    case External::Kind::plane:
    case External::Kind::cylinder:
      return 1 / std::hypot(vector.x, vector.y, vector.z) * vector;
    case External::Kind::force:
      return 1 / force * vector;
    case External::Kind::acceleration:
      return units.mass / force * vector;
    case External::Kind::tether:
      return units.length / force * vector;
    case External::Kind::sphere:
      break;
  }
  return {};
}

std::string describe_wall(const External& wall) {
  const auto text = [](Vec3d v) { return fmt::format("[{:g}, {:g}, {:g}]", v.x, v.y, v.z); };
  if (wall.kind == External::Kind::plane) {
    return fmt::format("the wall through {} with normal {}", text(wall.point), text(wall.vector));
  }
  return fmt::format("the {} wall of radius {:g} about {}",
                     wall.kind == External::Kind::sphere ? "spherical" : "cylindrical", wall.radius,
                     text(wall.point));
}

bool is_out_of_reach(const State& state, const ExternalEntry<double>& tether,
                     std::size_t particle) {
  Vec3d fractions{};
  for (int axis = 0; axis < 3; ++axis) {
    // A little further, since single precision may have rounded up.
    fractions[axis] =
        0x1.00001p-64 * static_cast<double>(wrapping_subtract(state.coordinates[particle][axis],
                                                              state.sites[particle][axis]));
  }
  Whereabouts<double> where{};
  where.from_site = tether_stretch(edges_of(state.frame), fractions, state.frame.periodic);
  where.groups = state.groups.empty() ? 0 : state.groups[particle];
  return std::isnan(external_detail::push(tether, where).energy);
}

}  // namespace

template <class Real>
std::vector<ExternalEntry<Real>> external_entries(const Interactions& interactions,
                                                  const Units& units) {
  std::vector<ExternalEntry<Real>> entries;
  int walls = 0;
  for (const External& external : interactions.externals) {
    if (external.is_wall() && !external.same_wall) ++walls;
    entries.push_back({.kind = external.kind,
                       .groups = external.group == everyone ? 0U : 1U << external.group,
                       .wall_number = external.is_wall() ? walls - 1 : -1,
                       .vector = vec_cast<Real>(internal_vector(external, units)),
                       .point = vec_cast<Real>(1 / units.length * external.point),
                       .radius = static_cast<Real>(external.radius / units.length),
                       .side = external.outside ? Real{1} : Real{-1},
                       .potential = external.is_wall() ? potential_of<Real>(external.wall, units)
                                                       : WallPotential<Real>{}});
  }
  return entries;
}

template std::vector<ExternalEntry<float>> external_entries(const Interactions&, const Units&);
template std::vector<ExternalEntry<double>> external_entries(const Interactions&, const Units&);

std::optional<std::string> explain_externals(const State& state, const Interactions& interactions,
                                             std::uint32_t particle) {
  const Vec3d fractions = 0x1p-64 * vec_cast<double>(state.coordinates[particle]);
  const Vec3d position = state.frame_centre + state.frame.to_position(fractions);
  const double diameter = state.diameters.empty() ? 1 : state.diameters[particle];
  const std::uint32_t groups = state.groups.empty() ? 0 : state.groups[particle];

  const std::vector<ExternalEntry<double>> entries =
      external_entries<double>(interactions, state.units);
  for (std::size_t index = 0; index < entries.size(); ++index) {
    const ExternalEntry<double>& wall = entries[index];
    if (!wall.acts_on(groups)) continue;
    if (wall.kind == External::Kind::tether && is_out_of_reach(state, wall, particle)) {
      return fmt::format(
          "Particle {} is over 3/8 of the periodic box from the site of its tether, which cannot "
          "tell "
          "the images apart beyond that. Use a larger k or box, or open that axis.",
          particle);
    }
    if (wall.wall_number < 0) continue;
    const double distance = external_detail::clearance(wall, position).distance;
    // On the wall, rounding decides the side, and single precision overflows on either.
    const double margin = 1e-4 * std::sqrt(wall.potential.entry.cutoff2);
    if (std::isfinite(wall.potential.at(distance - margin, diameter).force)) continue;
    const Vec3d shown = state.units.length * position;
    return fmt::format(
        "Particle {}, at [{:.4g}, {:.4g}, {:.4g}], is {} {}, whose potential \"{}\" diverges "
        "there.",
        particle, shown.x, shown.y, shown.z,
        distance < -margin ? fmt::format("{:.3g} behind", -distance * state.units.length)
                           : "touching",
        describe_wall(interactions.externals[index]), interactions.externals[index].wall.potential);
  }
  return std::nullopt;
}

}  // namespace warpstep::md
