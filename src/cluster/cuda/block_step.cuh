#pragma once

#include <cstdint>

#include "cluster/cuda/sum.cuh"

/// The phases of a block step on either side of the sum.
namespace warpstep::cluster::cuda {

/// Predicts every star, and makes a target of each body whose step ends now. Targets come in any
/// order, on which nothing depends.
template <Watch watch, class Real>
__device__ void gather_block(const Job<Real>& job, std::int64_t now, Board& board) {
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
    const Orbit orbit = predicted(body.orbit, elapsed);
    const Probe<Real> probe = make_probe<Real>(
        orbit.position, orbit.velocity, static_cast<std::int32_t>(place), elapsed, body.radius);
    const double mass = body.mass;
    if (level <= top) job.sum.probes[atomicAdd(&board.targets, 1)] = probe;
    if (!is_star) return;
    store_point(job.sum.points, place, probe, mass);
    if constexpr (watch != Watch::none) {
      job.neighbors[place] = as_neighbor(body, job.bends[place], elapsed, scheme.step(level));
    }
  });
}

template <Watch watch, class Real>
__device__ void finish_block(const Job<Real>& job, std::int64_t now, std::uint32_t targets,
                             Board& board) {
  const Level top = job.scheme.top_level(now);
  Level lowest = top;
  join_shares<watch>(job.sum, targets, [&](std::uint32_t target, const Force& force) {
    const auto place = static_cast<std::uint32_t>(job.sum.probes[target].label);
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
