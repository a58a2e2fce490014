#include "analysis/geometry.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numbers>
#include <unordered_map>
#include <utility>

namespace warpstep::analysis {
namespace {

/// For each particle, those that it must stay beside.
std::vector<std::vector<std::uint32_t>> partners_in(const Configuration& frame) {
  std::vector<std::vector<std::uint32_t>> partners(frame.size());
  const auto join = [&](std::uint32_t first, std::uint32_t second) {
    partners[first].push_back(second);
    partners[second].push_back(first);
  };
  Topology::for_each_kind(frame.topology, [&](const char*, const auto& links) {
    for (const auto& members : links.members) {
      for (std::size_t next = 1; next < members.size(); ++next)
        join(members[next - 1], members[next]);
    }
  });
  if (std::ranges::count(frame.images, Vec3i{}) < std::ssize(frame.images)) return partners;

  std::unordered_map<std::int32_t, std::uint32_t> latest;
  for (std::uint32_t id = 0; id < frame.bodies.size(); ++id) {
    if (frame.bodies[id] < 0) continue;
    const auto [member, is_first] = latest.try_emplace(frame.bodies[id], id);
    if (!is_first) join(std::exchange(member->second, id), id);
  }
  return partners;
}

}  // namespace

double ball_volume(double radius, int dimensions) {
  return std::numbers::pi * radius * radius * (dimensions == 3 ? 4 * radius / 3 : 1);
}

double half_width(const Box& box) {
  double width = std::numeric_limits<double>::infinity();
  for (int axis = 0; axis < box.dimensions; ++axis) {
    if (box.periodic[axis]) width = std::min(width, box.width(axis));
  }
  return width / 2;
}

Vec3d boxes_away(const Box& box, Vec3d point) {
  Vec3d boxes = box.to_fractions(point);
  for (int axis = 0; axis < 3; ++axis) {
    boxes[axis] = box.periodic[axis] ? std::floor(boxes[axis] + 0.5) : 0;
  }
  return boxes;
}

Vec3d wrapped(const Box& box, Vec3d point) {
  return point - box.to_position(boxes_away(box, point));
}

double mean_spacing(const Configuration& frame) {
  const double particles = std::max(1.0, static_cast<double>(frame.size()));
  return std::pow(frame.box->volume() / particles, 1.0 / frame.box->dimensions);
}

std::vector<double> type_counts(const Configuration& frame) {
  std::vector<double> counts(frame.type_names.size());
  for (const std::uint32_t type : frame.types) ++counts[type];
  return counts;
}

std::int32_t first_molecule(const Configuration& frame) {
  if (frame.molecules.empty()) return 1;
  const auto in_zero = [&](const auto& bond) { return frame.molecules[bond[0]] == 0; };
  return std::ranges::any_of(frame.topology.bonds.members, in_zero) ? 0 : 1;
}

std::vector<Vec3d> unwrapped_positions(const Configuration& frame) {
  std::vector<Vec3d> positions = frame.positions;
  for (std::size_t id = 0; frame.box && id < frame.images.size(); ++id) {
    positions[id] = positions[id] + frame.box->to_position(vec_cast<double>(frame.images[id]));
  }
  return positions;
}

std::vector<Vec3d> whole_positions(const Configuration& frame) {
  std::vector<Vec3d> positions = unwrapped_positions(frame);
  if (!frame.box) return positions;
  const auto partners = partners_in(frame);
  std::vector<bool> placed(frame.size());
  std::vector<std::uint32_t> waiting;
  for (std::uint32_t root = 0; root < frame.size(); ++root) {
    if (placed[root]) continue;
    placed[root] = true;
    waiting.push_back(root);
    while (!waiting.empty()) {
      const std::uint32_t id = waiting.back();
      waiting.pop_back();
      for (const std::uint32_t other : partners[id]) {
        if (placed[other]) continue;
        const Vec3d boxes = boxes_away(*frame.box, positions[other] - positions[id]);
        positions[other] = positions[other] - frame.box->to_position(boxes);
        placed[other] = true;
        waiting.push_back(other);
      }
    }
  }
  return positions;
}

}  // namespace warpstep::analysis
