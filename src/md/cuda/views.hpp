#pragma once

#include <array>
#include <cstdint>

#include "core/fixed_point.hpp"
#include "core/vec3.hpp"
#include "md/cuda/list_views.hpp"
#include "md/engine.hpp"
#include "md/geometry.hpp"
#include "md/integrator.hpp"
#include "md/quanta.hpp"
#include "md/step_rule.hpp"
#include "md/terms.hpp"
#include "md/wiring.hpp"

/// What the kernels see of the card's memory. The host owns it, in particle_store.hpp and
/// model_store.hpp.
namespace warpstep::md::cuda {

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

/// Particles in the engine's own order. Steps and sorts read one side and write the other.
template <class Real>
struct alignas(16) Particles {
  std::uint32_t count;
  std::array<Point<Real>*, 2> points;
  std::array<Motion<Real>*, 2> motions;
  std::array<Identity*, 2> identities;
  std::array<Real*, 2> diameters;  ///< On the identities' side. Null if the state has none.
  Point<Real>* anchors;            ///< The points at the last rebuild.
  std::uint32_t* places;           ///< By id. Null unless there are links or ghosts to find.
  Vec3<Real>* loads;  ///< Each particle's pair force and then, under a barostat, each one's virial.

  /// The table of fields that travel with a particle: calls `visit(present, spare)` for each.
  template <class Visit>
  WARPSTEP_INLINE void for_each_field(int side, int identity_side, Visit visit) const {
    visit(points[side], points[1 - side]);
    visit(motions[side], motions[1 - side]);
    visit(identities[identity_side], identities[1 - identity_side]);
    if (diameters[0] != nullptr) visit(diameters[identity_side], diameters[1 - identity_side]);
  }
};

/// The pair loops that are compiled: those of `PairForm`, and special cases that pay. All that
/// apply to a model give the same bits.
enum class Loop : std::uint8_t {
  single,
  mixture,
  lennard_jones,
  lennard_jones_virial,
  single_spline,  ///< One type, in a fixed and untilted box, with pieces in shared memory.
  spline,
  layer,  ///< One layer and no friction. It is compiled for each potential.
  dpd,    ///< One layer of `Harmonic`, and friction.
  general,
  rare,  ///< As `general`, in the least code.
};

/// With the kernels' own shared memory, it is within the 64 KiB that a block can have on any card.
inline constexpr std::size_t most_shared_piece_bytes = 26 * std::size_t{1024};

template <class Real>
struct Pairs {
  PairEntry<Real> first;  ///< The only one that the single loops need.
  const PairEntry<Real>* entries;
  PairView<Real> view;
  Layer<Real> layer;  ///< The first. As an argument, it is known to be the same in every lane.
  Loop loop;
  int knot_bits;
  std::uint32_t shared_pieces;  ///< Of the splines: all, or none if they are too many.
  /// A narrow sum cannot have overflowed while its terms' |force / r|, in quanta, add up to less.
  Real narrow_limit;
  Real friction_cutoff2;
  Real virial_scale;  ///< A power of two below 1 / cutoff. Zero unless steps sum the virial.
};

/// Why steps have stopped until the host has made room.
enum class Halt : std::uint8_t { running, list_overflow };

/// Why they have stopped for good. A list is still built on demand, for looks.
enum class Ending : std::uint8_t { none, outgrown, converged, blown_up };

/// Counts since the engine was made, from which the host takes each batch's cost.
struct Ledger {
  std::int64_t rebuilds, rebuild_nanoseconds;
  std::int64_t cycles, cycle_steps;
};

/// Where a system stands. Every block keeps a copy and advances it alike, so no barrier is needed
/// to hand it round.
template <class Real>
struct alignas(16) Clock {
  Kick<Real> kick;  ///< For a plain integrator's next step. Only the card works it out.
  Real quanta_per_force;
  int force_exponent;

  int side;           ///< Of the points and motions.
  int identity_side;  ///< Flips on sorts alone.
  int report;         ///< The one that the next step fills.

  bool gauge_due;
  bool stale;
  bool unheard;  ///< The last step's sums. Only ever so when the next step follows at once.
  Halt halt;
  Ending ending;
  std::uint32_t blown_up;
  std::uint32_t strays;  ///< That the last step counted.

  Moment now;
  ListClock list;
  Ledger ledger;

  [[nodiscard]] WARPSTEP_INLINE bool runs() const {
    return halt == Halt::running && ending == Ending::none;
  }

  WARPSTEP_INLINE void set_kick(const Integrator& integrator) {
    kick =
        integrator.kick<Real>(now.step, now.control.baths[0], force_quantum<Real>(force_exponent));
  }

  WARPSTEP_INLINE void set_force_exponent(int exponent) {
    force_exponent = exponent;
    quanta_per_force = static_cast<Real>(1 / force_quantum<Real>(exponent));
  }
};

struct alignas(16) Alarms {
  std::uint32_t strays;
  std::uint32_t outgrown;
  /// ~id, so that zero is none and the maximum is the least id.
  std::uint32_t blown_up_complement;
  /// In a frame that deforms: the largest squared distance from an anchor, as a float's bits.
  std::uint32_t travel2;

  [[nodiscard]] WARPSTEP_INLINE bool any() const {
    return (strays | outgrown | blown_up_complement) != 0;
  }
};

/// What a step's update tells the next step.
struct Report {
  Alarms alarms;
  std::array<Total, step_sum::count> sums;  ///< A plain step has only its bath's.
};

/// What is constant over a step and read by every thread.
template <class Real>
struct Context {
  Geometry<Real> geometry;
  Clock<Real> clock;
  StepRule<Real> rule;  ///< Not for plain steps.
};

/// All that belongs to one system as a whole.
template <class Real>
struct System {
  Context<Real> context;
  /// In rotation: one is being filled, one read and one cleared, so a step needs one barrier.
  std::array<Report, 3> reports;

  std::array<std::uint32_t, gauge::samples> sample_places;
  gauge::Readings readings;
  std::uint32_t arrivals;  ///< At `row_barrier`.
  std::int64_t missed_at;  ///< The last step at which an audit found a pair missing.
};

/// The first argument of every kernel.
template <class Real>
struct Job {
  System<Real>* system;
  Particles<Real> particles;
  NeighborList list;
  Pairs<Real> pairs;
  double quanta_per_kinetic;  ///< For a plain step's sum. Zero if it has none.
  Integrator integrator;
  Wiring<Real> wiring;
  Terms<Real> terms;
};

/// A `Measurement` in the making. Zero between looks.
struct alignas(16) Tally {
  // Where each part of `Totals` starts.
  static constexpr int energy = 0, virial = 1, kinetic = 7, others = 13;
  static constexpr int count = others + look_sum::count;

  std::array<Total, count> sums;
  std::int64_t step;
  long long max_force2_bits;             ///< Of a double, in the type that CUDA's atomics take.
  std::uint32_t overlapping_complement;  ///< As `Alarms::blown_up_complement`.
};

template <class Real>
struct Sighted {
  Vec3<Fixed<Real>> at;
  Vec3<Real> velocity;
  Vec3i image;
};

/// Energies and virials are computed in double, whatever the precision of the steps. What is not
/// wanted has null pointers.
template <class Real>
struct Look {
  Triangular<double> metric;
  const PairEntry<double>* entries;
  PairView<double> pairs;
  Terms<double> terms;
  Tally* tally;
  Tally* receipt;          ///< The host's copy.
  Sighted<Real>* sighted;  ///< By id.
  Vec3<Real>* forces;      ///< Likewise.
};

/// What the host learns of a batch of steps.
template <class Real>
struct Receipt {
  Clock<Real> clock;
  std::int64_t nanoseconds;
};

/// How a small system steps from shared memory: see resident.cuh.
struct Residence {
  /// One more, which interacts with nothing, is for the point that pads the lists.
  static constexpr int most_types = 7;

  std::uint32_t copies;  ///< Of all the points, in each block: 1, 2, 4 or 8, or 0 for none of this.
  bool searches;         ///< Whether its lists are rebuilt there too: see resident_search.cuh.
  std::uint64_t* quads;  ///< The list's own, place for place, with 16 bits for each entry.

  /// Of one type's marks. Whole words of candidates, and a quad that puts the next in other banks.
  WARPSTEP_INLINE static std::uint32_t row_length(std::uint32_t particles) {
    return (particles + warp_size - 1) / warp_size * warp_size + 4;
  }
};

/// What a member of a convoy asks of its row of a launch: steps, a look, or one after the other.
template <class Real>
struct Order {
  Job<Real> job;
  Look<Real> look;
  bool looks;
  Residence residence;
  std::int64_t steps;
  Receipt<Real>* receipt;  ///< Null for a look alone.
};

}  // namespace warpstep::md::cuda
