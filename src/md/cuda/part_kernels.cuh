#pragma once

#include <cstdint>

#include "md/cuda/batch.cuh"
#include "md/cuda/look.cuh"
#include "md/cuda/staged.cuh"

/// A rank's step, cut where the host must talk to other ranks. Ghosts are sorted in among the owned
/// particles and listed like them, but their seats stay empty.
namespace warpstep::md::cuda {

enum class Duty : std::uint8_t {
  inner,   ///< It meets no ghost.
  border,  ///< It may.
  ghost,
};

/// As `EverySeat`, for the particles that a rank owns.
struct OwnSeats {
  const Duty* duties;  ///< In the particles' order.

  __device__ Seat unless_ghost(Seat seat) const {
    seat.taken &= duties[seat.particle] != Duty::ghost;
    return seat;
  }

  template <bool tiered = true, class Visit>
  __device__ void for_forces(const NeighborList& list, Visit visit) const {
    for_each_seat<Seating::forces, false>(list,
                                          [&](const Seat& seat) { visit(unless_ghost(seat)); });
  }
  template <class Visit>
  __device__ void for_moves(const NeighborList& list, Visit visit) const {
    for_each_own(list, [&](const Seat& seat) { visit(unless_ghost(seat)); });
  }

  /// Of a pair across a cut, the owner of the smaller id has the tally.
  __device__ bool tallies(const Identity* identities, std::uint32_t own,
                          std::uint32_t other) const {
    return duties[other] == Duty::ghost ? identities[own].id < identities[other].id : own < other;
  }
};

/// The seats of some tiles: those that need ghosts, or the rest.
struct Pass {
  OwnSeats own;
  const std::uint32_t* tiles;
  std::uint32_t count;

  template <bool tiered = true, class Visit>
  __device__ void for_forces(const NeighborList& list, Visit visit) const {
    const Tier& tier = list.tiers[0];
    const auto [first, end] = tiles_of_block(count, 0);
#pragma unroll 1
    for (std::uint32_t turn = first + warp_in_block(); turn < end; turn += warps_in_block()) {
      visit(own.unless_ghost(seat_in(0, 0, tier.count, tiles[turn], tier.lane_bits)));
    }
  }
};

template <class Real, Loop loop>
__global__ void __launch_bounds__(max_block_size<Real>)
    fused_pass(const __grid_constant__ Job<Real> job, Pass pass) {
  fused_step<loop>(job, job.system->context, pass);
}

/// Leaves its loads for `move_part`.
template <class Real>
__global__ void __launch_bounds__(max_block_size<Real>)
    staged_pass(const __grid_constant__ Job<Real> job, Pass pass) {
  share_pieces(job.pairs);
  Context<Real>& context = load_shared(job.system->context);
  if (!job.integrator.plain) announce(job, context);
  leave_any_loads(job, context, pass);
}

template <class Real>
__global__ void __launch_bounds__(max_block_size<Real>)
    move_part(const __grid_constant__ Job<Real> job, OwnSeats own) {
  StepSums::clear();
  Context<Real>& context = load_shared(job.system->context);
  if (!job.integrator.plain) announce(job, context);
  __syncthreads();
  move_by_loads(job, context, own);
}

/// One block. `report` is that of all ranks, or null if there has been no step.
template <class Real>
__global__ void settle(const __grid_constant__ Job<Real> job, const Report* report,
                       Clock<Real>* receipt) {
  Context<Real>& context = load_shared(job.system->context);
  Clock<Real>& clock = context.clock;
  if (report != nullptr) copy_in_block(*report, open_report(job, clock));
  change_clock([&] {
    last_step_of_batch() = clock.now.step + 1;
    clock.set_kick(job.integrator);
    if (!job.integrator.plain)
      job.integrator.set_step_rule(context.rule, clock.now, clock.force_exponent);
  });
  if (report != nullptr) arrive(job, context);
  store_context(job, context, receipt);
}

template <class Real>
__global__ void __launch_bounds__(look_block_size)
    look_at_part(const __grid_constant__ Job<Real> job, const __grid_constant__ Look<Real> look,
                 OwnSeats own) {
  look_from_start(job, look, own);
}

/// Cooperative. Leaves the readings of the samples that the rank owns, one in each `stride` names.
template <class Real>
__global__ void gauge_part(const __grid_constant__ Job<Real> job, OwnSeats own,
                           std::uint32_t stride) {
  System<Real>& system = *job.system;
  const Context<Real>& context = system.context;
  const Identity* identities = job.particles.identities[context.clock.identity_side];
  for_each_index(gauge::samples, [&](std::uint32_t sample) {
    system.readings[sample] = gauge::no_reading;
    system.sample_places[sample] = no_particle;
  });
  system_barrier();
  for_each_index(job.particles.count, [&](std::uint32_t particle) {
    const std::uint32_t name = job.wiring.name_of(identities[particle].id);
    if (name % stride != 0 || own.duties[particle] == Duty::ghost) return;
    take_sample(job, context.clock, name / stride, particle);
  });
  system_barrier();
  for_each_index(job.particles.count, [&](std::uint32_t particle) {
    for (std::uint32_t sample = 0; sample < gauge::samples; ++sample) {
      if (system.sample_places[sample] != no_particle) read_pair(job, context, sample, particle);
    }
  });
}

}  // namespace warpstep::md::cuda
