#pragma once

#include <cstdint>

#include "md/cuda/batch.cuh"
#include "md/cuda/kernels.hpp"
#include "md/cuda/look.cuh"
#include "md/cuda/staged.cuh"
#include "md/cuda/update.cuh"

/// Two ways to join the same phases into steps: one kernel, with grid barriers between them, or a
/// graph of launches.
namespace warpstep::md::cuda {

/// Each kernel has its own copy of the rebuild, so the rarer loops share one.
template <class Real, Loop... loops>
__global__ void __launch_bounds__(max_block_size<Real>)
    run_fused(const __grid_constant__ Job<Real> job, std::int64_t steps, Clock<Real>* receipt) {
  share_pieces(job.pairs);
  Context<Real>& context = load_shared(job.system->context);
  run_steps(
      job, context, steps, receipt, [] {},
      [&] {
        with_loop<loops...>(job.pairs.loop,
                            [&](auto known) { fused_step<decltype(known)::value>(job, context); });
        system_barrier();
        arrive_plainly(job, context.clock);
      });
}

template <class Real>
__global__ void __launch_bounds__(max_block_size<Real>)
    run_staged(const __grid_constant__ Job<Real> job, std::int64_t steps, Clock<Real>* receipt) {
  share_pieces(job.pairs);
  StepSums::clear();
  Context<Real>& context = load_shared(job.system->context);
  run_steps(
      job, context, steps, receipt, [] {},
      [&] {
        staged_step(job, context, [&] { leave_any_loads(job, context); });
        system_barrier();
        arrive(job, context);
      });
}

template <class Real, Loop loop>
__global__ void __launch_bounds__(max_block_size<Real>)
    one_fused_step(const __grid_constant__ Job<Real> job) {
  const Context<Real>& context = job.system->context;
  if (context.clock.runs()) fused_step<loop>(job, context);
}

template <class Real>
__global__ void __launch_bounds__(max_block_size<Real>)
    turn(const __grid_constant__ Job<Real> job, bool after_step, Clock<Real>* receipt) {
  Context<Real>& context = load_shared(job.system->context);
  const bool stepped = after_step && context.clock.runs();
  __syncthreads();
  if (stepped) {
    arrive_plainly(job, context.clock);
  } else {
    change_clock([&] { context.clock.set_kick(job.integrator); });
  }
  prepare(job, context);
  store_context(job, context, receipt);
}

template <class Real>
__global__ void __launch_bounds__(look_block_size)
    run_look(const __grid_constant__ Job<Real> job, const __grid_constant__ Look<Real> look) {
  look_from_start(job, look, EverySeat{});
}

template <class Real, Loop loop>
Kernels fused_kernels() {
  return {.run_steps = address_of(run_fused<Real, loop>),
          .step = address_of(one_fused_step<Real, loop>),
          .turn = address_of(turn<Real>),
          .look = address_of(run_look<Real>)};
}

template <class Real>
Kernels kernels_for(const Job<Real>& job) {
  const Loop loop = job.pairs.loop;
  const bool fuses = job.integrator.plain && loop < Loop::layer;
  if (fuses && loop == Loop::single) return fused_kernels<Real, Loop::single>();
  if (fuses && loop == Loop::mixture) return fused_kernels<Real, Loop::mixture>();
  return {.run_steps = address_of(
              fuses ? run_fused<Real, Loop::lennard_jones, Loop::single_spline, Loop::spline>
                    : run_staged<Real>),
          .look = address_of(run_look<Real>)};
}

}  // namespace warpstep::md::cuda
