#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "core/device.hpp"
#include "core/topology.hpp"
#include "md/interactions.hpp"

/// The physics of a run in the user's units, already validated.
namespace warpstep::md {

inline constexpr std::size_t max_groups = 32;
inline constexpr std::size_t max_baths = 8;  ///< The stage's own included.
inline constexpr std::size_t max_walls = 12;

using Axes = std::array<bool, 3>;
inline constexpr Axes all_axes = {true, true, true};

/// A value that moves linearly over a stage.
struct Ramp {
  double from = 0, to = 0;

  [[nodiscard]] constexpr double at(double progress) const { return from + (to - from) * progress; }
};

/// What no stage changes.
struct Structure {
  std::vector<std::string> type_names;
  Topology topology{};
  std::vector<std::int32_t> molecules{}, bodies{};  ///< As in `Configuration`.
};

/// The pairs that feel no pair force.
struct Exclusions {
  std::array<bool, 3> bonds_apart{};  ///< 1-2, 1-3 and 1-4: by the fewest bonds between the two.
  bool same_body = false;
  bool same_molecule = false;
  std::vector<std::array<std::uint32_t, 2>> pairs{};
};

/// The particles that meet every condition given, at the start of the first stage that uses it.
struct Group {
  std::string name;
  std::vector<std::uint32_t> types{};               ///< Empty for any.
  std::vector<std::array<std::uint32_t, 2>> ids{};  ///< Ranges, both ends included. Empty for any.

  struct Block {
    Vec3d low, high;  ///< low <= position < high; infinite where there is no bound.
  };
  struct Sphere {
    Vec3d centre;
    double radius;
  };
  std::optional<Block> block{};
  std::optional<Sphere> sphere{};
  bool outside = false;  ///< Of the block or sphere.
};

enum class Thermostat : std::uint8_t {
  none,
  nose_hoover,  ///< Needs a temperature above 0, and `tau`.
  rescaling,    ///< Stochastic velocity rescaling. Needs `tau`.
  isokinetic,   ///< Only as the stage's own, in a stage with no other bath.
  langevin,     ///< Needs `gamma`.
  brownian,     ///< Needs `gamma` above 0. If one bath of a stage is Brownian, all are.
  dpd,          ///< Needs `gamma` and `cutoff`. Only as the stage's own, on all axes.
};

struct Bath {
  Thermostat thermostat = Thermostat::none;
  Ramp temperature{};
  double tau = 0;
  std::vector<double> gamma{};  ///< The drag, for each type. Under `dpd` a pair has the mean.
  double cutoff = 0;
  Axes axes = all_axes;  ///< The others follow Newton; under `brownian`, they get no noise.
};

/// A group that has a bath of its own in place of the stage's. No particle may have two.
struct GroupBath {
  int group = 0;
  Bath bath;
};

struct Frozen {
  int group = everyone;
  Axes axes = all_axes;
};

/// A force of self-propulsion, for one type.
struct Propulsion {
  enum class Kind : std::uint8_t {
    none,
    brownian,            ///< `force` along a unit vector, whose rotational diffusion is `rate`.
    ornstein_uhlenbeck,  ///< Each component has root mean square `force`, and relaxes at `rate`.
  };
  Kind kind = Kind::none;
  double force = 0;
  double rate = 0;
};

/// Needs a stage's bath that is `nose_hoover`, `rescaling`, `langevin` or `dpd`, above 0.
struct Barostat {
  /// For each axis, the piston that moves it: -1 for none, else 0 to 2. Axes that share a piston
  /// keep their ratio, and have the same pressure. Only periodic axes can move.
  std::array<int, 3> piston = {0, 0, 0};
  std::array<Ramp, 3> pressure{};  ///< For each axis.
  double tau = 0;
};

/// A change of the box that takes the particles with it. Its parts apply in the order given, to
/// periodic axes only.
struct Reshape {
  std::array<std::optional<double>, 6> edges{};  ///< New lx, ly, lz, xy, xz, yz.
  std::optional<double> volume{};                ///< Reached by scaling the periodic axes alike.
  std::array<double, 6> strain{};  ///< xx, yy, zz, xy, xz, yz: x += strain.xy * y, and so on.
};

/// Monte Carlo exchanges of diameters, at the temperature of the stage's bath.
struct Swaps {
  std::int64_t every = 0;  ///< Steps, counted from the stage's start.
  std::int64_t attempts = 0;
  std::optional<double> max_difference{};  ///< Pairs that differ by more are rejected untried.
};

struct Stage {
  double dt = 0;           ///< Under FIRE, the first step; it grows up to tenfold.
  std::int64_t steps = 0;  ///< Under FIRE, the most.
  std::uint64_t seed = 0;

  /// Draws the velocities afresh, at exactly this temperature, as the stage starts.
  std::optional<double> start_temperature{};
  Bath bath{};
  std::vector<GroupBath> group_baths{};
  std::vector<Frozen> frozen{};
  std::vector<Propulsion> propulsion{};  ///< For each type, or empty.
  /// Makes the stage a FIRE minimisation, with no bath, that ends once no force is larger.
  std::optional<double> tolerance{};
  std::optional<double> max_move{};      ///< The cap on a particle's displacement in one step.
  std::int64_t zero_momentum_every = 0;  ///< Steps, counted from the stage's start; zero is never.
  std::optional<Swaps> swaps{};

  std::optional<Reshape> jump{};  ///< Made at once, as the stage starts.
  // At most one of these three.
  std::optional<Barostat> barostat{};
  std::optional<Reshape> box_ramp{};  ///< Reached at the stage's end, edges moving linearly.
  double shear_rate = 0;              ///< SLLOD. Needs periodic x and y.

  Interactions interactions{};
  /// Makes a ramp: the same interactions with other numbers, reached at the stage's end. The
  /// numbers move linearly, and are brought up to date every `ramp_every` steps.
  std::optional<Interactions> final_interactions{};
  std::int64_t ramp_every = 1;

  // These are the same in every stage of a run.
  std::vector<Group> groups{};
  Exclusions exclusions{};

  [[nodiscard]] bool follows_goal() const { return box_ramp || shear_rate != 0; }
  [[nodiscard]] bool deforms() const { return barostat || follows_goal(); }
};

}  // namespace warpstep::md
