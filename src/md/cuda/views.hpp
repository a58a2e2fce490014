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
#include "md/terms.hpp"

/// What the kernels see of the card's memory. The host owns it, in particle_store.hpp and
/// list_store.hpp.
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
  ListClock list;

  Halt halt;
  std::uint32_t blown_up;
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

  std::array<Point<Real>, gauge::samples> samples;
  std::array<std::uint32_t, gauge::samples> sample_indices;
  gauge::Readings readings;
};

/// The first argument of every kernel.
template <class Real>
struct Job {
  System<Real>* systems;
  Particles<Real> particles;
  NeighborList list;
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
