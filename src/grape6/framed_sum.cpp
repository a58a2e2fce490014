#include "grape6/framed_sum.hpp"

#include <algorithm>
#include <cmath>

namespace warpstep::grape6 {
namespace {

/// A system can change slowly inside its bounds. Looking again after each source has changed this
/// often costs little beside the changes themselves.
constexpr std::size_t changes_for_each_source = 64;

/// Targets and softening lengths beyond this many of the frame's lengths need double precision.
constexpr double single_precision_reach = 0x1p16;

double largest_part(Vec3d v) { return std::max({std::abs(v.x), std::abs(v.y), std::abs(v.z)}); }

}  // namespace

bool FramedSum::Extent::within_twice(const Extent& other) const {
  return distance <= 2 * other.distance && speed <= 2 * other.speed &&
         2 * lightest >= other.lightest && heaviest <= 2 * other.heaviest;
}

void FramedSum::begin(std::span<const std::uint32_t> changed, double softening_squared,
                      std::span<const cluster::Target> targets) {
  targets_ = targets;
  softening_squared_ = softening_squared;
  pending_ = false;
  if (table_.slots() == 0) {
    cluster::Force nothing{};
    nothing.neighbor = cluster::nobody;
    forces_.assign(targets.size(), nothing);
    return;
  }

  changes_since_ += changed.size();
  staged_sources_.clear();
  if (frame_is_stale(changed.size())) {
    choose_frame();
  } else {
    for (const std::uint32_t slot : changed) stage_source(slot);
    stage_targets();
    if (!staged_extent().within_twice(*framed_extent_)) choose_frame();
  }
  start();
}

std::span<const cluster::Force> FramedSum::finish() {
  if (!pending_) return forces_;
  collect();
  // A pair can be too close for the range of single precision, which no bound foretells.
  if (precision_ == Precision::mixed &&
      !std::ranges::all_of(forces_, [](const cluster::Force& each) { return is_finite(each); })) {
    precision_ = Precision::full;
    stage_all();
    start();
    collect();
  }
  return forces_;
}

bool FramedSum::frame_is_stale(std::size_t changed) const {
  const std::size_t slots = table_.slots();
  return !framed_extent_ || 2 * changed > slots || 2 * slots < framed_slots_ ||
         changes_since_ > changes_for_each_source * slots;
}

void FramedSum::choose_frame() {
  epoch_ = table_.time();
  Bodies stars;
  for (std::size_t slot = 0; slot < table_.slots(); ++slot) {
    const Particle star = table_.source(slot).at(epoch_);
    stars.masses.push_back(star.mass);
    stars.positions.push_back(star.orbit.position);
    stars.velocities.push_back(star.orbit.velocity);
  }
  double reach = std::sqrt(softening_squared_);
  for (const cluster::Target& target : targets_) {
    reach = std::max(reach, largest_part(target.position - stars.positions.front()));
  }
  frame_ = cluster::choose_frame(stars, reach);
  per_ = {1 / frame_.length,         1 / frame_.time,   1 / frame_.speed(),
          1 / frame_.acceleration(), 1 / frame_.jerk(), 1 / frame_.mass()};

  stage_all();
  framed_extent_ = staged_extent();
  framed_slots_ = table_.slots();
  changes_since_ = 0;
  const bool fits = cluster::fits_single_precision(stars, frame_) &&
                    framed_extent_->distance <= single_precision_reach;
  precision_ = fits ? Precision::mixed : Precision::full;
}

void FramedSum::stage_all() {
  staged_sources_.clear();
  for (std::size_t slot = 0; slot < table_.slots(); ++slot) stage_source(slot);
  stage_targets();
}

void FramedSum::stage_source(std::size_t slot) {
  const auto [orbit, time, mass, id] = table_.source(slot);
  staged_sources_.push_back(
      {.orbit = {framed_position(orbit.position, time), framed_velocity(orbit.velocity),
                 per_.acceleration * orbit.acceleration, per_.jerk * orbit.jerk},
       .time = per_.time * time,
       .mass = per_.mass * mass,
       .radius = 0,
       .label = id,
       .slot = static_cast<std::uint32_t>(slot)});
}

void FramedSum::stage_targets() {
  staged_targets_.assign(targets_.begin(), targets_.end());
  for (cluster::Target& target : staged_targets_) {
    target.position = framed_position(target.position, table_.time());
    target.velocity = framed_velocity(target.velocity);
  }
}

FramedSum::Extent FramedSum::staged_extent() const {
  Extent extent{.distance = std::sqrt(softening_squared_) / frame_.length};
  const auto include = [&extent](const auto& point) {
    extent.distance = std::max(extent.distance, largest_part(point.position));
    extent.speed = std::max(extent.speed, largest_part(point.velocity));
  };
  for (const cluster::Target& target : staged_targets_) include(target);
  for (const cluster::Source& source : staged_sources_) {
    include(predicted(source.orbit, per_.time * table_.time() - source.time));
    extent.lightest = std::min(extent.lightest, source.mass);
    extent.heaviest = std::max(extent.heaviest, source.mass);
  }
  return extent;
}

Vec3d FramedSum::framed_position(Vec3d position, double time) const {
  return per_.length * (position - frame_.origin - (time - epoch_) * frame_.drift);
}

Vec3d FramedSum::framed_velocity(Vec3d velocity) const {
  return per_.speed * (velocity - frame_.drift);
}

void FramedSum::start() {
  sum().store(staged_sources_);
  sum().begin(table_.slots(), table_.time() / frame_.time,
              softening_squared_ / (frame_.length * frame_.length), staged_targets_);
  pending_ = true;
}

void FramedSum::collect() {
  const std::span<const cluster::Force> framed = sum().finish();
  forces_.assign(framed.begin(), framed.end());
  const cluster::Frame units = frame_;  // A copy, so that its quotients leave the loop.
  for (cluster::Force& force : forces_) {
    force.acceleration = units.acceleration() * force.acceleration;
    force.jerk = units.jerk() * force.jerk;
    force.potential *= units.potential();
  }
  pending_ = false;
}

cluster::ForceSum& FramedSum::sum() {
  std::unique_ptr<cluster::ForceSum>& sum = precision_ == Precision::mixed ? mixed_sum_ : full_sum_;
  if (!sum) sum = cluster::make_force_sum(device_, precision_);
  return *sum;
}

}  // namespace warpstep::grape6
