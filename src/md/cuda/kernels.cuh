#pragma once

#include <cstdint>

#include "md/cuda/kernels.hpp"
#include "md/cuda/look.cuh"
#include "md/cuda/staged.cuh"
#include "md/cuda/update.cuh"
#include "md/cuda/upkeep.cuh"

/// Two ways to join the same phases into steps: one kernel, with grid barriers between them, or a
/// graph of launches.
namespace warpstep::md::cuda {

template <class Real>
__device__ Context<Real>& load_context(const Job<Real>& job) {
  // Shared memory cannot hold a type whose members have defaults.
  __shared__ uint4 storage[sizeof(Context<Real>) / sizeof(uint4)];
  auto& context = *reinterpret_cast<Context<Real>*>(storage);
  copy_in_block(system_of(job).context, context);
  __syncthreads();
  return context;
}

/// The receipt, if there is one, is the host's copy.
template <class Real>
__device__ void store_context(const Job<Real>& job, const Context<Real>& context,
                              Clock<Real>* receipt) {
  grid_barrier();  // A late block must not load the new clock.
  if (blockIdx.x != 0) return;
  copy_in_block(context, system_of(job).context);
  if (receipt != nullptr) copy_in_block(context.clock, *receipt);
}

/// `step(context)` makes a step and arrives.
template <class Real, class Step>
__device__ void run_steps(const Job<Real>& job, std::int64_t steps, Clock<Real>* receipt,
                          Step step) {
  Context<Real>& context = load_context(job);
  // In a register this would be spilled, and a barrier makes every spill a trip to the L2 cache.
  __shared__ std::int64_t last_step;
  change_clock([&] {
    last_step = context.clock.now.step + steps;
    context.clock.set_kick(job.integrator);
  });
  const Clock<Real>& clock = context.clock;
  for (;;) {
    prepare(job, context);
    if (clock.now.step == last_step || !clock.runs()) break;
    // The inner loop calls nothing large, so what it keeps in registers stays there.
    do step(context);
    while (clock.now.step != last_step && clock.runs() && !clock.stale && !clock.gauge_due);
  }
  store_context(job, context, receipt);
}

/// Each kernel has its own copy of the rebuild, so the rarer loops share one.
template <class Real, Loop... loops>
__global__ void __launch_bounds__(max_block_size<Real>)
    run_fused(const __grid_constant__ Job<Real> job, std::int64_t steps, Clock<Real>* receipt) {
  share_pieces(job.pairs);
  run_steps(job, steps, receipt, [&](Context<Real>& context) {
    with_loop<loops...>(job.pairs.loop,
                        [&](auto known) { fused_step<decltype(known)::value>(job, context); });
    grid_barrier();
    arrive_plainly(job, context.clock);
  });
}

template <class Real>
__global__ void __launch_bounds__(max_block_size<Real>)
    run_staged(const __grid_constant__ Job<Real> job, std::int64_t steps, Clock<Real>* receipt) {
  share_pieces(job.pairs);
  StepSums::clear();
  run_steps(job, steps, receipt, [&](Context<Real>& context) {
    staged_step(job, context);
    grid_barrier();
    if (job.integrator.plain) {
      arrive_plainly(job, context.clock);
    } else {
      arrive(job, context);
    }
  });
}

template <class Real, Loop loop>
__global__ void __launch_bounds__(max_block_size<Real>)
    one_fused_step(const __grid_constant__ Job<Real> job) {
  const Context<Real>& context = system_of(job).context;
  if (context.clock.runs()) fused_step<loop>(job, context);
}

template <class Real>
__global__ void __launch_bounds__(max_block_size<Real>)
    turn(const __grid_constant__ Job<Real> job, bool after_step, Clock<Real>* receipt) {
  Context<Real>& context = load_context(job);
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
  share_pieces(job.pairs);
  LookSums::clear();
  Context<Real>& context = load_context(job);
  if (context.clock.halt != Halt::running) return;  // There is no list.
  change_clock([&] {
    job.integrator.set_look_rule(context.rule, context.clock.now, context.clock.force_exponent);
  });
  take_look(job, context, look);
}

template <class... Parameters>
const void* address_of(void (*kernel)(Parameters...)) {
  return reinterpret_cast<const void*>(kernel);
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
  const bool fuses = job.integrator.plain && !job.list.half && loop < Loop::layer;
  if (fuses && loop == Loop::single) return fused_kernels<Real, Loop::single>();
  if (fuses && loop == Loop::mixture) return fused_kernels<Real, Loop::mixture>();
  return {.run_steps = address_of(
              fuses ? run_fused<Real, Loop::lennard_jones, Loop::single_spline, Loop::spline>
                    : run_staged<Real>),
          .look = address_of(run_look<Real>)};
}

}  // namespace warpstep::md::cuda
