#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <vector>

#include "md/cpu/particles.hpp"
#include "md/cpu/ranges.hpp"
#include "md/geometry.hpp"
#include "md/pair_table.hpp"
#include "md/wiring.hpp"

namespace warpstep::md::cpu {

/// A table of the Lennard-Jones forms by columns, each of which fills a vector at least.
template <class Real>
struct PairColumns {
  PairColumns() = default;
  /// Forces come out in units of `quantum`. It is a power of two and the potential is linear in its
  /// coefficients, so dividing them once gives the bits of dividing every term.
  PairColumns(const PairTable& table, double quantum);

  std::array<Column<Real>, 2> coefficients;
  Column<Real> cutoff2, force_shift;
};

/// The numbers of the interactions, in one arithmetic.
template <class Real>
struct Tables {
  Tables(const Setting& setting, Shelf& shelf)
      : pairs(setting.pairs.view<Real>(shelf)), terms(setting.terms.view<Real>(shelf)) {}

  PairView<Real> pairs;
  Terms<Real> terms;
};

/// What a ramp may change.
template <class Real>
struct Rules {
  explicit Rules(const Setting& setting);

  HostShelf shelf;
  PairTable table;
  Tables<Real> for_forces;
  Tables<double> for_energies;
  bool typed = false;  ///< Whether any two pairs of types differ.
};

/// What holds for one step, or one look. Each thread works out its own.
template <class Real>
struct Instant {
  std::int64_t step = 0;
  Geometry<Real> geometry{};
  StepRule<Real> rule{};  ///< A plain step has only `sums`, and one kick for forces in quanta.
};

/// What the loops work on.
template <class Real>
struct System {
  /// A vector has `lane_count` lanes.
  System(const Setting& setting, std::size_t lane_count);

  /// Returns whether a reach has changed.
  bool set_interactions(const Setting& setting);
  void set_state(const Setting& setting);
  /// For a rank, whose particles come and go. The wiring is not its own.
  void set_particles(const Wiring<Real>& their_wiring, Particles<Real> others);
  void set_force_exponent(int exponent);
  /// For a list about to be built.
  void set_list(const Edges& frame, double skin);

  /// One particle's reading of the typical force; see `gauge`.
  [[nodiscard]] int gauge_reading(const Moment& now, std::size_t index) const;
  [[nodiscard]] std::size_t memory() const;

  Integrator integrator;
  HostShelf shelf;
  Wiring<Real> wiring;
  std::unique_ptr<const Rules<Real>> rules;
  Particles<Real> particles;

  int force_exponent;
  PairColumns<Real> force_pairs;  ///< In `force_quantum`.

  double usual_reach = 0;         ///< See `Extents`.
  PairRanges<Real> force_ranges;  ///< With no skin, and never more than a vector holds.
  PairRanges<Real> list_ranges;
  Real search_range2 = 0;
  Triangular<Real> list_metric{};

 private:
  void fit_extents();
  void fit_force_pairs();

  std::size_t lanes_;
  double list_skin_ = -1;
};

}  // namespace warpstep::md::cpu
