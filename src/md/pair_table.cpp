#include "md/pair_table.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "md/geometry.hpp"
#include "md/physics.hpp"
#include "md/potentials.hpp"

namespace warpstep::md {
namespace {

struct ShiftedEntry {
  PairEntry<double> entry;
  double energy_shift;
};

ShiftedEntry make_entry(const PairInteraction& pair, const Units& units) {
  const double cutoff = pair.cutoff / units.length;
  PairEntry<double> entry{coefficients_of(pair, units), std::numeric_limits<double>::infinity(), 0};
  const PairTerm<double> at_cutoff = physics::truncated_pair<false>(cutoff * cutoff, entry);
  entry.cutoff2 = cutoff * cutoff;
  if (pair.shift == Shift::none) return {entry, 0};
  if (pair.shift == Shift::force) entry.force_shift = at_cutoff.force_over_r * cutoff;
  return {entry, -at_cutoff.energy - entry.force_shift * cutoff};
}

bool same_force(const PairEntry<double>& a, const PairEntry<double>& b) {
  return a.coefficients == b.coefficients && a.cutoff2 == b.cutoff2 &&
         a.force_shift == b.force_shift;
}

}  // namespace

PairTable::PairTable(const std::vector<PairInteraction>& pairs, std::size_t type_count,
                     const State& state)
    : types(static_cast<int>(std::max<std::size_t>(type_count, 1))),
      half_width_(smallest_width(state.frame) / 2) {
  const auto side = static_cast<std::size_t>(types);
  const std::size_t layer_size = side * side;
  entries_.resize(layer_size);
  energy_shifts.resize(layer_size);

  std::vector<int> layers_used(layer_size);
  for (const PairInteraction& pair : pairs) {
    if (!scales_of(pair)) continue;
    const auto [low, high] = std::minmax(pair.first_type, pair.second_type);
    const int layer = layers_used.at(low * side + high)++;
    layers = std::max(layers, layer + 1);
    entries_.resize(layers * layer_size);
    energy_shifts.resize(layers * layer_size);

    const ShiftedEntry shifted = make_entry(pair, state.units);
    for (const std::size_t within : {low * side + high, high * side + low}) {
      entries_[layer * layer_size + within] = shifted.entry;
      energy_shifts[layer * layer_size + within] = shifted.energy_shift;
    }
    max_cutoff = std::max(max_cutoff, pair.cutoff / state.units.length);
  }

  const auto shifts_force = [](const auto& entry) { return entry.force_shift != 0; };
  const auto like_first = [this](const auto& entry) { return same_force(entry, entries_[0]); };
  const auto shift_like_first = [this](double shift) { return shift == energy_shifts[0]; };
  if (layers > 1 || state.frame.tilted() || std::ranges::any_of(entries_, shifts_force)) {
    form = PairForm::general;
  } else if (!std::ranges::all_of(entries_, like_first) ||
             !std::ranges::all_of(energy_shifts, shift_like_first)) {
    form = PairForm::mixture;
  }
}

template <class Real>
std::vector<PairEntry<Real>> PairTable::entries() const {
  // Half a box apart, both particles see the other on the same side. Rounding must not let such a
  // pair inside a cutoff of exactly half the box, or it would break Newton's third law.
  const double max_cutoff2 =
      half_width_ * half_width_ * (1 - 8 * std::numeric_limits<Real>::epsilon());
  std::vector<PairEntry<Real>> converted;
  converted.reserve(entries_.size());
  for (const PairEntry<double>& entry : entries_) {
    converted.push_back(
        {{static_cast<Real>(entry.coefficients[0]), static_cast<Real>(entry.coefficients[1])},
         static_cast<Real>(std::min(entry.cutoff2, max_cutoff2)),
         static_cast<Real>(entry.force_shift)});
  }
  return converted;
}

template std::vector<PairEntry<float>> PairTable::entries() const;
template std::vector<PairEntry<double>> PairTable::entries() const;

}  // namespace warpstep::md
