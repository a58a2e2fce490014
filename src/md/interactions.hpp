#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string_view>
#include <vector>

#include "core/vec3.hpp"

/// What acts on the particles, in the user's units and already validated.
namespace warpstep::md {

class Curve;  // See curve.hpp.

enum class Shift : std::uint8_t { none, energy, force, smooth };

/// How a pair's own diameter d = (d_i + d_j) (1 - nonadditivity |d_i - d_j|) / 2 enters. The
/// potential, its cutoff and its shift are those of a pair whose diameter is `reference`.
enum class Sizing : std::uint8_t {
  none,
  scale,  ///< u(r reference / d)
  shift,  ///< u(r - d + reference)
};

/// One potential between one unordered pair of types. Several on the same pair add up.
struct PairInteraction {
  std::size_t first_type = 0, second_type = 0;
  std::string_view potential;      ///< A name from `potentials()`, unless there is a `curve`.
  std::vector<double> parameters;  ///< In the order of that potential's, or the curve's.
  double cutoff = 0;               ///< Zero switches the pair off.
  Shift shift = Shift::none;
  bool tail = false;
  Sizing sizing = Sizing::none;
  double reference = 1;
  double nonadditivity = 0;
  std::shared_ptr<const Curve> curve{};  ///< A typed-in formula or a table.

  bool operator==(const PairInteraction&) const = default;
};

/// One potential on one type of bond, angle or dihedral. Several on the same type add up.
struct LinkInteraction {
  std::size_t type = 0;
  std::string_view potential;
  std::vector<double> parameters;

  bool operator==(const LinkInteraction&) const = default;
};

/// Stands for every particle, where a group's number is expected.
inline constexpr int everyone = -1;

/// A wall, a constant field or a tether.
struct External {
  enum class Kind : std::uint8_t { plane, sphere, cylinder, force, acceleration, tether };

  Kind kind = Kind::plane;
  int group = everyone;  ///< Whom it acts on: an index into `Stage::groups`.
  /// A plane's normal or a cylinder's axis, of any length; a field; a tether's stiffness by axis.
  Vec3d vector{};
  Vec3d point{};  ///< On a plane or a cylinder's axis, or a sphere's centre.
  double radius = 0;
  bool outside = false;    ///< The side of a sphere or cylinder on which the particles are.
  PairInteraction wall{};  ///< A potential of the distance from the wall. Its types mean nothing.
  bool same_wall = false;  ///< As the external before, for another group: they share one number.

  [[nodiscard]] bool is_wall() const { return kind <= Kind::cylinder; }
  bool operator==(const External&) const = default;
};

struct Interactions {
  std::vector<PairInteraction> pairs{};
  std::vector<LinkInteraction> bonds{}, angles{}, dihedrals{};
  std::vector<External> externals{};

  bool operator==(const Interactions&) const = default;
};

/// Moves every number linearly, and is exact at both ends. The two differ in nothing but numbers.
Interactions blend(const Interactions& from, const Interactions& to, double progress);

bool has_tether(const Interactions& interactions);
std::size_t wall_count(const Interactions& interactions);

}  // namespace warpstep::md
