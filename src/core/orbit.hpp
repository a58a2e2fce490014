// Keplerian orbits, for every conic. Angles are in radians, and `mu` is G times a mass.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/vec3.hpp"
#include "warpstep/error.hpp"

namespace warpstep {

/// `a`, `period` and `q` (the pericentre distance) are alternatives, as are `omega` and `pomega`,
/// and the last four. At any inclination, pomega = node + omega and mean_longitude = pomega +
/// mean_anomaly. A hyperbola has a < 0, and a parabola's mean anomaly is D + D³/3, D = tan(f/2).
enum class Element : std::uint8_t {
  a,
  period,
  q,
  e,
  inc,
  node,
  omega,
  pomega,
  mean_anomaly,
  true_anomaly,
  mean_longitude,
  transit_time,  ///< Of the least distance in the xy plane, with z > 0.
};

/// In the order of `Element`.
inline constexpr std::array<std::string_view, 12> element_names = {"a",
                                                                   "period",
                                                                   "q",
                                                                   "e",
                                                                   "inc",
                                                                   "node",
                                                                   "omega",
                                                                   "pomega",
                                                                   "mean_anomaly",
                                                                   "true_anomaly",
                                                                   "mean_longitude",
                                                                   "transit_time"};

constexpr std::string_view name_of(Element element) {
  return element_names[static_cast<std::size_t>(element)];
}
constexpr bool is_angle(Element element) {
  return element >= Element::inc && element <= Element::mean_longitude;
}

/// Six numbers that fix an orbit, as a user gives them.
struct Elements {
  double size = 1;
  double e = 0;
  double inc = 0;
  double node = 0;
  double pericentre = 0;
  double phase = 0;
  Element size_is = Element::a;
  Element pericentre_is = Element::omega;
  Element phase_is = Element::mean_anomaly;

  /// Replaces whichever of its alternatives was held.
  void set(Element element, double value);
};

/// Relative to the body, or the centre of mass, that is orbited.
struct OrbitState {
  Vec3d position;
  Vec3d velocity;
};

/// The osculating orbit of a state. An orbit in the xy plane has its node at 0, and a circle its
/// pericentre at the node.
struct Orbit {
  double a;       ///< Infinite for a parabola.
  double period;  ///< Infinite unless bound.
  double q, e, inc;
  double node, omega, pomega;         ///< From 0 to 2π.
  double mean_anomaly, true_anomaly;  ///< Negative before the pericentre.
  double mean_longitude;              ///< From 0 to 2π, if bound.

  /// With `q` and `true_anomaly`, which serve every conic.
  [[nodiscard]] Elements elements() const;
};

/// Elements that give no orbit. `what()` is the cause and the cure, to follow "file:line: ".
class BadOrbit : public InputError {
 public:
  explicit BadOrbit(const std::string& cause, std::size_t body = 0)
      : InputError(cause), body_(body) {}

  /// From `place_system`, the body's place in its system; the star's is 0.
  [[nodiscard]] std::size_t body() const { return body_; }

 private:
  std::size_t body_;
};

/// The state at `time`, which only a `transit_time` needs. Throws BadOrbit.
[[nodiscard]] OrbitState state_of(const Elements& elements, double mu, double time = 0);
/// `mu` is positive, and the position is not zero.
[[nodiscard]] Orbit orbit_of(const OrbitState& state, double mu);

/// What body i orbits, and with which mu. η(i) is the mass up to and including body i.
enum class Convention : std::uint8_t {
  heliocentric,  ///< The star; G (m(0) + m(i)).
  jacobi,        ///< The centre of mass of the bodies before it; G η(i).
  jacobi_wh,     ///< Likewise; G m(0) η(i) / η(i - 1).
};
inline constexpr std::array<std::string_view, 3> convention_names = {"heliocentric", "jacobi",
                                                                     "jacobi-wh"};

/// Fills in a system about its barycentre. The first mass is the star's, and `planets` has one
/// entry for each of the others. Throws BadOrbit.
void place_system(Convention convention, double gravity, double time,
                  std::span<const double> masses, std::span<const Elements> planets,
                  std::span<Vec3d> positions, std::span<Vec3d> velocities);

/// The orbit of each body but the first, whose mass is positive.
[[nodiscard]] std::vector<Orbit> orbits_of(Convention convention, double gravity,
                                           std::span<const double> masses,
                                           std::span<const Vec3d> positions,
                                           std::span<const Vec3d> velocities);

}  // namespace warpstep
