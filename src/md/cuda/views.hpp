#pragma once

#include <array>
#include <cstdint>

#include "core/fixed_point.hpp"
#include "core/vec3.hpp"
#include "md/engine.hpp"
#include "md/geometry.hpp"
#include "md/integrator.hpp"
#include "md/quanta.hpp"
#include "md/terms.hpp"

/// What the kernels see of the card's memory. The host owns it, in particle_store.hpp and
/// list_store.hpp.
namespace warpstep::md::cuda {

inline constexpr std::uint32_t warp_size = 32;

// Fields that are read together share one vector load.
template <class Real>
struct alignas(16) Point {
  Vec3<Fixed<Real>> at;
  std::int32_t type;
};

template <class Real>
struct alignas(16) Motion {
  Vec3<Real> velocity;
  Real mass;
};

struct alignas(16) Identity {
  Vec3i image;  ///< As of the particle's anchor.
  std::uint32_t id;
};

/// Where forces meet under Newton's third law. Zero between steps.
struct ForceInbox {
  Vec3<ForceSum> sums;
  std::uint32_t past_summing;
};

/// Particles in the engine's own order. Steps and sorts read one side and write the other.
template <class Real>
struct Particles {
  /// The list's builder reads this far past the last point, and ignores what it finds.
  static constexpr std::uint32_t overrun = 4 * warp_size;

  std::uint32_t owned;
  std::array<Point<Real>*, 2> points;
  std::array<Motion<Real>*, 2> motions;
  std::array<Identity*, 2> identities;
  Point<Real>* anchors;  ///< The points at the last rebuild.
  ForceInbox* inboxes;   ///< Null unless the third law is used.

  /// The table of fields that travel with a particle: calls `visit(present, spare)` for each.
  template <class Visit>
  WARPSTEP_INLINE void for_each_field(int side, int identity_side, Visit visit) const {
    visit(points[side], points[1 - side]);
    visit(motions[side], motions[1 - side]);
    visit(identities[identity_side], identities[1 - identity_side]);
  }
};

struct alignas(8) CellPlace {
  std::uint32_t cell, rank;
};

/// Cells are thin along x and stored along x, so the candidates around a particle are a few
/// unbroken runs of memory.
struct CellGrid {
  static constexpr std::uint32_t max_scan_chunks = 1024;
  /// How many cells to either side hold a particle's neighbours. Thinner cells along any axis
  /// changed a rebuild's time by under 5% on an H200.
  WARPSTEP_INLINE static constexpr std::uint32_t reach(int axis) { return axis == 0 ? 4 : 1; }

  Vec3<std::uint32_t> cells;
  /// The frame is wrapped onto the grid this many times along each axis, so that the table follows
  /// the particles and not the volume. Distant particles may share a cell, and fail the range test.
  Vec3<std::uint64_t> folds;

  std::uint32_t* counts;  ///< Zero between sorts.
  std::uint32_t* starts;  ///< One more than there are cells.
  std::uint32_t* chunk_totals;
  CellPlace* places;  ///< For each particle.

  [[nodiscard]] WARPSTEP_INLINE std::uint32_t size() const { return cells.x * cells.y * cells.z; }
};

enum class ListMethod : std::uint8_t { none, all_pairs, binned };

/// A particle's entries go to its lanes in turn, four at a time. A warp's worth of particles is a
/// tile, and each round of a tile's quads is stored together, to be fetched in one coalesced load.
///
/// A particle is in its own list, and pads its last quad.
template <class Real>
struct NeighborList {
  ListMethod method;
  bool half;                 ///< Only neighbours later in memory.
  std::uint32_t key;         ///< Changes when the host wants the list built anew.
  std::uint32_t lane_bits;   ///< log2 of the lanes that share a particle's forces.
  std::uint32_t build_bits;  ///< log2 of the lanes that share the search for its neighbours.
  std::uint32_t capacity;    ///< Entries for each particle: a whole number of rounds.
  Real range2;
  Real stale2;  ///< The list is stale once a particle is further than this from its anchor.
  std::uint32_t* entries;
  std::uint32_t* counts;
};

template <class Real>
struct Pairs {
  PairEntry<Real> first;  ///< The only one needed by `PairForm::single`.
  const PairEntry<Real>* entries;
  int types;
  int layers;
  /// A narrow sum cannot have overflowed while its terms' |force / r|, in quanta, add up to less.
  Real narrow_limit;
};

enum class Halt : std::uint8_t { running, list_overflow, outgrown, blown_up };

/// Counts since the engine was made, from which the host takes each batch's cost.
struct Ledger {
  std::int64_t rebuilds, rebuild_nanoseconds;
  std::int64_t cycles, cycle_steps;
};

/// Where a system stands. Every block keeps a copy and advances it alike, so no barrier is needed
/// to hand it round.
template <class Real>
struct Clock {
  std::int64_t step;
  double friction;
  int force_exponent;
  Kick<Real> kick;  ///< For the next step.
  Real quanta_per_force;

  int side;           ///< Of the points and motions.
  int identity_side;  ///< Flips on sorts alone.
  int report;         ///< The one that the next step fills.

  bool gauge_due;
  bool stale;
  std::uint32_t list_key;
  std::int64_t list_step;

  Halt halt;
  std::uint32_t blown_up;
  std::uint32_t longest_list;  ///< Under `Halt::list_overflow`.
  Ledger ledger;

  WARPSTEP_INLINE void set_kick(const Integrator& integrator) {
    kick = integrator.kick<Real>(step, friction, force_exponent);
  }

  WARPSTEP_INLINE void set_force_exponent(int exponent, const Integrator& integrator) {
    force_exponent = exponent;
    quanta_per_force = static_cast<Real>(1 / force_quantum<Real>(exponent));
    set_kick(integrator);
  }
};

struct alignas(16) Alarms {
  std::uint32_t stale;
  std::uint32_t outgrown;
  std::uint32_t
      blown_up_complement;  ///< ~id, so that zero is none and the maximum is the least id.
};

/// What a step's update tells the next step.
struct Report {
  Alarms alarms;
  Total kinetic;
};

/// What is constant over a step and read by every thread.
template <class Real>
struct Context {
  Geometry<Real> geometry;
  Clock<Real> clock;
};

/// All that belongs to one system as a whole. Systems stand in an array, so that replicas can.
template <class Real>
struct System {
  Context<Real> context;
  /// In rotation: one is being filled, one read and one cleared, so a step needs one barrier.
  std::array<Report, 3> reports;
  std::uint32_t longest_list;  ///< Of those that overflowed.

  std::array<Point<Real>, gauge::samples> samples;
  std::array<std::uint32_t, gauge::samples> sample_indices;
  gauge::Readings readings;
};

/// The first argument of every kernel.
template <class Real>
struct Job {
  System<Real>* systems;
  Particles<Real> particles;
  NeighborList<Real> list;
  CellGrid grid;
  Pairs<Real> pairs;
  Integrator integrator;
  double quanta_per_kinetic;  ///< For the thermostat's sum.
};

/// Energies and virials are computed in double, whatever the precision of the steps.
struct Tally {
  Triangular<double> metric;
  const PairEntry<double>* entries;
  const double* energy_shifts;
  struct Result {
    Totals totals;
    std::uint32_t overlapping_complement;  ///< As `Alarms::blown_up_complement`.
  } * result;
};

}  // namespace warpstep::md::cuda
