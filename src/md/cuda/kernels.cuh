#pragma once

#include <cstdint>

#include "md/cuda/kernels.hpp"
#include "md/cuda/tally.cuh"
#include "md/cuda/update.cuh"
#include "md/cuda/upkeep.cuh"

/// Two ways to join the same phases into steps: `run_steps` alone, with grid barriers between them,
/// or a graph in which `run_pass` and `turn` alternate.
namespace warpstep::md::cuda {

template <class Real>
__device__ Context<Real>& load_context(const Job<Real>& job) {
  __shared__ Context<Real> context;
  change_clock([&] { context = system_of(job).context; });
  return context;
}

/// The receipt, if there is one, is the host's copy.
template <class Real>
__device__ void store_clock(const Job<Real>& job, const Clock<Real>& clock, Clock<Real>* receipt) {
  grid_barrier();  // A late block must not load the new clock.
  if (!leads_grid()) return;
  system_of(job).context.clock = clock;
  if (receipt != nullptr) *receipt = clock;
}

template <class Real, PairForm form>
__global__ void __launch_bounds__(max_block_size<Real>)
    run_steps(const __grid_constant__ Job<Real> job, std::int64_t steps, Clock<Real>* receipt) {
  Context<Real>& context = load_context(job);
  for (std::int64_t done = 0;; ++done) {
    prepare<may_be_tilted<form>>(job, context);
    if (done == steps || context.clock.halt != Halt::running) break;
    if (job.list.half) {
      scatter_forces<form>(job, context);
      grid_barrier();
    }
    update<form>(job, context, Pass::step);
    grid_barrier();
    arrive(job, context.clock);
  }
  store_clock(job, context.clock, receipt);
}

template <class Real, bool tilted>
__global__ void __launch_bounds__(max_block_size<Real>)
    turn(const __grid_constant__ Job<Real> job, bool after_step, Clock<Real>* receipt) {
  Context<Real>& context = load_context(job);
  const bool stepped = after_step && context.clock.halt == Halt::running;
  __syncthreads();
  if (stepped) arrive(job, context.clock);
  prepare<tilted>(job, context);
  store_clock(job, context.clock, receipt);
}

template <class Real, PairForm form>
__global__ void __launch_bounds__(max_block_size<Real>)
    run_pass(const __grid_constant__ Job<Real> job, Pass pass) {
  const Context<Real>& context = system_of(job).context;
  if (context.clock.halt != Halt::running) return;
  if (pass == Pass::scatter) {
    scatter_forces<form>(job, context);
  } else {
    update<form>(job, context, pass);
  }
}

template <class Real>
__global__ void __launch_bounds__(tally_block_size)
    measure(const __grid_constant__ Job<Real> job, const __grid_constant__ Tally tally,
            int velocity_side) {
  const Clock<Real>& clock = system_of(job).context.clock;
  tally_pairs(job, clock, tally);
  tally_kinetic(job, clock, tally, velocity_side);
}

template <class Real, PairForm form>
Kernels kernels_of() {
  return {reinterpret_cast<const void*>(run_steps<Real, form>),
          reinterpret_cast<const void*>(turn<Real, may_be_tilted<form>>),
          reinterpret_cast<const void*>(run_pass<Real, form>),
          reinterpret_cast<const void*>(measure<Real>)};
}

template <class Real>
Kernels kernels_for(PairForm form) {
  if (form == PairForm::single) return kernels_of<Real, PairForm::single>();
  if (form == PairForm::mixture) return kernels_of<Real, PairForm::mixture>();
  return kernels_of<Real, PairForm::general>();
}

}  // namespace warpstep::md::cuda
