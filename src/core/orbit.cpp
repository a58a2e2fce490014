// Motion along a conic is in the universal variable s (Danby 1988, Fundamentals of Celestial
// Mechanics, chapter 6), from the pericentre and in units in which q = mu = 1. No formula then
// changes, or loses digits, as e passes through 1.
#include "core/orbit.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <numbers>

namespace warpstep {
namespace {

constexpr double pi = std::numbers::pi;
constexpr double infinity = std::numeric_limits<double>::infinity();

constexpr double square(double x) { return x * x; }
double norm(Vec3d v) { return std::hypot(v.x, v.y, v.z); }

double from_zero_to_two_pi(double angle) {
  const double wrapped = angle - 2 * pi * std::floor(angle / (2 * pi));
  return wrapped >= 0 && wrapped < 2 * pi ? wrapped : 0;
}

/// Stumpff's c1: sin(x) / x, where z = x², continued to z < 0.
double stumpff1(double z) {
  if (z == 0) return 1;
  const double x = std::sqrt(std::abs(z));
  return (z > 0 ? std::sin(x) : std::sinh(x)) / x;
}

/// (1 - cos x) / x².
double stumpff2(double z) { return square(stumpff1(z / 4)) / 2; }

/// (x - sin x) / x³.
double stumpff3(double z) {
  if (std::abs(z) > 2) return (1 - stumpff1(z)) / z;
  double series = 1;
  for (int n = 23; n > 3; n -= 2) series = 1 - z * series / (n * (n - 1));
  return series / 6;
}

/// Kepler's equation.
double time_at(double s, double e) { return s + e * s * s * s * stumpff3((1 - e) * s * s); }

/// Its root, for a time within half a period of the pericentre. The equation is convex there, so
/// Newton's method descends from an upper bound without overshooting.
double solve_kepler(double signed_time, double e) {
  const double time = std::abs(signed_time);
  const double rate = std::sqrt(std::abs(1 - e));  // Of the eccentric anomaly, with s.
  double s = std::fmin(time, std::cbrt(pi * pi * time / e));
  if (e < 1) s = std::min(s, pi / rate);
  if (e > 1) s = std::min(s, std::asinh(rate * (rate * rate * time + s) / e) / rate);

  constexpr int most_iterations = 50;
  for (int iteration = 0; iteration < most_iterations; ++iteration) {
    const double distance = 1 + e * s * s * stumpff2((1 - e) * s * s);
    const double next = s - (time_at(s, e) - time) / distance;
    if (!(next < s)) break;
    s = next;
  }
  return std::copysign(s, signed_time);
}

/// 1 + e cos f, which is positive where the conic has a point.
double conic_factor(double f, double e) { return (1 - e) + 2 * e * square(std::cos(f / 2)); }

/// The rate of the mean anomaly.
double mean_motion(double e) { return e == 1 ? std::sqrt(0.5) : std::pow(std::abs(1 - e), 1.5); }

double time_at_true_anomaly(double f, double e) {
  const double parabolic = 2 * std::tan(f / 2) / std::sqrt(1 + e);
  if (e == 1) return time_at(parabolic, e);
  const double half_rate = std::sqrt(std::abs(1 - e)) / 2;
  const double x = half_rate * parabolic;
  return time_at((e < 1 ? std::atan(x) : std::atanh(x)) / half_rate, e);
}

// These two give a state in the orbit's plane, with the pericentre along x.
OrbitState state_at_time(double time, double e) {
  if (e < 1) time = std::remainder(time, 2 * pi / mean_motion(e));
  const double s = solve_kepler(time, e);
  const double z = (1 - e) * s * s;
  const double g1 = s * stumpff1(z);
  const double g2 = s * s * stumpff2(z);
  const double distance = 1 + e * g2;
  const double momentum = std::sqrt(1 + e);
  return {{1 - g2, momentum * g1, 0},
          {-g1 / distance, momentum * (1 - (1 - e) * g2) / distance, 0}};
}

OrbitState state_at_true_anomaly(double f, double e) {
  const double factor = conic_factor(f, e);
  if (e >= 1 && factor < std::numeric_limits<double>::epsilon()) {
    const double limit = std::acos(-1 / e);
    throw BadOrbit(fmt::format(
        "true_anomaly is beyond the asymptotes of an orbit with e = {}. Keep it within {:.6g} "
        "degrees ({:.6g} radians) of the pericentre.",
        e, limit * 180 / pi, limit));
  }
  const Vec3d direction = {std::cos(f), std::sin(f), 0};
  const Vec3d velocity = {-direction.y, (e - 1) + 2 * square(std::cos(f / 2)), 0};
  return {(1 + e) / factor * direction, 1 / std::sqrt(1 + e) * velocity};
}

/// The true anomaly of the least sky distance. Only for a circular or edge-on orbit is that the
/// conjunction, so it is followed downhill from there, and then bisected.
double transit_anomaly(double e, double inc, double omega) {
  const double tilt = square(std::sin(inc));
  const double conjunction = std::remainder(std::copysign(pi / 2, std::sin(inc)) - omega, 2 * pi);
  const auto recedes = [&](double past) {
    const double f = conjunction + past;
    const double sky = square(std::cos(inc)) + tilt * square(std::sin(past));
    return e * std::sin(f) * sky + tilt * std::sin(2 * past) / 2 * conic_factor(f, e) > 0;
  };

  constexpr int strides = 64;  // From the conjunction to a node, where the planet passes behind.
  const bool at_first = recedes(0);
  const double stride = (at_first ? -pi : pi) / 2 / strides;
  for (int taken = 0; taken < strides && tilt > 1e-30; ++taken) {
    double near = taken * stride;
    double far = near + stride;
    if (recedes(far) == at_first) continue;
    while (std::abs(far - near) > 0x1p-52) {
      const double middle = (near + far) / 2;
      (recedes(middle) == at_first ? near : far) = middle;
    }
    if (conic_factor(conjunction + near, e) > 0) return conjunction + near;
    break;
  }
  throw BadOrbit(
      "transit_time is given, but this orbit has no least sky distance in front of the star. The "
      "observer is at +z, and inc = 90 degrees is edge-on. Correct inc, or give an anomaly.");
}

double pericentre_distance(const Elements& elements, double mu) {
  const double size = elements.size;
  const double e = elements.e;
  if (e < 0) throw BadOrbit(fmt::format("e = {} is negative. Give 0 or more.", e));
  if (elements.size_is == Element::a) {
    if (size * (1 - e) > 0) return size * (1 - e);
    throw BadOrbit(fmt::format(
        "a = {} with e = {} is no orbit. An ellipse has a > 0 and e < 1, a hyperbola has a < 0 and "
        "e > 1, and a parabola needs its pericentre distance q in place of a.",
        size, e));
  }
  if (size <= 0) {
    throw BadOrbit(fmt::format("{} = {} is not positive. Give a number above 0.",
                               name_of(elements.size_is), size));
  }
  if (elements.size_is == Element::q) return size;
  if (e >= 1) {
    throw BadOrbit(fmt::format(
        "an orbit with e = {} is not bound, and has no period. Give q in its place, or e < 1.", e));
  }
  return std::cbrt(mu * square(size / (2 * pi))) * (1 - e);
}

OrbitState state_in_plane(const Elements& elements, double omega, double time, double time_unit) {
  const double e = elements.e;
  if (elements.phase_is == Element::true_anomaly) return state_at_true_anomaly(elements.phase, e);
  if (elements.phase_is == Element::transit_time) {
    const double transit = time_at_true_anomaly(transit_anomaly(e, elements.inc, omega), e);
    return state_at_time(transit + (time - elements.phase) / time_unit, e);
  }
  double anomaly = elements.phase;
  if (elements.phase_is == Element::mean_longitude) anomaly -= elements.node + omega;
  if (e < 1) anomaly = std::remainder(anomaly, 2 * pi);
  return state_at_time(anomaly / mean_motion(e), e);
}

/// `radial` is r·v over the root of mu.
double mean_anomaly_of(const Orbit& orbit, double distance, double radial) {
  const double e = orbit.e;
  const double f = orbit.true_anomaly;
  // A nearly circular orbit's pericentre is noise, which both anomalies must share. A nearly radial
  // one's true anomaly says nothing of the time.
  if (e < 0.5 || std::isinf(orbit.a)) return mean_motion(e) * time_at_true_anomaly(f, e);
  const double sine = radial / std::sqrt(std::abs(orbit.a));
  const double x = orbit.a > 0 ? std::atan2(sine, 1 - distance / orbit.a) : std::asinh(sine / e);
  return orbit.q / std::abs(orbit.a) * x + e * x * x * x * stumpff3(std::copysign(x * x, orbit.a));
}

/// The bodies of a system so far, and what the next one orbits.
class Interior {
 public:
  Interior(Convention convention, double star_mass, const OrbitState& star)
      : convention_(convention), star_mass_(star_mass), mass_(star_mass), star_(star) {}

  [[nodiscard]] const OrbitState& barycentre() const { return barycentre_; }
  [[nodiscard]] const OrbitState& focus() const {
    return convention_ == Convention::heliocentric ? star_ : barycentre_;
  }
  [[nodiscard]] double attracting_mass(double mass) const {
    if (convention_ == Convention::heliocentric) return star_mass_ + mass;
    return (mass_ + mass) * (convention_ == Convention::jacobi ? 1 : star_mass_ / mass_);
  }

  void add(double mass, Vec3d position, Vec3d velocity) {
    mass_ += mass;
    barycentre_ = {barycentre_.position + mass / mass_ * (position - barycentre_.position),
                   barycentre_.velocity + mass / mass_ * (velocity - barycentre_.velocity)};
  }

 private:
  Convention convention_;
  double star_mass_;
  double mass_;
  OrbitState star_;
  OrbitState barycentre_ = star_;
};

}  // namespace

void Elements::set(Element element, double value) {
  if (element <= Element::q) {
    size = value;
    size_is = element;
  } else if (element <= Element::node) {
    (element == Element::e ? e : element == Element::inc ? inc : node) = value;
  } else if (element <= Element::pomega) {
    pericentre = value;
    pericentre_is = element;
  } else {
    phase = value;
    phase_is = element;
  }
}

Elements Orbit::elements() const {
  return {q, e, inc, node, omega, true_anomaly, Element::q, Element::omega, Element::true_anomaly};
}

OrbitState state_of(const Elements& elements, double mu, double time) {
  if (!(mu > 0)) throw BadOrbit("there is no mass to orbit. Give the star a mass above 0.");
  const double q = pericentre_distance(elements, mu);
  const double speed = std::sqrt(mu / q);
  const double omega =
      elements.pericentre - (elements.pericentre_is == Element::pomega ? elements.node : 0);
  const auto [position, velocity] = state_in_plane(elements, omega, time, q / speed);

  const Vec3d node = {std::cos(elements.node), std::sin(elements.node), 0};
  const double flat = std::cos(elements.inc);
  const Vec3d past_node = {-flat * node.y, flat * node.x, std::sin(elements.inc)};
  const Vec3d x_axis = std::cos(omega) * node + std::sin(omega) * past_node;
  const Vec3d y_axis = std::cos(omega) * past_node - std::sin(omega) * node;
  const OrbitState state = {q * (position.x * x_axis + position.y * y_axis),
                            speed * (velocity.x * x_axis + velocity.y * y_axis)};
  if (!std::isfinite(dot(state.position, state.position) + dot(state.velocity, state.velocity))) {
    throw BadOrbit("these elements give a state that is not finite. Check them and their units.");
  }
  return state;
}

Orbit orbit_of(const OrbitState& state, double mu) {
  const Vec3d position = state.position;
  const Vec3d velocity = 1 / std::sqrt(mu) * state.velocity;
  const Vec3d momentum = cross(position, velocity);
  const double distance = norm(position);
  const double radial = dot(position, velocity);
  const double h = norm(momentum);
  const double e_cos = h * h / distance - 1;
  const double e_sin = h * radial / distance;

  Orbit orbit{};
  orbit.a = 1 / (2 / distance - dot(velocity, velocity));
  orbit.period = orbit.a > 0 ? 2 * pi * orbit.a * std::sqrt(orbit.a / mu) : infinity;
  orbit.e = std::hypot(e_cos, e_sin);
  orbit.q = h * h / (1 + orbit.e);
  // So that e and a agree on which conic a nearly parabolic orbit is.
  if (orbit.e > 0.5 && orbit.e < 2) orbit.e = 1 - orbit.q / orbit.a;

  // A radial orbit lies in many planes, of which the upright one is taken.
  Vec3d pole = h > 0 ? momentum : cross(position, {0, 0, 1});
  if (pole == Vec3d{}) pole = {0, -1, 0};
  const double tilt = std::hypot(pole.x, pole.y);
  const Vec3d node = tilt > 0 ? Vec3d{-pole.y / tilt, pole.x / tilt, 0} : Vec3d{1, 0, 0};
  const double latitude =
      std::atan2(dot(position, cross(pole, node)) / norm(pole), dot(position, node));
  orbit.inc = std::atan2(tilt, pole.z);
  orbit.node = from_zero_to_two_pi(std::atan2(node.y, node.x));
  orbit.true_anomaly = orbit.e > 0 ? std::atan2(e_sin, e_cos) : latitude;
  orbit.omega = from_zero_to_two_pi(latitude - orbit.true_anomaly);
  orbit.pomega = from_zero_to_two_pi(orbit.node + orbit.omega);
  orbit.mean_anomaly = mean_anomaly_of(orbit, distance, radial);
  orbit.mean_longitude = orbit.pomega + orbit.mean_anomaly;
  if (orbit.period < infinity) orbit.mean_longitude = from_zero_to_two_pi(orbit.mean_longitude);
  return orbit;
}

void place_system(Convention convention, double gravity, double time,
                  std::span<const double> masses, std::span<const Elements> planets,
                  std::span<Vec3d> positions, std::span<Vec3d> velocities) {
  if (!(masses[0] > 0)) {
    throw BadOrbit("the first body is the star, and has no mass. Give it one, or put it first.");
  }
  Interior interior(convention, masses[0], {});
  positions[0] = velocities[0] = {};
  for (std::size_t body = 1; body < masses.size(); ++body) {
    try {
      const double mu = gravity * interior.attracting_mass(masses[body]);
      const OrbitState state = state_of(planets[body - 1], mu, time);
      positions[body] = interior.focus().position + state.position;
      velocities[body] = interior.focus().velocity + state.velocity;
    } catch (const BadOrbit& fault) {
      throw BadOrbit(fault.what(), body);
    }
    interior.add(masses[body], positions[body], velocities[body]);
  }
  for (std::size_t body = 0; body < masses.size(); ++body) {
    positions[body] = positions[body] - interior.barycentre().position;
    velocities[body] = velocities[body] - interior.barycentre().velocity;
  }
}

std::vector<Orbit> orbits_of(Convention convention, double gravity, std::span<const double> masses,
                             std::span<const Vec3d> positions, std::span<const Vec3d> velocities) {
  Interior interior(convention, masses[0], {positions[0], velocities[0]});
  std::vector<Orbit> orbits;
  orbits.reserve(masses.size() - 1);
  for (std::size_t body = 1; body < masses.size(); ++body) {
    const OrbitState state = {positions[body] - interior.focus().position,
                              velocities[body] - interior.focus().velocity};
    orbits.push_back(orbit_of(state, gravity * interior.attracting_mass(masses[body])));
    interior.add(masses[body], positions[body], velocities[body]);
  }
  return orbits;
}

}  // namespace warpstep
