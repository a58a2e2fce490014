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

template <class Real, PairForm form, bool third_law>
__global__ void __launch_bounds__(max_block_size<Real>)
    run_steps(const __grid_constant__ Job<Real> job, std::int64_t steps, Clock<Real>* receipt) {
  Context<Real>& context = load_context(job);
  // In a register this would be spilled, and a barrier makes every spill a trip to the L2 cache.
  __shared__ std::int64_t last_step;
  change_clock([&] { last_step = context.clock.step + steps; });
  for (;;) {
    prepare<may_be_tilted<form>>(job, context);
    if (context.clock.step == last_step || context.clock.halt != Halt::running) break;
    if constexpr (third_law) {
      scatter_forces<form>(job, context);
      grid_barrier();
    }
    step<form, third_law>(job, context);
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

enum class Pass { scatter, step, synchronize };

template <class Real, PairForm form, bool third_law, Pass pass>
__global__ void __launch_bounds__(max_block_size<Real>)
    run_pass(const __grid_constant__ Job<Real> job) {
  const Context<Real>& context = system_of(job).context;
  if (context.clock.halt != Halt::running) return;
  if constexpr (pass == Pass::scatter) scatter_forces<form>(job, context);
  if constexpr (pass == Pass::step) step<form, third_law>(job, context);
  if constexpr (pass == Pass::synchronize) synchronize<form, third_law>(job, context);
}

template <class Real>
__global__ void __launch_bounds__(tally_block_size)
    measure(const __grid_constant__ Job<Real> job, const __grid_constant__ Tally tally,
            int velocity_side) {
  const Clock<Real>& clock = system_of(job).context.clock;
  tally_pairs(job, clock, tally);
  tally_kinetic(job, clock, tally, velocity_side);
}

template <class Real, PairForm form, bool third_law>
Kernels kernels_of() {
  const auto address = [](auto* kernel) { return reinterpret_cast<const void*>(kernel); };
  Kernels kernels{.run_steps = address(run_steps<Real, form, third_law>),
                  .turn = address(turn<Real, may_be_tilted<form>>),
                  .step = address(run_pass<Real, form, third_law, Pass::step>),
                  .synchronize = address(run_pass<Real, form, third_law, Pass::synchronize>),
                  .measure = address(measure<Real>)};
  if constexpr (third_law) kernels.scatter = address(run_pass<Real, form, true, Pass::scatter>);
  return kernels;
}

template <class Real>
Kernels kernels_for(PairForm form, bool third_law) {
  // Atomics bound the third law's speed, so the general loop serves it. Zero tilts and shifts
  // change no bit of a term.
  if (third_law) return kernels_of<Real, PairForm::general, true>();
  if (form == PairForm::single) return kernels_of<Real, PairForm::single, false>();
  if (form == PairForm::mixture) return kernels_of<Real, PairForm::mixture, false>();
  return kernels_of<Real, PairForm::general, false>();
}

}  // namespace warpstep::md::cuda
