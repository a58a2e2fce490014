#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <span>
#include <string>
#include <vector>

#include "cluster/cpu/kernels.hpp"
#include "cluster/force_sum.hpp"

namespace warpstep::cluster::cpu {

/// Stands in for a `Team` where one thread does it all.
struct Solo {
  [[nodiscard]] static std::size_t size() { return 1; }

  template <class Work>
  void for_each(std::size_t count, Work work) const {
    for (std::size_t number = 0; number < count; ++number) work(number);
  }

  template <class Work>
  void once(Work work) const {
    work();
  }
};

inline constexpr std::size_t leaf_size = leaf_groups * group_size;

constexpr std::size_t leaves_in(std::size_t slots) { return (slots + leaf_size - 1) / leaf_size; }

struct SumRequest {
  std::size_t targets;
  double time;
  double softening_squared;
  Watch watch;
  bool predicts = true;  ///< False if no source has moved since the last sum.
};

/// Sources, and the two ways to share out a sum over them. Both join the same leaves in the same
/// order.
template <class Real>
class SourceTable {
 public:
  explicit SourceTable(const std::string& target) : kernels_(kernels_for<Real>(target)) {}

  /// New slots are empty.
  void resize(std::size_t slots) {
    const std::size_t kept = std::min(slots, slots_);
    const std::size_t groups = (slots + group_size - 1) / group_size;
    orbits_.resize(groups);
    points_.resize(groups);
    slots_ = slots;
    leaf_totals_.resize(leaves() * few_targets);
    for (std::size_t slot = kept; slot < groups * group_size; ++slot) store(slot, {});
  }

  void store(std::size_t slot, const Source& source) {
    PointGroup<Real>& points = points_[slot / group_size];
    points.mass[slot % group_size] = static_cast<Real>(source.mass);
    points.radius[slot % group_size] = static_cast<Real>(source.radius);
    points.label[slot % group_size] = source.label;
    move(slot, source.mass > 0 ? source.orbit : Orbit{{nowhere<Real>, 0, 0}, {}, {}, {}},
         source.time);
  }

  void move(std::size_t slot, const Orbit& orbit, double time) {
    OrbitGroup& group = orbits_[slot / group_size];
    const std::size_t lane = slot % group_size;
    const auto put = [&](Vec3<Column<double>>& columns, Vec3d value) {
      columns.x[lane] = value.x;
      columns.y[lane] = value.y;
      columns.z[lane] = value.z;
    };
    put(group.position, orbit.position);
    put(group.velocity, orbit.velocity);
    put(group.acceleration, orbit.acceleration);
    put(group.jerk, orbit.jerk);
    group.time[lane] = time;
  }

  /// Every thread of the crew calls this. `probe_of(k)` describes target k, and `take(k, force)` is
  /// called once for it.
  template <class Crew, class ProbeOf, class Take>
  void sum(Crew& crew, const SumRequest& request, ProbeOf probe_of, Take take) {
    if (request.targets <= few_targets && leaves() >= crew.size()) {
      share_sources(crew, request, probe_of, take);
    } else {
      share_targets(crew, request, probe_of, take);
    }
  }

  /// Leaves the joining to the caller: `take(k, leaf, total)` is given each leaf's own sum.
  template <class Crew, class Take>
  void sum_each_leaf(Crew& crew, const SumRequest& request, std::span<const Probe<Real>> probes,
                     Take take) {
    if (request.predicts)
      crew.for_each(leaves(), [&](std::size_t leaf) { predict(leaf, request.time); });
    const std::size_t batches = (probes.size() + few_targets - 1) / few_targets;
    crew.for_each(leaves() * batches, [&](std::size_t task) {
      const std::size_t leaf = task / batches;
      const std::size_t first = task % batches * few_targets;
      const std::size_t count = std::min(few_targets, probes.size() - first);
      std::array<Total, few_targets> totals;
      add_leaf(leaf, request, probes.subspan(first, count), totals.data());
      for (std::size_t k = 0; k < count; ++k) take(first + k, leaf, totals[k]);
    });
  }

  [[nodiscard]] std::size_t size() const { return slots_; }
  [[nodiscard]] std::size_t leaves() const { return leaves_in(slots_); }
  [[nodiscard]] std::size_t bytes() const {
    return orbits_.size() * (sizeof(OrbitGroup) + sizeof(PointGroup<Real>)) +
           leaf_totals_.size() * sizeof(Total);
  }

 private:
  /// So many are summed over a leaf while it is in the cache.
  static constexpr std::size_t few_targets = 32;

  /// Each thread keeps to its own leaves, which so never leave its cache.
  template <class Crew, class ProbeOf, class Take>
  void share_sources(Crew& crew, const SumRequest& request, ProbeOf probe_of, Take take) {
    std::array<Probe<Real>, few_targets> probes;
    for (std::size_t target = 0; target < request.targets; ++target)
      probes[target] = probe_of(target);
    crew.for_each(leaves(), [&](std::size_t leaf) {
      if (request.predicts) predict(leaf, request.time);
      Total* totals = &leaf_totals_[leaf * few_targets];
      std::fill_n(totals, request.targets, Total{});
      add_leaf(leaf, request, {probes.data(), request.targets}, totals);
    });
    crew.for_each(request.targets, [&](std::size_t target) {
      Total total;
      for (std::size_t leaf = 0; leaf < leaves(); ++leaf)
        total.add(leaf_totals_[leaf * few_targets + target]);
      take(target, to_force(total.terms, total.neighbor.slot));
    });
  }

  template <class Crew, class ProbeOf, class Take>
  void share_targets(Crew& crew, const SumRequest& request, ProbeOf probe_of, Take take) {
    if (request.predicts)
      crew.for_each(leaves(), [&](std::size_t leaf) { predict(leaf, request.time); });
    crew.for_each(crew.size(), [&](std::size_t share) {
      const std::size_t end = request.targets * (share + 1) / crew.size();
      for (std::size_t first = request.targets * share / crew.size(); first < end;
           first += few_targets) {
        const std::size_t count = std::min(few_targets, end - first);
        std::array<Probe<Real>, few_targets> probes;
        std::array<Total, few_targets> totals;
        for (std::size_t k = 0; k < count; ++k) probes[k] = probe_of(first + k);
        for (std::size_t leaf = 0; leaf < leaves(); ++leaf) {
          add_leaf(leaf, request, {probes.data(), count}, totals.data());
        }
        for (std::size_t k = 0; k < count; ++k) {
          take(first + k, to_force(totals[k].terms, totals[k].neighbor.slot));
        }
      }
    });
  }

  [[nodiscard]] std::size_t groups_in(std::size_t leaf) const {
    return std::min(leaf_groups, points_.size() - leaf * leaf_groups);
  }

  void predict(std::size_t leaf, double time) {
    const std::size_t first = leaf * leaf_groups;
    kernels_.predict({&orbits_[first], groups_in(leaf)}, time, &points_[first]);
  }

  void add_leaf(std::size_t leaf, const SumRequest& request, std::span<const Probe<Real>> probes,
                Total* totals) const {
    const std::size_t first = leaf * leaf_groups;
    kernels_.add_leaf[static_cast<std::size_t>(request.watch)](
        {&points_[first], groups_in(leaf)}, first * group_size,
        static_cast<Real>(request.softening_squared), probes, totals);
  }

  Kernels<Real> kernels_;
  std::size_t slots_ = 0;
  std::vector<OrbitGroup> orbits_;
  std::vector<PointGroup<Real>> points_;
  std::vector<Total> leaf_totals_;
};

}  // namespace warpstep::cluster::cpu
