#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <limits>
#include <map>
#include <span>
#include <vector>

#include "md/cpu/near_pairs.hpp"
#include "md/cpu/particles.hpp"
#include "md/engine.hpp"
#include "md/quanta.hpp"

namespace warpstep::md::cpu {

/// One vector of pairs: the particles of a row of the list against those of one cluster.
struct Tile {
  std::uint32_t cluster;  ///< The index of its first particle.
  std::uint32_t sums;     ///< Where the cluster's partial forces are in `Domain::sums`.
};

/// What the update of some particles found.
struct Moves {
  double farthest2 = 0;  ///< The largest squared distance from an anchor, in the list's frame.
  bool outgrown = false;
  std::uint32_t blown_up = no_particle;
  /// By `step_sum`. A plain integrator has the first alone, in `thermostat_quantum`.
  std::array<Total, step_sum::count> sums{};
  Vec3<Total> virial{};  ///< See `Domain::virial`.

  /// Of the sums, only those whose bits are set in `wanted`.
  void merge(const Moves& other, std::uint32_t wanted);
};

/// One thread's run of particles, and the pairs whose smaller index lies in it.
///
/// The other end of a pair may belong to a later domain. Those clusters are the halo, and their
/// owner collects their forces, so the work of joining the threads follows the domains' surface.
///
/// On one of several ranks, a second domain lists a run's pairs with ghosts. What those do to the
/// ghosts is dropped, and its halo is the run's own clusters that have such a pair.
template <class Real>
struct alignas(128) Domain {
  /// A narrow partial sum starts from this bias, and is good while it is in [0, 2 * bias): one test
  /// of the high bits, which no term can slip past by wrapping. Eight such floats' sums fit 32 bits
  /// together, and the terms of doubles stay where adding a constant rounds them.
  static constexpr Fixed<Real> bias = Fixed<Real>{1} << (fixed_bits<Real> == 32 ? 28 : 50);

  [[nodiscard]] std::size_t rows() const { return row_starts.size() - 1; }
  [[nodiscard]] std::span<const Tile> row(std::size_t number) const {
    return {tiles.data() + row_starts[number], tiles.data() + row_starts[number + 1]};
  }

  /// Gives each tile its `sums`, and finds the halo. A cluster's place is used again once its own
  /// rows are past, so the sums in use stay in cache however large the domain is.
  void assign_sums(std::size_t row_size, std::size_t cluster_size);
  /// Whether a cluster's rows, of which this is the first, have nothing but their own tiles.
  [[nodiscard]] bool are_bare(std::size_t first_row, std::size_t count) const {
    return row_starts[first_row + count] == row_starts[first_row] + count;
  }
  /// Adds a term, in quanta, that the narrow sums cannot take.
  void add_wide(std::size_t index, std::uint32_t id, const Vec3d& term);
  /// The pair force on one of its particles, in quanta, once it has been collected.
  [[nodiscard]] Vec3<Real> force(const Particles<Real>& all, std::size_t index) const;
  [[nodiscard]] std::size_t memory() const;

  IndexRange particles;
  bool with_ghosts = false;
  /// Each row opens with the tile of its own cluster, and goes on to later clusters only.
  /// A spare tile follows the last row, so that a loop may read one ahead.
  Column<Tile> tiles;
  /// For each tile, a bit for each lane that counts. That leaves out padding, exclusions, and in a
  /// row's own cluster a particle's pair with itself and the second copy of each other pair.
  std::vector<std::uint16_t> masks;
  std::vector<std::size_t> row_starts;
  std::vector<Tile> halo;  ///< In rising order.

  Column<Fixed<Real>> sums;          ///< Three vectors for a cluster; all `bias` between steps.
  Columns<Fixed<Real>> halo_forces;  ///< In the order of `halo`.
  /// By index: the wide part of the forces from this domain's pairs, and, once collected, of those
  /// on its particles. Both are nearly always empty.
  std::map<std::size_t, Vec3<ForceSum>> wide_given, wide_taken;
  std::uint32_t unsummable = no_particle;  ///< The smallest id with a term past summing.
  Vec3<Total> virial{};  ///< Under a barostat: r_a f_a over its pairs, in `force_quantum`.

  /// If set, it is called every 1,024 particles of the pair loop. MPI moves only while it is
  /// called.
  std::function<void()> meanwhile;

  NearPairs<Real> near;
  /// While exclusions are masked: the last tile that each cluster was seen in, within its row.
  std::vector<std::uint32_t> tile_of_cluster;

  /// The quickest pass over this list, which is the one least disturbed.
  double seconds = std::numeric_limits<double>::infinity();
  /// Apart from the rest, since every thread reads it after every step.
  alignas(128) Moves moves;

 private:
  std::vector<std::uint32_t> sums_of_cluster_;
};

/// Cuts `size` particles into equal runs.
template <class Real>
void share_equally(std::span<Domain<Real>> domains, std::size_t size);

/// Whether the slowest thread holds the others up by more than the noise of the clock.
template <class Real>
bool shares_are_uneven(std::span<const Domain<Real>> domains);

/// Moves the cuts towards where the threads would take equal time. Early domains list more pairs,
/// densities differ and so do cores; the clock sees all three, and no cut can change a result.
template <class Real>
void share_by_time(std::span<Domain<Real>> domains);

}  // namespace warpstep::md::cpu
