#include "grape6/board.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include "warpstep/error.hpp"

namespace warpstep::grape6 {
namespace {

bool is_usable(const Pipe& pipe) { return is_finite(pipe.position) && is_finite(pipe.velocity); }

/// What is wrong with a particle, or null. Nothing else of a massless one is ever read.
const char* flaw_in(const Particle& particle) {
  if (particle.mass == 0) return nullptr;
  if (!std::isfinite(particle.mass)) return "its mass is not finite";
  if (particle.mass < 0) return "its mass is negative";
  if (!std::isfinite(particle.time)) return "its time is not finite";
  if (!is_finite(particle.orbit.position)) return "its position is not finite";
  if (!is_finite(particle.orbit.velocity)) return "its velocity is not finite";
  if (!is_finite(particle.orbit.acceleration)) return "its acceleration is not finite";
  if (!is_finite(particle.orbit.jerk)) return "its jerk is not finite";
  return nullptr;
}

}  // namespace

cluster::Force no_force() {
  constexpr double nan = std::numeric_limits<double>::quiet_NaN();
  constexpr Vec3d nowhere{nan, nan, nan};
  return {.acceleration = nowhere,
          .jerk = nowhere,
          .potential = nan,
          .moment = nowhere,
          .neighbor = cluster::nobody};
}

void Board::open(const Device& device, double test_particle_mass) {
  shut();
  table_.set_test_particle_mass(test_particle_mass);
  sum_.emplace(device, table_);
}

void Board::shut() {
  has_sum_ = false;
  sum_.reset();
}

void Board::write(int address, const Particle& particle) {
  if (address < 0) {
    throw InputError(fmt::format("address {} is negative. Addresses count from 0.", address));
  }
  try {
    if (const char* flaw = flaw_in(particle)) {
      throw InputError(
          fmt::format("the particle with id {} is refused, because {}. Sums over address {} give "
                      "NaN until it is written again.",
                      particle.id, flaw, address));
    }
    table_.write(static_cast<std::size_t>(address), particle);
  } catch (...) {
    refused_addresses_.insert(address);
    throw;
  }
  refused_addresses_.erase(address);
}

void Board::begin(int addresses, double softening_squared, int pipes,
                  const std::function<Pipe(int)>& read_pipe) {
  has_sum_ = false;
  if (!sum_)
    throw InputError("no device is open: g6_open_ was not called, or it or the device failed.");
  if (addresses < 0) throw InputError(fmt::format("nj = {} is negative.", addresses));
  if (pipes < 0) throw InputError(fmt::format("ni = {} is negative.", pipes));
  if (!std::isfinite(softening_squared) || softening_squared < 0) {
    throw InputError(fmt::format("eps2 = {} should be finite, and 0 or more.", softening_squared));
  }
  if (fresh_time_ && !std::isfinite(*fresh_time_)) {
    throw InputError(fmt::format("the time given to g6_set_ti_ is {}.", *fresh_time_));
  }
  if (!refused_addresses_.empty() && *refused_addresses_.begin() < addresses) {
    throw InputError(fmt::format("the last write to address {} was refused. Write it again.",
                                 *refused_addresses_.begin()));
  }

  pipes_.clear();
  places_.clear();
  targets_.clear();
  for (int number = 0; number < pipes; ++number) {
    const Pipe& pipe = pipes_.emplace_back(read_pipe(number));
    if (is_usable(pipe)) targets_.push_back({pipe.position, pipe.velocity, pipe.id});
  }
  try {
    const std::optional<double> time = std::exchange(fresh_time_, std::nullopt);
    sum_->begin(table_.update(static_cast<std::size_t>(addresses), time), softening_squared,
                targets_);
  } catch (...) {
    shut();  // The device may have missed writes.
    throw;
  }
  has_sum_ = true;
}

std::span<const cluster::Force> Board::finish(int pipes) {
  require_sum();
  if (pipes < 0 || pipes > std::ssize(pipes_)) {
    throw InputError(
        fmt::format("ni = {}, but the last g6calc_firsthalf_ had {}.", pipes, pipes_.size()));
  }
  std::span<const cluster::Force> summed;
  try {
    summed = sum_->finish();
  } catch (...) {
    shut();
    throw;
  }

  forces_.clear();
  auto next = summed.begin();
  for (const Pipe& pipe : std::span(pipes_).first(static_cast<std::size_t>(pipes))) {
    cluster::Force& force = forces_.emplace_back(is_usable(pipe) ? *next++ : no_force());
    if (force.neighbor != cluster::nobody) force.neighbor = table_.id(force.neighbor);
  }
  return forces_;
}

void Board::prepare_neighbors() {
  require_sum();
  for (std::size_t slot = places_.size(); slot < table_.slots(); ++slot) {
    const Particle source = table_.source(slot).at(table_.time());
    places_.push_back({source.orbit.position, source.id});
  }
}

std::vector<std::int32_t> Board::neighbors(int pipe) {
  prepare_neighbors();
  if (pipe < 0 || pipe >= std::ssize(pipes_)) {
    throw InputError(fmt::format("there is no pipe {}: the last sum had {}, counted from 0.", pipe,
                                 pipes_.size()));
  }
  const Pipe& center = pipes_[static_cast<std::size_t>(pipe)];
  std::vector<std::int32_t> ids;
  for (const auto& [position, id] : places_) {
    const Vec3d apart = position - center.position;
    if (id != center.id && dot(apart, apart) <= center.neighbor_radius_squared) ids.push_back(id);
  }
  std::ranges::sort(ids);
  return ids;
}

void Board::require_sum() const {
  if (!has_sum_) throw InputError("there is no sum: g6calc_firsthalf_ failed, or was not called.");
}

}  // namespace warpstep::grape6
