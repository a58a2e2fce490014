#include "md/spline.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include "md/curve.hpp"
#include "warpstep/error.hpp"

namespace warpstep::md {
namespace {

constexpr int octaves_below_cutoff = 20;  ///< Of r.
/// Keeps rounding from taking a pair at either end of a spline out of it. Relative, in r^2.
constexpr double margin = 1e-6;

constexpr int fewest_bits = 4;
/// No number of pieces fits a kink. With these bits it is blurred over 0.05% of its distance.
constexpr int bits_for_kinks = 10;
constexpr int most_bits = 14;
/// A piece that errs by more than this is said to fit badly.
constexpr double rough = 1e-6;

/// The most indices in a row, of a sorted list, and where that run ends.
std::pair<std::size_t, std::size_t> longest_run(const std::vector<std::size_t>& indices) {
  std::pair<std::size_t, std::size_t> longest{};
  std::size_t run = 0;
  for (std::size_t at = 0; at < indices.size(); ++at) {
    run = at > 0 && indices[at] == indices[at - 1] + 1 ? run + 1 : 1;
    longest = std::max(longest, {run, indices[at]});
  }
  return longest;
}

Cubic<double> constant(double value) { return {{value, 0, 0, 0}}; }

}  // namespace

SplineFit::SplineFit(const PairInteraction& pair)
    : pair_(pair),
      curve_(*pair.curve),
      scales_(scales_of(curve_, pair.parameters, pair.cutoff)),
      end_(pair.cutoff * (1 - 1e-13)) {  // A formula need not be finite at the cutoff itself.
  if (curve_.start >= end_ * (1 - margin)) {
    throw InputError(fmt::format("{} starts at r = {:g}, which is not inside its cutoff of {:g}.",
                                 curve_.name, curve_.start, pair.cutoff));
  }
  find_start();
  first_knot_ = start_ * start_ * (1 - margin);

  const Fit last = fit({end_ * end_ * (1 - 0x1p-8), end_ * end_});
  const double slope =
      last.force_over_r.derivative(2 / (last.over.high - last.over.low)).at_upper_end();
  shift_ = shift_terms(pair.shift, pair.cutoff,
                       {last.energy.at_upper_end(), last.force_over_r.at_upper_end()}, slope);
}

void SplineFit::find_start() {
  const double innermost = std::ldexp(pair_.cutoff, -octaves_below_cutoff);
  const auto energy = [this](double r) { return curve_.energy(r, pair_.parameters); };
  // Force / r must stay within a float's range, even in quanta.
  const auto too_large = [&](double r) {
    const double ratio = scales_.length / r;
    return scales_.energy > 0 && !(std::abs(energy(r)) * ratio * ratio < 0x1p80 * scales_.energy);
  };
  const double step = std::exp2(1.0 / 8);
  start_ = std::max(curve_.start, innermost);
  if (too_large(start_)) {
    while (start_ * step < end_ && too_large(start_ * step)) start_ *= step;
    return;
  }
  if (curve_.start > 0) return;
  // It settles as r goes to 0, unlike even a logarithm. Its value at 0 may well be 0 / 0.
  const double inner = energy(innermost);
  finite_at_zero_ = std::abs(energy(4 * innermost) - inner) <=
                    0.1 * std::abs(energy(1024 * innermost) - inner) + 1e-3 * std::abs(inner);
}

void SplineFit::refuse(std::string_view fault, double r) const {
  throw InputError(fmt::format(
      "{} {} r = {:.5g}, inside its cutoff of {:g}. Correct it, or leave that distance out with a "
      "larger r_min or a smaller cutoff.",
      curve_.name, fault, r, pair_.cutoff));
}

double SplineFit::checked_energy(double r) const {
  const double energy = curve_.energy(r, pair_.parameters);
  if (std::isfinite(energy)) return energy;
  // The distance that helps is the one at which the curve stops being finite.
  const auto finite = [this](double at) {
    return std::isfinite(curve_.energy(at, pair_.parameters));
  };
  double good = end_;
  while (good > start_ && !finite(good)) good *= 0.95;
  if (good <= start_) refuse("is not finite at", r);
  for (int halving = 0; halving < 40; ++halving) {
    const double middle = (good + r) / 2;
    (finite(middle) ? good : r) = middle;
  }
  refuse(r < good ? "is not finite just below" : "is not finite just above", r);
}

SplineFit::Interval SplineFit::piece(std::size_t index, int knot_bits) const {
  const double octave = std::ldexp(first_knot_, static_cast<int>(index >> knot_bits));
  const double width = std::ldexp(octave, -knot_bits);
  const double low = octave + width * static_cast<double>(index % (std::size_t{1} << knot_bits));
  return {low, low + width};
}

std::size_t SplineFit::piece_count(int knot_bits) const {
  const double last = end_ * end_ * (1 + margin) / first_knot_;
  const int octave = std::ilogb(last);
  const double pieces = std::ldexp(octave + std::ldexp(last, -octave) - 1, knot_bits);
  return static_cast<std::size_t>(pieces) + 1;
}

double SplineFit::scale(const Units& units) const {
  return units.length * units.length / first_knot_;
}

SplineFit::Fit SplineFit::fit(Interval interval) const {
  // An interval that juts out of the curve slides back in, and its cubic is extrapolated.
  const double width = interval.high - interval.low;
  const double high = std::min(std::max(interval.high, start_ * start_ + width), end_ * end_);
  const double low = std::max(high - width, start_ * start_);
  Chebyshev::Values energies{}, forces{};
  double peak = 0;
  for (std::size_t k = 0; k <= Chebyshev::degree; ++k) {
    const double r2 = (high + low + (high - low) * Chebyshev::node(k)) / 2;
    const double r = std::clamp(std::sqrt(r2), start_, end_);
    const double force = curve_.has_force ? curve_.force(r) : 0;
    const PairTerm<double> term = shift_.applied_to({checked_energy(r), force / r}, r);
    energies[k] = term.energy;
    forces[k] = term.force_over_r;
    peak = std::max(peak, std::abs(term.energy));
  }
  const Chebyshev energy = Chebyshev::through(energies);
  return {{low, high},
          energy,
          curve_.has_force ? Chebyshev::through(forces) : energy.derivative(-4 / (high - low)),
          peak};
}

double SplineFit::relative_error(const Fit& fit) const {
  const double r = std::sqrt(fit.over.high);
  // The slope just inside stands in where the force passes through zero, and the curve's scales
  // where it has died away.
  const double inside = std::max(0.92 * r, start_);
  const double slope = std::abs(checked_energy(inside) - checked_energy(r)) / (0.08 * r);
  const double force = std::max(
      {std::abs(fit.force_over_r.terms[0]) * r, slope, scales_.energy / scales_.length / 16});
  const double rounding = 1e-13 * std::abs(fit.energy.terms[0]) / (fit.over.high - fit.over.low);
  const double error = std::max(fit.force_over_r.error_of_cubic() - rounding, 0.0) * r;
  // Few pairs come very close, and there a formula such as (1 - exp(-r)) / r loses its digits.
  const double share = std::min(8 * r / scales_.length, 1.0);
  return error == 0 ? 0 : error / force * share * share * share;
}

int SplineFit::knot_bits(Precision precision) const {
  const double tolerance = precision == Precision::mixed ? 5e-7 : 3e-8;
  std::vector<std::size_t> suspects(piece_count(fewest_bits));
  for (std::size_t index = 0; index < suspects.size(); ++index) suspects[index] = index;

  for (int bits = fewest_bits;; ++bits) {
    const std::size_t count = piece_count(bits);
    const double allowed = bits < bits_for_kinks ? tolerance : rough;
    std::erase_if(suspects, [&](std::size_t index) {
      return index >= count || relative_error(fit(piece(index, bits))) <= allowed;
    });
    if (suspects.empty()) return bits;

    const auto [run, run_end] = longest_run(suspects);
    if (curve_.row_spacing > 0) {
      // What is left once the pieces are finer than the rows is the table's own roughness.
      const bool finer = std::ldexp(end_, -bits) < curve_.row_spacing;
      if ((finer && bits >= 8) || bits == 12) return bits;
    } else if (bits == most_bits || (bits >= bits_for_kinks && run <= 2)) {
      std::vector<Fit> fits;
      fits.reserve(suspects.size());
      for (const std::size_t index : suspects) fits.push_back(fit(piece(index, bits)));
      if (run > 64) {
        std::ignore = has_step(std::ranges::max(fits, {}, &Fit::peak));  // A pole is named as one.
        refuse("varies too quickly near", std::sqrt(piece(run_end, bits).low));
      }
      for (const Fit& each : fits) std::ignore = has_step(each);
      return bits;
    }
    std::vector<std::size_t> halves;
    for (const std::size_t index : suspects)
      halves.insert(halves.end(), {2 * index, 2 * index + 1});
    suspects = std::move(halves);
  }
}

// Closing in on the fault, a kink fades, a step stays and a pole grows.
bool SplineFit::has_step(const Fit& whole) const {
  const auto close_in = [this](Fit part) {
    for (int round = 0; round < 32; ++round) {
      // The two parts overlap and jut out, so that a fault near an end is not lost.
      const auto [low, high] = part.over;
      const double eighth = (high - low) / 8;
      const Fit lower = fit({low - eighth, high - 3 * eighth});
      const Fit upper = fit({low + 3 * eighth, high + eighth});
      part = lower.energy.error_of_cubic() > upper.energy.error_of_cubic() ? lower : upper;
    }
    return part;
  };
  const Fit near = close_in(whole);
  const Fit part = close_in(near);
  if (part.peak > 1.2 * near.peak + 1e-6 * scales_.energy) {
    refuse("is not finite: it has a pole at", std::sqrt(part.over.low));
  }
  return part.energy.error_of_cubic() > 0.05 * whole.energy.error_of_cubic();
}

void SplineFit::append(int knot_bits, const Units& units, std::vector<Cubic<double>>& energy_pieces,
                       std::vector<Cubic<double>>& force_pieces) const {
  const std::size_t below = energy_pieces.size();
  energy_pieces.push_back(constant(std::numeric_limits<double>::quiet_NaN()));
  force_pieces.push_back(energy_pieces.back());

  const bool may_step = curve_.row_spacing == 0 && knot_bits >= bits_for_kinks;
  const std::size_t count = piece_count(knot_bits);
  for (std::size_t index = 0; index < count; ++index) {
    const Interval interval = piece(index, knot_bits);
    const double width = interval.high - interval.low;
    Fit part = fit(interval);
    // A step in the energy has no force, as at an unshifted cutoff: a neighbour is carried on.
    if (may_step && relative_error(part) > rough && has_step(part)) {
      const double move = index < 2 ? 1.01 * width : -1.01 * width;
      part = fit({part.over.low + move, part.over.high + move});
    }
    const double half = (part.over.high - part.over.low) / 2;
    const double offset = (interval.low - part.over.low) / half - 1;
    const double slope = std::ldexp(width, knot_bits) / half;
    energy_pieces.push_back(part.energy.cubic(offset, slope, 1 / units.energy()));
    force_pieces.push_back(
        part.force_over_r.cubic(offset, slope, units.length * units.length / units.energy()));
  }
  if (finite_at_zero_) {
    energy_pieces[below] = constant(energy_pieces[below + 1].coefficients[0]);
    force_pieces[below] = constant(force_pieces[below + 1].coefficients[0]);
  }
}

}  // namespace warpstep::md
