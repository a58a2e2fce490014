#pragma once

#include <cstdint>

#include "md/cuda/cell_layout.hpp"
#include "md/cuda/cells.cuh"
#include "md/cuda/list_builder.cuh"

/// A rebuild from end to end. The whole grid calls these together, and `clock` is the block's own
/// copy in shared memory.
namespace warpstep::md::cuda {

/// Image counts are brought up to date only here, which keeps them out of every step's traffic. No
/// particle is ever half a frame from its anchor.
template <class Real>
__device__ void count_images(Identity& identity, const Point<Real>& anchor,
                             const Point<Real>& point) {
  for (int axis = 0; axis < 3; ++axis) {
    const int crossed = faces_crossed(anchor.at[axis], point.at[axis]);
    if (crossed != 0) identity.image[axis] += crossed;
  }
}

/// With `sorts`, the anchors are left to `move_into_cells`.
template <class Real>
__device__ void drop_anchors(const NeighborList& list, const Particles<Real>& particles,
                             const Clock<Real>& clock, bool sorts) {
  for_each_index(particles.count, [&](std::uint32_t particle) {
    const Point<Real> point = particles.points[clock.side][particle];
    const Point<Real> anchor = particles.anchors[particle];
    Identity& identity = particles.identities[clock.identity_side][particle];
    if (sorts) {
      const int tier = list.tier_of != nullptr ? list.tier_of[identity.id] : 0;
      count_in_cell(list.table, particle,
                    list.by_type ? point.type : cell_of(list.tiers[tier].grid, point.at));
    } else {
      particles.anchors[particle] = point;
    }
    count_images(identity, anchor, point);
  });
}

__device__ inline std::int64_t nanoseconds() {
  std::int64_t now = 0;
  asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(now));
  return now;
}

/// Out of line, so that it takes none of the step's registers.
template <class Real>
__device__ __noinline__ void sort_and_build(const Job<Real>& job, Clock<Real>& clock, bool sorts) {
  // The kernel's arguments would here be read through a cache that each barrier empties.
  __shared__ NeighborList list;
  __shared__ Particles<Real> particles;
  __shared__ Candidates<Real> candidates;
  copy_in_block(job.list, list);
  copy_in_block(job.particles, particles);
  __syncthreads();
  if (leads_block()) {
    if (list.deforms) fit_to_frame(list, clock.now.frame, fixed_bits<Real>);
    clock.list.skin = list.skin;
    clock.list.metric = list.metric;
    const int identity_side = clock.identity_side ^ sorts;
    candidates = {particles.points[clock.side ^ sorts], particles.identities[identity_side],
                  list.sized ? particles.diameters[identity_side] : nullptr};
  }
  __syncthreads();

  drop_anchors(list, particles, clock, sorts);
  if (sorts) {
    system_barrier();
    scan_cells(list.table);
    system_barrier();
    move_into_cells(list, particles, clock.side, clock.identity_side);
    system_barrier();
  }
  if (list.method != ListMethod::none) build_list(list, candidates);
}

/// `build()` drops the anchors and writes the list, and `sorts()` says whether it has sorted the
/// particles. Called just after a barrier of the block, and ends with one.
template <class Real, class Sorts, class Build>
__device__ void rebuild_by(const NeighborList& list, Clock<Real>& clock, Sorts sorts, Build build) {
  if (fresh_thread_index() == 0) clock.ledger.rebuild_nanoseconds -= nanoseconds();
  build();
  system_barrier();

  if (fresh_thread_index() == 0) {
    std::uint32_t overflow = 0;
    for (int tier = 0; tier < max_tiers; ++tier) overflow |= list.longest[tier];
    if (sorts()) clock.side ^= 1, clock.identity_side ^= 1;
    if (clock.list.key == list.key) {
      clock.ledger.cycles += 1;
      clock.ledger.cycle_steps += clock.now.step - clock.list.step;
    }
    clock.stale = false;
    clock.list.key = list.key;
    clock.list.step = clock.now.step;
    clock.list.wanted_skin = list.wanted_skin;
    clock.list.frame = clock.now.frame;
    if (overflow != 0) clock.halt = Halt::list_overflow;
    clock.ledger.rebuilds += 1;
    clock.ledger.rebuild_nanoseconds += nanoseconds();
  }
  __syncthreads();
}

template <class Real>
__device__ void rebuild(const Job<Real>& job, Clock<Real>& clock) {
  const NeighborList& list = job.list;
  // Testing all pairs needs no cells, but needs the tiers apart, and gathers slow down once
  // neighbours scatter in memory.
  const auto sorts = [&] {
    constexpr int rebuilds_between_sorts = 32;
    return list.method == ListMethod::binned ||
           (list.method == ListMethod::all_pairs &&
            (clock.list.key != list.key || clock.ledger.rebuilds % rebuilds_between_sorts == 0));
  };
  rebuild_by(list, clock, sorts, [&] {
    if (takes_all_in_range(list) && !list.deforms && !sorts()) {
      drop_anchors(list, job.particles, clock, false);
      list_all_pairs(list, job.particles.points[clock.side]);
    } else {
      sort_and_build(job, clock, sorts());
    }
  });
}

}  // namespace warpstep::md::cuda
