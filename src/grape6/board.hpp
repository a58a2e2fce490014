#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <set>
#include <span>
#include <vector>

#include "grape6/framed_sum.hpp"
#include "grape6/source_table.hpp"

namespace warpstep::grape6 {

/// An i-particle, in the caller's units.
struct Pipe {
  Vec3d position, velocity;
  std::int32_t id;
  double neighbor_radius_squared;
};

/// What a GRAPE-6 does between an open and a close. A call that throws leaves it usable, and never
/// lets a later sum pass for right when it is not.
class Board {
 public:
  Board() = default;
  Board(const Board&) = delete;
  Board& operator=(const Board&) = delete;

  /// Keeps the particles, and drops the last sum.
  void open(const Device& device, double test_particle_mass);
  /// Frees the device, so that every sum fails until the next `open`.
  void shut();

  void set_time(double time) { fresh_time_ = time; }
  /// If the particle is refused, so is every sum over its address until that is written again.
  void write(int address, const Particle& particle);

  void begin(int addresses, double softening_squared, int pipes,
             const std::function<Pipe(int)>& read_pipe);
  /// The forces on the first `pipes` pipes of the last sum, with each neighbour as an id or -1. A
  /// pipe whose position or velocity is not finite gets NaN.
  std::span<const cluster::Force> finish(int pipes);

  /// Predicts the sources of the last sum on the host, unless that was done.
  void prepare_neighbors();
  /// The ids within a pipe's radius in the last sum, in ascending order.
  std::vector<std::int32_t> neighbors(int pipe);

 private:
  struct Place {
    Vec3d position;
    std::int32_t id;
  };

  void require_sum() const;

  SourceTable table_;
  std::optional<FramedSum> sum_;
  std::optional<double> fresh_time_;
  std::set<int> refused_addresses_;

  bool has_sum_ = false;
  std::vector<Pipe> pipes_;
  std::vector<cluster::Target> targets_;
  std::vector<cluster::Force> forces_;
  std::vector<Place> places_;  ///< Empty until a list is asked for.
};

/// NaN throughout, and no neighbour.
cluster::Force no_force();

}  // namespace warpstep::grape6
