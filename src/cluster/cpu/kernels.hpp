#pragma once

#include <array>
#include <cstddef>
#include <span>
#include <string>

#include "cluster/terms.hpp"
#include "core/fixed_point.hpp"

namespace warpstep::cluster::cpu {

/// Sources are stored in groups that fill the widest vector, so that a loop reads one stream.
inline constexpr std::size_t group_size = 16;
/// A leaf is so many groups. It fits the first cache, and is summed lane by lane in `Real`.
inline constexpr std::size_t leaf_groups = 32;

template <class T>
using Column = std::array<T, group_size>;

struct alignas(64) OrbitGroup {
  Vec3<Column<double>> position, velocity, acceleration, jerk;
  Column<double> time;
};

/// Sources at the time of a sum.
template <class Real>
struct alignas(64) PointGroup {
  Vec3<Column<Real>> position, velocity;
  Column<Real> mass;
  Column<Fixed<Real>> label;
  Column<Real> radius;
  Vec3<Column<float>> remainder;
};

/// A sum over whole leaves, which are joined in order.
struct Total {
  std::array<double, term_count<Watch::swept>> terms{};
  Candidate<double> neighbor{};

  void add(const Total& later) {
    for (std::size_t term = 0; term < terms.size(); ++term) terms[term] += later.terms[term];
    neighbor.consider(later.neighbor);
  }
};

/// The vector loops of one target.
template <class Real>
struct Kernels {
  using AddLeaf = void (*)(std::span<const PointGroup<Real>> leaf, std::size_t first_slot,
                           Real softening_squared, std::span<const Probe<Real>> probes,
                           Total* totals);

  void (*predict)(std::span<const OrbitGroup> orbits, double time, PointGroup<Real>* points);
  /// One for each `Watch`.
  std::array<AddLeaf, 3> add_leaf;
};

/// `target` is one of `vector_targets()`.
template <class Real>
Kernels<Real> kernels_for(const std::string& target);

}  // namespace warpstep::cluster::cpu
