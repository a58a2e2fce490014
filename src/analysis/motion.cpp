#include "analysis/motion.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "analysis/geometry.hpp"

namespace warpstep::analysis {
namespace {

/// The edges of the same lattice that `before` was deformed into, had no tilt been flipped.
Box unflipped(Box box, const Box& before, double shear) {
  const auto flips = [](double excess, double length) { return std::rint(excess / length); };
  if (box.dimensions == 3 && box.periodic[1]) {
    const double count = flips(box.yz - before.yz / before.ly * box.ly, box.ly);
    box.yz -= count * box.ly;
    box.xz -= count * box.xy;
  }
  if (box.periodic[0]) {
    if (!box.periodic[1]) shear = 0;
    const double stretch = box.lx / before.lx;
    box.xy -= box.lx * flips(box.xy - stretch * before.xy - shear * box.ly, box.lx);
    box.xz -= box.lx * flips(box.xz - stretch * before.xz - shear * box.yz, box.lx);
  }
  return box;
}

/// An open edge carries nothing along: it may only have been fitted around the particles.
Box with_open_edges_fixed(Box box) {
  if (!box.periodic[0]) box.lx = 1;
  if (!box.periodic[1]) {
    box.ly = 1;
    box.xy = 0;
  }
  if (!box.periodic[2]) {
    box.lz = 1;
    box.xz = box.yz = 0;
  }
  return box;
}

Box halfway(Box box, const Box& other) {
  for (const auto part : {&Box::lx, &Box::ly, &Box::lz, &Box::xy, &Box::xz, &Box::yz}) {
    box.*part = std::midpoint(box.*part, other.*part);
  }
  return box;
}

}  // namespace

void Motion::advance(const Configuration& frame, bool has_images, std::optional<double> strain) {
  const Box before = std::exchange(box_, with_open_edges_fixed(*frame.box));
  const std::vector<Vec3d> earlier = std::exchange(positions_, unwrapped_positions(frame));
  const double shear = strain && strain_ ? *strain - *strain_ : 0;
  // A file may leave out counts that are all zero.
  const bool counted = std::exchange(had_images_, has_images) || has_images;
  const bool same_counts = !images_.empty() && images_ == frame.images;
  images_ = frame.images;
  strain_ = strain;
  moved_.resize(frame.size());
  if (earlier.empty()) return;

  // Affine flow keeps a particle's fractions of the edges.
  const Box after = unflipped(box_, before, shear);
  const Box middle = halfway(before, after);
  Vec3d moment{};
  double mass = 0;
  for (std::size_t id = 0; id < frame.size(); ++id) {
    Vec3d move = after.to_fractions(positions_[id]) - before.to_fractions(earlier[id]);
    for (int axis = 0; axis < after.dimensions; ++axis) {
      if (!after.periodic[axis]) continue;
      if (!counted) {
        move[axis] -= std::rint(move[axis]);
        longest_guess_ = std::max(longest_guess_, std::abs(move[axis]));
      }
      jumped_ = jumped_ || (same_counts && std::abs(move[axis]) > 0.5);
    }
    moved_[id] = moved_[id] + middle.to_position(move);
    const double weight = frame.masses.empty() ? 1 : frame.masses[id];
    moment = moment + weight * middle.to_position(move);
    mass += weight;
  }
  if (keep_drift_) return;
  for (Vec3d& moved : moved_) moved = moved - 1 / mass * moment;
}

}  // namespace warpstep::analysis
