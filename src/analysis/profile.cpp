#include "analysis/profile.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>

#include "analysis/geometry.hpp"

namespace warpstep::analysis {

/// From what is left of the velocities after a straight line through the slab is fitted to them.
double Profile::Slab::temperature(int dimensions) const {
  double residual = speed_squared - dot(velocity, velocity) / mass;
  double freedom = moving - 1;
  // A layer of a crystal has no slope to fit.
  if (const double spread = offset_squared - offset * offset / mass; spread > 1e-9 * mass) {
    const Vec3d slope = offset_velocity - offset / mass * velocity;
    residual -= dot(slope, slope) / spread;
    freedom -= 1;
  }
  if (freedom < 1) return std::numeric_limits<double>::quiet_NaN();
  return std::max(residual, 0.0) / (dimensions * freedom);
}

std::size_t Profile::add(const Configuration& frame, Vec3d centre) {
  const Box& box = *frame.box;
  if (slabs_.empty()) {
    check_bins(count_, frame.type_names.size());
    dimensions_ = box.dimensions;
    type_names_ = frame.type_names;
    members_ = type_counts(frame);
    slabs_.resize(count_, {.members = std::vector<double>(type_names_.size())});
  }
  ++frames_;
  volumes_ += box.volume();
  lengths_ += box.edge(axis_)[axis_];
  centres_ += centre[axis_];
  has_velocities_ = has_velocities_ || !frame.velocities.empty();

  std::size_t outside = 0;
  for (std::size_t id = 0; id < frame.size(); ++id) {
    double fraction = box.to_fractions(frame.positions[id] - centre)[axis_] + 0.5;
    if (box.periodic[axis_]) fraction -= std::floor(fraction);
    if (fraction < 0 || fraction > 1) {
      ++outside;
      continue;
    }
    const double place = fraction * static_cast<double>(count_);
    const std::size_t index = std::min(static_cast<std::size_t>(place), count_ - 1);
    Slab& slab = slabs_[index];
    ++slab.members[frame.types[id]];
    if (frame.velocities.empty()) continue;

    const double mass = frame.masses.empty() ? 1 : frame.masses[id];
    const double offset = place - static_cast<double>(index) - 0.5;
    Vec3d velocity = frame.velocities[id];
    if (dimensions_ == 2) velocity.z = 0;
    ++slab.moving;
    slab.mass += mass;
    slab.offset += mass * offset;
    slab.offset_squared += mass * offset * offset;
    slab.velocity = slab.velocity + mass * velocity;
    slab.offset_velocity = slab.offset_velocity + mass * offset * velocity;
    slab.speed_squared += mass * dot(velocity, velocity);
  }
  return outside;
}

Table Profile::table() const {
  const std::vector<std::size_t> shown = types_to_show(members_);
  Table table = {{{"xyz"[axis_]}}, {"density"}};
  for (const std::size_t type : shown) table.push_back({"density_" + type_names_[type]});
  if (has_velocities_) {
    for (int axis = 0; axis < dimensions_; ++axis) table.push_back({{'v', "xyz"[axis]}});
    table.push_back({"temperature"});
  }

  const double volume = volumes_ / static_cast<double>(count_);
  for (std::size_t index = 0; index < slabs_.size(); ++index) {
    const Slab& slab = slabs_[index];
    const double fraction = (static_cast<double>(index) + 0.5) / static_cast<double>(count_) - 0.5;
    std::vector cells = {(centres_ + fraction * lengths_) / frames_,
                         std::accumulate(slab.members.begin(), slab.members.end(), 0.0) / volume};
    for (const std::size_t type : shown) cells.push_back(slab.members[type] / volume);
    if (has_velocities_) {
      for (int axis = 0; axis < dimensions_; ++axis)
        cells.push_back(slab.velocity[axis] / slab.mass);
      cells.push_back(slab.temperature(dimensions_));
    }
    append_row(table, cells);
  }
  return table;
}

}  // namespace warpstep::analysis
