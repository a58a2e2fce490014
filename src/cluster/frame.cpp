#include "cluster/frame.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <vector>

namespace warpstep::cluster {
namespace {

double total_mass(const Bodies& stars) {
  return std::accumulate(stars.masses.begin(), stars.masses.end(), 0.0);
}

double distance(Vec3d a, Vec3d b) { return std::hypot(a.x - b.x, a.y - b.y, a.z - b.z); }

Vec3d mean(const std::vector<Vec3d>& values, const Bodies& stars) {
  if (values.empty()) return {};
  const double total = total_mass(stars);
  Vec3d sum{};
  for (std::size_t star = 0; star < values.size(); ++star) {
    sum = sum + stars.masses[star] / total * (values[star] - values.front());
  }
  return values.front() + sum;
}

/// The median distance from `center`, which escapers do not move; if that is zero, the largest.
double spread(const std::vector<Vec3d>& values, Vec3d center) {
  if (values.empty()) return 0;
  std::vector<double> distances(values.size());
  std::ranges::transform(values, distances.begin(), [&](Vec3d v) { return distance(v, center); });
  const auto middle = distances.begin() + std::ssize(distances) / 2;
  std::ranges::nth_element(distances, middle);
  return *middle > 0 ? *middle : std::ranges::max(distances);
}

double power_of_two_near(double value) {
  return std::isnormal(value) ? std::exp2(std::round(std::log2(value))) : 1;
}

/// Zero for a cluster that is about the origin already, so that its numbers pass unchanged.
Vec3d coarsely(Vec3d value, double unit) {
  const double grid = 16 * unit;
  const auto rounded = [&](double part) { return part - std::remainder(part, grid); };
  return {rounded(value.x), rounded(value.y), rounded(value.z)};
}

}  // namespace

Frame choose_frame(const Bodies& stars, double fallback_length) {
  const Vec3d center = mean(stars.positions, stars);
  const Vec3d motion = mean(stars.velocities, stars);
  const double size = spread(stars.positions, center);
  const double length = power_of_two_near(size > 0 ? size : fallback_length);
  const double speed = power_of_two_near(
      std::max(std::sqrt(total_mass(stars) / length), spread(stars.velocities, motion)));
  // With no size, the units may come from tracers, and must not move the star by a bit.
  if (size == 0) return {length, length / speed, center, motion};
  return {length, length / speed, coarsely(center, length), coarsely(motion, speed)};
}

bool fits_single_precision(const Bodies& stars, const Frame& frame) {
  // A term of the jerk, m v / r³, is then no less than 2^-120.
  const double lightest = 0x1p-70 * frame.mass();
  const double farthest = 0x1p16 * frame.length;
  return std::ranges::all_of(stars.masses, [&](double mass) { return mass >= lightest; }) &&
         std::ranges::all_of(stars.positions,
                             [&](Vec3d at) { return distance(at, frame.origin) <= farthest; });
}

}  // namespace warpstep::cluster
