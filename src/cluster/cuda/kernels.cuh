#pragma once

#include <cstdint>

#include "cluster/cuda/block_step.cuh"
#include "cluster/cuda/kernels.hpp"
#include "cluster/cuda/shared_block.cuh"

/// Block steps are `run_blocks` alone, or a graph of `gather`, `sum`, `finish`, `carry` and `turn`.
/// On several cards they are `run_shared_blocks`, `sum` and `post`.
/// A `ForceSum` is `receive`, `predict`, the same `sum`, and `deliver`.
namespace warpstep::cluster::cuda {

__device__ inline bool goes_on(const Clock& clock, Order order, std::int64_t work_before) {
  return clock.has_block_by(order.limit) && clock.work - work_before < order.work;
}

/// Each thread block keeps its own, and all keep the same time. It lives in shared memory: in
/// registers it would be spilled, and a barrier makes every spill a trip to the L2 cache.
struct BatchClock {
  Clock clock;
  std::int64_t work_before;

  __device__ void start_from(const Clock& stored) {
    if (leads_block()) *this = {stored, stored.work};
    __syncthreads();
  }
};

/// The whole grid calls this, once it has corrected the block.
template <Watch watch, class Real>
__device__ void close_block(const Job<Real>& job, const Board& board, Clock& clock) {
  barrier();
  if (watch != Watch::none && board.satellites > 0) {
    carry_satellites(job, board.satellites);
    barrier();
  }
  if (leads_block()) pass_block(job, board, clock);
  __syncthreads();
}

template <class Real, Watch watch>
__global__ void __launch_bounds__(max_block_size, 1)
    run_blocks(const __grid_constant__ Job<Real> job, const __grid_constant__ Order order,
               Clock* receipt) {
  __shared__ BatchClock batch;
  batch.start_from(job.control->clock);
  Clock& clock = batch.clock;
  // Two boards take turns, since a late thread block may still be reading the last one.
  for (int side = 0; goes_on(clock, order, batch.work_before); side = 1 - side) {
    Board& board = job.control->boards[side];
    gather_block<watch>(job, clock.next, board);
    barrier();
    if (leads_grid()) job.control->boards[1 - side] = {};
    const std::uint32_t targets = board.targets;
    sum_shares<watch>(job.sum, targets);
    barrier();
    finish_block<watch>(job, clock.next, targets, board);
    close_block<watch>(job, board, clock);
  }
  barrier();
  if (!leads_grid()) return;
  job.control->boards = {};
  *receipt = job.control->clock = clock;
}

/// The same on one of several cards. It returns once it has listed a block that they share, and is
/// launched again when the forces are `pooled`. That block is left to `sum`: in here the loop has
/// too few registers to load ahead, and on an H200 sums a million stars at half the speed.
template <class Real, Watch watch>
__global__ void __launch_bounds__(max_block_size, 1)
    run_shared_blocks(const __grid_constant__ Job<Real> job,
                      const __grid_constant__ Division division,
                      const __grid_constant__ Order order, bool pooled, Handover* receipt) {
  __shared__ BatchClock batch;
  batch.start_from(job.control->clock);
  Clock& clock = batch.clock;
  Board& board = job.control->boards[0];
  if (pooled && division.host_forces != nullptr) {
    copy_forces(division.host_forces, {0, board.targets}, division.forces);
    barrier();
  }
  std::uint32_t shared_targets = 0;
  for (bool has_forces = pooled;; has_forces = true) {
    if (has_forces) {
      correct_block<watch>(job, clock.next, board, [&](auto take) {
        for_each_index(board.targets, [&](std::uint32_t number) {
          take(division.places[number], division.forces[number]);
        });
      });
      close_block<watch>(job, board, clock);
    }
    if (!goes_on(clock, order, batch.work_before)) break;
    list_block(job, division, clock.next, board);
    predict_block<watch>(job, clock.next, [](const Probe<Real>& /*probe*/) {});
    barrier();
    if (division.shares(board.targets)) {
      shared_targets = board.targets;
      break;
    }
    sum_shares<watch>(job.sum, board.targets);
    barrier();
    join_shares<watch>(job.sum, board.targets, [&](std::uint32_t target, const Force& force) {
      division.forces[target] = force;
    });
    barrier();
  }
  barrier();
  if (!leads_grid()) return;
  *division.own = division.share_of(shared_targets);
  *receipt = {job.control->clock = clock, shared_targets};
}

template <class Real, Watch watch>
__global__ void __launch_bounds__(max_block_size, 1)
    post(const __grid_constant__ SumView<Real> view, const __grid_constant__ Division division) {
  const Share share = *division.own;
  join_shares<watch>(view, share.count, [&](std::uint32_t target, const Force& force) {
    division.forces[share.first + target] = force;
  });
  if (division.host_forces == nullptr) return;
  barrier();
  copy_forces(division.forces, share, division.host_forces);
}

template <class Real, Watch watch>
__global__ void __launch_bounds__(max_block_size) gather(const __grid_constant__ Job<Real> job) {
  Control& control = *job.control;
  if (!goes_on(control.clock, control.order, control.work_before)) return;
  gather_block<watch>(job, control.clock.next, control.boards[0]);
}

template <class Real, Watch watch>
__global__ void __launch_bounds__(max_block_size, 1)
    sum(const __grid_constant__ SumView<Real> view, const std::uint32_t* targets) {
  sum_shares<watch>(view, *targets);
}

template <class Real, Watch watch>
__global__ void __launch_bounds__(max_block_size) finish(const __grid_constant__ Job<Real> job) {
  Board& board = job.control->boards[0];
  finish_block<watch>(job, job.control->clock.next, board.targets, board);
}

template <class Real>
__global__ void carry(const __grid_constant__ Job<Real> job) {
  carry_satellites(job, job.control->boards[0].satellites);
}

template <class Real>
__global__ void turn(const __grid_constant__ Job<Real> job, Turn what, Order order,
                     Clock* receipt) {
  Control& control = *job.control;
  if (what == Turn::open) {
    control.order = order;
    control.work_before = control.clock.work;
  } else if (what == Turn::close) {
    *receipt = control.clock;
  } else if (goes_on(control.clock, control.order, control.work_before)) {
    pass_block(job, control.boards[0], control.clock);
    control.boards[0] = {};
  }
}

template <class Real>
__global__ void receive(const __grid_constant__ Request<Real> request) {
  for_each_index(max(request.writes, request.targets), [&](std::uint32_t index) {
    if (index < request.targets) request.sum.probes[index] = request.host_probes[index];
    if (index >= request.writes) return;
    const Source source = request.host_writes[index];
    request.sources[source.slot] = source;
  });
  if (leads_grid()) *request.target_count = request.targets;
}

template <class Real>
__global__ void predict(const __grid_constant__ Request<Real> request) {
  const Points<Real>& points = request.sum.points;
  for_each_index(points.rows * row_size, [&](std::uint32_t slot) {
    const Source source = slot < request.slots ? request.sources[slot] : Source{};
    if (source.mass == 0) return store_empty(points, slot);
    const Orbit orbit = predicted(source.orbit, request.time - source.time);
    store_point(points, slot,
                make_probe<Real>(orbit.position, orbit.velocity, source.label, 0, source.radius),
                source.mass);
  });
}

template <class Real, Watch watch>
__global__ void deliver(const __grid_constant__ Request<Real> request) {
  join_shares<watch>(request.sum, request.targets, [&](std::uint32_t target, const Force& force) {
    request.forces[target] = force;
  });
}

template <class Real, Watch watch>
Kernels kernels_of() {
  const auto address = [](auto* kernel) { return reinterpret_cast<const void*>(kernel); };
  Kernels kernels{};
  kernels.sum = address(sum<Real, watch>);
  if constexpr (watch != Watch::nearest) {
    kernels.run_blocks = address(run_blocks<Real, watch>);
    kernels.run_shared_blocks = address(run_shared_blocks<Real, watch>);
    kernels.post = address(post<Real, watch>);
    kernels.gather = address(gather<Real, watch>);
    kernels.finish = address(finish<Real, watch>);
    kernels.carry = address(carry<Real>);
    kernels.turn = address(turn<Real>);
  }
  kernels.receive = address(receive<Real>);
  kernels.predict = address(predict<Real>);
  kernels.deliver = address(deliver<Real, watch>);
  return kernels;
}

template <class Real>
Kernels kernels_for(Watch watch) {
  if (watch == Watch::none) return kernels_of<Real, Watch::none>();
  if (watch == Watch::nearest) return kernels_of<Real, Watch::nearest>();
  return kernels_of<Real, Watch::swept>();
}

}  // namespace warpstep::cluster::cuda
