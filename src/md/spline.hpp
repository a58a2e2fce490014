#pragma once

#include <cstddef>
#include <string_view>
#include <tuple>
#include <vector>

#include "md/chebyshev.hpp"
#include "md/interactions.hpp"
#include "md/potentials.hpp"
#include "md/state.hpp"

namespace warpstep::md {

/// Fits the cubic pieces that `physics::spline_term` reads to an interaction's curve, with its
/// shift. Every member throws InputError, naming the distance, where the curve cannot be used.
class SplineFit {
 public:
  /// `pair` has a curve and a cutoff, and outlives this.
  explicit SplineFit(const PairInteraction& pair);

  /// The distance below which there is no force to be had; zero for a curve that is finite at 0.
  [[nodiscard]] double closest() const { return finite_at_zero_ ? 0 : start_; }
  /// Throws now whatever the other members could.
  void check() const { std::ignore = knot_bits(Precision::full); }
  /// The fewest that are accurate enough, since a small table is a fast one.
  [[nodiscard]] int knot_bits(Precision precision) const;
  [[nodiscard]] std::size_t piece_count(int knot_bits) const;
  /// From r^2 in internal units to the spline's variable.
  [[nodiscard]] double scale(const Units& units) const;
  /// In internal units.
  void append(int knot_bits, const Units& units, std::vector<Cubic<double>>& energy_pieces,
              std::vector<Cubic<double>>& force_pieces) const;

 private:
  struct Interval {
    double low, high;  ///< Of r^2.
  };
  struct Fit {
    Interval over;
    Chebyshev energy, force_over_r;
    double peak;  ///< The largest |energy| at a node.
  };

  void find_start();
  [[nodiscard]] double checked_energy(double r) const;
  [[nodiscard]] Interval piece(std::size_t index, int knot_bits) const;
  [[nodiscard]] Fit fit(Interval interval) const;
  [[nodiscard]] double relative_error(const Fit& fit) const;
  /// Whether the energy has a step in an interval that fits badly, and not just a kink.
  [[nodiscard]] bool has_step(const Fit& whole) const;
  [[noreturn]] void refuse(std::string_view fault, double r) const;

  const PairInteraction& pair_;
  const Curve& curve_;
  Scales scales_;
  double start_ = 0;
  double end_ = 0;
  double first_knot_ = 0;  ///< As r^2.
  bool finite_at_zero_ = false;
  ShiftTerms shift_{};
};

}  // namespace warpstep::md
