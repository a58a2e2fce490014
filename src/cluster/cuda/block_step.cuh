#pragma once

#include <cstdint>

#include "cluster/cuda/sum.cuh"

/// The phases of a block step on either side of the sum.
namespace warpstep::cluster::cuda {

__device__ inline void barrier() {
  if (gridDim.x == 1) {
    __syncthreads();
  } else {
    grid_barrier();
  }
}

template <class Real>
__device__ Probe<Real> probe_at(const Body& body, std::uint32_t place, double elapsed) {
  const Orbit orbit = predicted(body.orbit, elapsed);
  return make_probe<Real>(orbit.position, orbit.velocity, static_cast<std::int32_t>(place), elapsed,
                          body.radius);
}

/// Predicts every star, and calls `take_due(probe)` for each body whose step ends now.
template <Watch watch, class Real, class TakeDue>
__device__ void predict_block(const Job<Real>& job, std::int64_t now, TakeDue take_due) {
  const Scheme& scheme = job.scheme;
  const Level top = scheme.top_level(now);
  const std::uint32_t slots = job.sum.points.rows * row_size;
  for_each_index(max(job.body_count, slots), [&](std::uint32_t place) {
    const bool is_star = place < scheme.stars;
    if (!is_star && place < slots) store_empty(job.sum.points, place);
    const Level level = place < job.body_count ? job.levels[place] : removed;
    if (!is_star && level > top) return;

    const Body& body = job.bodies[place];
    const double elapsed = scheme.elapsed(level, now);
    const Probe<Real> probe = probe_at<Real>(body, place, elapsed);
    const double mass = body.mass;
    if (level <= top) take_due(probe);
    if (!is_star) return;
    store_point(job.sum.points, place, probe, mass);
    if constexpr (watch != Watch::none) {
      job.neighbors[place] = as_neighbor(body, job.bends[place], elapsed, scheme.step(level));
    }
  });
}

/// Targets come in any order, on which nothing depends.
template <Watch watch, class Real>
__device__ void gather_block(const Job<Real>& job, std::int64_t now, Board& board) {
  predict_block<watch>(job, now, [&](const Probe<Real>& probe) {
    job.sum.probes[atomicAdd(&board.targets, 1)] = probe;
  });
}

/// `for_each_force(take)` calls `take(place, force)` in one thread for each body of the block.
template <Watch watch, class Real, class ForEachForce>
__device__ void correct_block(const Job<Real>& job, std::int64_t now, Board& board,
                              ForEachForce for_each_force) {
  const Level top = job.scheme.top_level(now);
  Level lowest = top;
  for_each_force([&](std::uint32_t place, const Force& force) {
    Body body = job.bodies[place];
    Level level = job.levels[place];
    const auto [incident, jump, bend, host] =
        finish_step<watch != Watch::none>(body, level, place, force, now, job.scheme,
                                          [&](std::int32_t star) { return job.neighbors[star]; });
    job.bodies[place] = body;
    job.levels[place] = level;
    lowest = min(lowest, level);
    if constexpr (watch != Watch::none) {
      if (place < job.scheme.stars) {
        job.bends[place] = bend;
        job.jumps[place] = jump;
      }
      if (host != nobody) job.satellites[atomicAdd(&board.satellites, 1)] = {place, host};
      if (incident.is_logged())
        job.incidents[atomicAdd(&job.control->incident_count, 1)] = incident;
    }
    if (incident.halts()) atomicOr(&board.halted, 1);
  });
  if (lowest < top) atomicMax(&board.descent, top - lowest);
}

template <Watch watch, class Real>
__device__ void finish_block(const Job<Real>& job, std::int64_t now, std::uint32_t targets,
                             Board& board) {
  correct_block<watch>(job, now, board, [&](auto take) {
    join_shares<watch>(job.sum, targets, [&](std::uint32_t target, const Force& force) {
      take(static_cast<std::uint32_t>(job.sum.probes[target].label), force);
    });
  });
}

template <class Real>
__device__ void carry_satellites(const Job<Real>& job, std::uint32_t count) {
  for_each_index(count, [&](std::uint32_t index) {
    const Satellite satellite = job.satellites[index];
    job.jumps[satellite.host].apply_to(job.bodies[satellite.body].orbit);
  });
}

template <class Real>
__device__ void pass_block(const Job<Real>& job, Board board, Clock& clock) {
  clock.halted = board.halted != 0;
  clock.pass_block(board.targets, job.scheme.top_level(clock.next) - board.descent, job.tariff);
}

}  // namespace warpstep::cluster::cuda
