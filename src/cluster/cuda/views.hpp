#pragma once

#include <array>
#include <cstdint>

#include "cluster/clock.hpp"
#include "cluster/force_sum.hpp"
#include "cluster/step.hpp"
#include "cluster/terms.hpp"
#include "parallel/equal_share.hpp"

/// What the kernels see of the card's memory.
///
/// Sources lie in rows of 32, one for each lane of a warp, and 32 rows make a branch. A leaf is one
/// lane's column of a branch, summed in order; the leaves are joined by one binary tree. A warp may
/// therefore take any aligned power of two of branches, its share, and the bits stay the same.
namespace warpstep::cluster::cuda {

inline constexpr std::uint32_t row_size = 32;
inline constexpr std::uint32_t branch_rows = 32;
/// A warp joins a target's shares, four to a lane.
inline constexpr std::uint32_t max_shares = 128;
/// This leaves a thread 168 registers, which hold a group of so many targets. On an H100 it sums 5%
/// faster than 512 threads with four targets, and 6% faster than 256 with eight.
inline constexpr unsigned max_block_size = 384;
template <class Real, Watch watch = Watch::none>
inline constexpr std::uint32_t group_size = splits_positions<Real>
                                                ? (watch == Watch::swept ? 4 : 5)
                                                : (watch == Watch::swept ? 2 : 3);

constexpr std::uint32_t divide_up(std::uint32_t count, std::uint32_t by) {
  return (count + by - 1) / by;
}

/// The scalar comes first here and last in a `Probe`, so that the two sides of each subtraction are
/// loaded into different banks of registers. On an H100 that gains 12%.
template <class Real>
struct alignas(16) Quad {
  Real scalar;
  Vec3<Real> vector;
};

struct alignas(16) Tail {
  std::int32_t label;
  Vec3<float> remainder;
};

/// One pointer and constant offsets reach all that a loop reads.
template <class Real>
struct Row {
  std::array<Quad<Real>, row_size> positions;   ///< With the mass.
  std::array<Quad<Real>, row_size> velocities;  ///< With the radius.
  std::array<Tail, row_size> tails;
};

/// Sources at the time of a sum. Empty slots fill the last row.
template <class Real>
struct Points {
  Row<Real>* data;
  std::uint32_t rows;
  bool labels_are_slots = false;  ///< Then a target's label says in which branch it meets itself.
};

/// The plan's part in dealing out a sum. With 1,584 warps, 16 waves and 128 branches, 10 targets
/// make 1,280 tasks of one target and one branch. 5,000 targets pass `group_from` tasks a warp, and
/// make 1,000 groups of five; 32 shares of four branches are then the fewest that give 16 a warp.
struct Dealing {
  std::uint32_t warps;
  std::uint32_t waves;
  std::uint32_t group_from;
};

template <class Real>
struct SumView {
  Points<Real> points;
  Probe<Real>* probes;
  Real* partial_terms;  ///< `term_count` of them for each share of each target.
  Candidate<Real>* partial_neighbors;
  Real softening_squared;
  Dealing dealing;
};

/// What the threads tell each other about one block step. It is all zeros between steps.
struct alignas(16) Board {
  std::uint32_t targets;
  std::uint32_t descent;  ///< How far below the block's top level the lowest new level is.
  std::uint32_t halted;
  std::uint32_t satellites;
};

struct Satellite {
  std::uint32_t body;
  std::int32_t host;
};

/// When a batch of block steps ends.
struct Order {
  std::int64_t limit;
  std::int64_t work;
};

/// What one thread does between the kernels of a graph.
enum class Turn : std::uint8_t { open, pass, close };

struct Control {
  Clock clock;
  Order order;
  std::int64_t work_before;
  std::array<Board, 2> boards;
  std::uint32_t incident_count;
};

template <class Real>
struct Job {
  Scheme scheme;
  Tariff tariff;
  SumView<Real> sum;
  std::uint32_t body_count;
  Body* bodies;
  Level* levels;
  // These are there if the scheme watches.
  Neighbor* neighbors;
  Bend* bends;
  Jump* jumps;
  Satellite* satellites;
  Incident* incidents;
  Control* control;
};

/// A run of a block's targets.
struct Share {
  std::uint32_t first, count;
};

/// One card's part in the block steps of several.
struct Division {
  int rank, ranks;
  std::int64_t least_targets;   ///< Every card makes a smaller block for itself.
  std::uint32_t* block_counts;  ///< One for each thread block.
  Share* own;  ///< Of the shared block that was listed last. Empty at the end of a batch.
  // For each body of the block.
  std::uint32_t* places;
  Force* forces;
  Force* host_forces;  ///< Null if the ranks pool `forces` where they are.

  [[nodiscard]] constexpr bool shares(std::uint32_t targets) const {
    return targets >= least_targets;
  }

  [[nodiscard]] constexpr Share share_of(std::uint32_t targets) const {
    if (!shares(targets)) return {0, targets};
    const auto [first, end] = parallel::equal_share(targets, rank, ranks);
    return {static_cast<std::uint32_t>(first), static_cast<std::uint32_t>(end - first)};
  }
};

struct Handover {
  Clock clock;
  std::uint32_t shared_targets;  ///< Of the block that waits for the other cards' forces, or 0.
};

/// One call of a `ForceSum`. The host's arrays are pinned, and read or written in place.
template <class Real>
struct Request {
  SumView<Real> sum;
  Source* sources;
  std::uint32_t slots;
  double time;
  std::uint32_t* target_count;
  const Source* host_writes;
  std::uint32_t writes;
  const Probe<Real>* host_probes;
  std::uint32_t targets;
  Force* forces;
};

}  // namespace warpstep::cluster::cuda
