#include "cluster/models/king.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace warpstep::cluster {
namespace {

/// Up to a constant. The series keeps its digits near the edge, where the closed form cancels.
double density_at(double depth) {
  if (depth <= 0) return 0;
  double sum = 0;
  double term = std::pow(depth, 2.5);
  for (int order = 0; sum + term > sum; ++order) {
    sum += term;
    term *= depth / (order + 3.5);
  }
  return sum;
}

}  // namespace

King::King(double w0) : shells_{{.radius = 0, .depth = w0, .mass = 0}} {
  // Poisson's equation in ln r, by Runge and Kutta, for the depth, the mass and the binding energy.
  const double central_density = density_at(w0);
  const auto slope = [&](double radius, Vec3d at) {
    const double shell_mass = 9 * radius * radius * radius * density_at(at.x) / central_density;
    return Vec3d{-at.y / radius, shell_mass, at.y / radius * shell_mass};
  };
  constexpr double step = 1.0 / 512;
  const double half_growth = std::exp(step / 2);
  double radius = 1e-4;
  Vec3d at = {w0 - 1.5 * radius * radius, 3 * radius * radius * radius, 0};
  while (at.x > 0) {
    shells_.push_back({.radius = radius, .depth = at.x, .mass = at.y});
    const Vec3d first = slope(radius, at);
    radius *= half_growth;
    const Vec3d second = slope(radius, at + step / 2 * first);
    const Vec3d third = slope(radius, at + step / 2 * second);
    radius *= half_growth;
    at = at + step / 6 * (first + 2 * (second + third) + slope(radius, at + step * third));
  }
  // Outside the edge, the depth is that of a point mass.
  shells_.push_back({.radius = 1 / (1 / radius - at.x / at.y), .depth = 0, .mass = at.y});
  virial_radius_ = at.y * at.y / (2 * at.z);
}

RadiusAndSpeed King::draw(Draws& draws) const {
  const double total = shells_.back().mass;
  const double mass = total * draws.uniform();
  const auto outer = std::ranges::lower_bound(shells_, mass, {}, &Shell::mass);
  const Shell& inner = *(outer - 1);
  const double part = (mass - inner.mass) / (outer->mass - inner.mass);
  const double depth = std::lerp(inner.depth, outer->depth, part);

  // q is the speed over that of escape.
  const auto density = [depth](double q) { return q * q * std::expm1(depth * (1 - q * q)); };
  const double ceiling = std::exp(depth) * std::min(depth / 4, 1 / (std::numbers::e * depth));
  const double speed = std::sqrt(2 * depth) * draws.under(density, ceiling);
  return {.radius = std::lerp(inner.radius, outer->radius, part) / virial_radius_,
          .speed = speed * std::sqrt(virial_radius_ / total)};
}

}  // namespace warpstep::cluster
