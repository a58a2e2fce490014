#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <variant>

#include "cluster/force_sum.hpp"
#include "cluster/models/king.hpp"
#include "cluster/models/mass_function.hpp"
#include "cluster/models/plummer.hpp"
#include "core/bodies.hpp"
#include "core/device.hpp"

namespace warpstep::cluster {

/// A model cluster, in the user's units.
struct Sphere {
  std::variant<Plummer, King> profile{};
  std::size_t stars = 0;
  std::size_t tracers = 0;  ///< Massless, and spread as the stars are.
  std::uint64_t seed = 0;

  std::optional<MassFunction> mass_function{};  ///< Without one, the masses are equal.
  /// The masses are scaled to add up to this. Without it they stay as drawn, times `solar_mass`.
  std::optional<double> total_mass = 1;
  double solar_mass = 1;

  double gravitational_constant = 1;
  double virial_radius = 1;      ///< G M² / 2|U|, with no softening.
  double virial_ratio = 0.5;     ///< K / |U|.
  Vec3d position{}, velocity{};  ///< Of the stars' centre of mass.
};

/// The stars, which do not depend on the tracers, and then the tracers. With a device to sum the
/// potential on, two or more stars have the virial radius and ratio exactly; otherwise they have
/// them as nearly as chance allows.
Bodies realise(const Sphere& sphere, const std::optional<Device>& device,
               const GivesUp& gives_up = {}, parallel::Communicator* ranks = nullptr);

}  // namespace warpstep::cluster
