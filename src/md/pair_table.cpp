#include "md/pair_table.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <map>
#include <tuple>
#include <utility>

#include "md/curve.hpp"
#include "md/geometry.hpp"
#include "md/physics.hpp"
#include "md/potentials.hpp"
#include "md/spline.hpp"
#include "md/tail.hpp"
#include "warpstep/error.hpp"

namespace warpstep::md {
namespace {

constexpr std::size_t max_spline_bytes = std::size_t{256} << 20;

/// Equal for interactions that are the same function of the distance.
auto shape_of(const PairInteraction& pair) {
  return std::tie(pair.curve, pair.potential, pair.parameters, pair.cutoff, pair.shift);
}
using Shape = decltype(shape_of(std::declval<const PairInteraction&>()));

bool acts(const PairInteraction& pair) {
  return pair.curve ? pair.cutoff > 0 : scales_of(pair).has_value();
}

std::ranges::minmax_result<double> diameter_range(const State& state) {
  if (state.diameters.empty()) return {0, 0};
  return std::ranges::minmax(state.diameters);
}

/// A layer with no shift can take one, since its entries' terms are zero.
bool can_share(const Layer<double>& a, const Layer<double>& b) {
  return a.potential == b.potential && a.sizing == b.sizing && a.nonadditivity == b.nonadditivity &&
         (a.shift == b.shift || a.shift == Shift::none || b.shift == Shift::none);
}

/// A line through the mean diameter that lies above an interaction's range. In the user's units.
Reach line_above(const PairInteraction& pair, double diameter_spread) {
  const double swelling = 1 + std::max(-pair.nonadditivity, 0.0) * diameter_spread;
  if (pair.sizing == Sizing::none) return {pair.cutoff, 0};
  if (pair.sizing == Sizing::scale) return {0, pair.cutoff / pair.reference * swelling};
  return {pair.cutoff - pair.reference, swelling};
}

/// The lowest line above two others, between two diameters.
Reach chord(Reach a, Reach b, double smallest, double largest) {
  const auto at = [](Reach line, double diameter) {
    return line.base + line.per_diameter * diameter;
  };
  if (at(a, smallest) >= at(b, smallest) && at(a, largest) >= at(b, largest)) return a;
  if (at(a, smallest) <= at(b, smallest) && at(a, largest) <= at(b, largest)) return b;
  const double low = std::max(at(a, smallest), at(b, smallest));
  const double slope = (std::max(at(a, largest), at(b, largest)) - low) / (largest - smallest);
  return {low - slope * smallest, slope};
}

/// The integer that `physics::knot_index` adds, as the bits of a Real.
template <class Real>
Real origin_of(double first_piece, int knot_bits) {
  const int lowest = physics::knot_index(static_cast<Real>(1 - 0x1p-24), Real{0}, knot_bits);
  return physics::same_bits<Real>(static_cast<Fixed<Real>>(first_piece - lowest));
}

template <class Real, std::size_t size>
std::array<Real, size> rounded(const std::array<double, size>& values) {
  std::array<Real, size> converted{};
  for (std::size_t index = 0; index < size; ++index) {
    converted[index] = static_cast<Real>(values[index]);
  }
  return converted;
}

template <class Real>
std::vector<Cubic<Real>> rounded(const std::vector<Cubic<double>>& pieces) {
  std::vector<Cubic<Real>> converted;
  converted.reserve(pieces.size());
  for (const Cubic<double>& piece : pieces)
    converted.push_back({rounded<Real>(piece.coefficients)});
  return converted;
}

}  // namespace

PairTable::PairTable(const std::vector<PairInteraction>& pairs, std::size_t type_count,
                     const State& state, const PairNeeds& needs)
    : types(static_cast<int>(std::max<std::size_t>(type_count, 1))),
      half_width_(needs.any_box ? std::numeric_limits<double>::infinity()
                                : smallest_width(state.frame) / 2) {
  max_cutoff = std::max(longest_cutoff(pairs, state), needs.friction_cutoff);
  Acting acting;
  for (const PairInteraction& pair : pairs) {
    if (acts(pair)) acting.push_back(&pair);
  }
  add_layers(acting, state);
  find_reaches(acting, state, needs.friction_cutoff);
  add_tails(acting, state);
  form = choose_form(needs, state.frame.tilted());
}

std::array<std::size_t, 2> PairTable::places_of(const PairInteraction& pair) const {
  return {pair.first_type * types + pair.second_type, pair.second_type * types + pair.first_type};
}

void PairTable::add_layers(const Acting& acting, const State& state) {
  struct Shared {
    SplineFit fit;
    std::optional<std::size_t> first_piece{};
  };
  std::map<Shape, Shared> splines;
  std::size_t pieces = 0;
  for (const PairInteraction* pair : acting) {
    if (!pair->curve || splines.contains(shape_of(*pair))) continue;
    const SplineFit& fit =
        splines.emplace(shape_of(*pair), Shared{SplineFit(*pair)}).first->second.fit;
    if (const int bits = fit.knot_bits(state.precision); bits > knot_bits) {
      pieces <<= bits - knot_bits;
      knot_bits = bits;
    }
    pieces += fit.piece_count(knot_bits);
    if (pieces * 2 * sizeof(Cubic<double>) > max_spline_bytes) {
      throw InputError(fmt::format(
          "The formulas and tables need more than the limit of {} MiB, which {} different ones "
          "have reached. Give them an r_min, or use fewer types: `diameters` scales one potential "
          "to particles of any size.",
          max_spline_bytes >> 20, splines.size()));
    }
  }

  const Units& units = state.units;
  for (const PairInteraction* pair : acting) {
    if (!pair->curve) {
      place(*pair, layer_of(*pair, units));
      continue;
    }
    auto& [fit, first_piece] = splines.at(shape_of(*pair));
    if (!first_piece) {
      first_piece = force_pieces_.size();
      fit.append(knot_bits, units, energy_pieces_, force_pieces_);
    }
    const double cutoff = pair->cutoff / units.length;
    place(*pair, {.layer = {.nonadditivity = pair->nonadditivity * units.length,
                            .potential = spline_kind,
                            .sizing = pair->sizing,
                            .knot_bits = static_cast<std::uint8_t>(knot_bits)},
                  .entry = {.coefficients = {fit.scale(units), static_cast<double>(*first_piece)},
                            .cutoff2 = cutoff * cutoff,
                            .shift = {},
                            .reference = pair->reference / units.length},
                  .energy_shift = 0});
  }
  if (layers_.empty()) add_layer({.potential = potential_named(physics::LennardJones::name).kind});
}

void PairTable::add_layer(const Layer<double>& layer) {
  layers_.push_back(layer);
  layers = static_cast<int>(layers_.size());
  entries_.resize(layers_.size() * types * types);
  energy_shifts.resize(entries_.size());
  sized = sized || layer.sizing != Sizing::none;
}

void PairTable::place(const PairInteraction& pair, const LoneLayer& lone) {
  const std::size_t layer_size = static_cast<std::size_t>(types) * types;
  const std::array<std::size_t, 2> places = places_of(pair);
  std::size_t index = 0;
  while (index < layers_.size() && !(can_share(layers_[index], lone.layer) &&
                                     entries_.at(index * layer_size + places[0]).cutoff2 == 0)) {
    ++index;
  }
  if (index == layers_.size()) add_layer(lone.layer);

  Layer<double>& layer = layers_[index];
  if (layer.shift == Shift::none) layer.shift = lone.layer.shift;
  shifts_force = shifts_force || layer.shift == Shift::force;
  for (std::size_t k = 0; k < layer.whole.size(); ++k) {
    if (layer.whole[k] != lone.layer.whole[k]) layer.whole[k] = 0;
  }
  for (const std::size_t within : places) {
    entries_.at(index * layer_size + within) = lone.entry;
    energy_shifts[index * layer_size + within] = lone.energy_shift;
  }
}

void PairTable::find_reaches(const Acting& acting, const State& state, double friction_cutoff) {
  const double length = state.units.length;
  const auto [smallest, largest] = diameter_range(state);
  reaches.assign(static_cast<std::size_t>(types) * types, {.base = friction_cutoff});
  for (const PairInteraction* pair : acting) {
    Reach line = line_above(*pair, (largest - smallest) * length);
    line.base /= length;
    const auto [place, mirror] = places_of(*pair);
    reaches[place] = reaches[mirror] = chord(line, reaches[place], smallest, largest);
  }
}

void PairTable::add_tails(const Acting& acting, const State& state) {
  if (std::ranges::none_of(acting, &PairInteraction::tail)) return;
  std::vector<double> counts(types);
  for (const std::uint32_t type : state.types) ++counts[type];
  const int dimensions = state.box.dimensions;
  const double unit = state.units.energy() * std::pow(state.units.length, dimensions);
  std::map<Shape, Tail> tails;
  for (const PairInteraction* pair : acting) {
    if (!pair->tail) continue;
    const auto [known, is_new] = tails.try_emplace(shape_of(*pair));
    if (is_new) known->second = tail_of(*pair, dimensions);
    const double share = pair->first_type == pair->second_type ? 0.5 : 1.0;
    const double weight = share * counts[pair->first_type] * counts[pair->second_type] / unit;
    tail_energy += weight * known->second.energy;
    tail_virial += weight * known->second.virial;
  }
}

PairForm PairTable::choose_form(const PairNeeds& needs, bool tilted) const {
  const Layer<double>& layer = layers_.front();
  if (layers > 1 || sized || needs.friction_cutoff > 0) return PairForm::general;
  if (layer.potential == spline_kind) return needs.virial ? PairForm::general : PairForm::spline;
  if (layer.potential != potential_named(physics::LennardJones::name).kind ||
      layer.shift == Shift::smooth) {
    return PairForm::general;
  }
  if (tilted || needs.any_box || needs.virial || shifts_force) {
    return PairForm::lennard_jones;
  }
  for (std::size_t index = 0; index < entries_.size(); ++index) {
    if (entries_[index].coefficients != entries_[0].coefficients ||
        entries_[index].cutoff2 != entries_[0].cutoff2 ||
        energy_shifts[index] != energy_shifts[0]) {
      return PairForm::mixture;
    }
  }
  return PairForm::single;
}

template <class Real>
std::vector<LayerEntry<Real>> PairTable::layer_entries() const {
  // Half a box apart, both particles see the other on the same side. Rounding must not let such a
  // pair inside a cutoff of exactly half the box, or it would break Newton's third law.
  constexpr double epsilon = std::numeric_limits<Real>::epsilon();
  const double max_cutoff2 = half_width_ * half_width_ * (1 - 8 * epsilon);
  const double sized_factor = max_cutoff > half_width_ * (1 - 16 * epsilon) ? 1 - 64 * epsilon : 1;
  std::vector<LayerEntry<Real>> converted;
  converted.reserve(entries_.size());
  for (const LayerEntry<double>& entry : entries_) {
    const Layer<double>& layer = layers_[converted.size() / types / types];
    const double cutoff2 = layer.sizing == Sizing::none ? std::min(entry.cutoff2, max_cutoff2)
                                                        : entry.cutoff2 * sized_factor;
    converted.push_back({rounded<Real>(entry.coefficients), static_cast<Real>(cutoff2),
                         rounded<Real>(entry.shift), static_cast<Real>(entry.reference)});
    if (layer.potential == spline_kind) {
      converted.back().coefficients[1] = origin_of<Real>(entry.coefficients[1], knot_bits);
    }
  }
  return converted;
}

template <class Real>
std::vector<PairEntry<Real>> PairTable::entries() const {
  std::vector<PairEntry<Real>> converted;
  converted.reserve(entries_.size());
  for (const LayerEntry<Real>& entry : layer_entries<Real>()) {
    converted.push_back(
        {{entry.coefficients[0], entry.coefficients[1]}, entry.cutoff2, entry.shift[0]});
  }
  return converted;
}

template <class Real>
PairView<Real> PairTable::view(Shelf& shelf) const {
  std::vector<Layer<Real>> converted;
  converted.reserve(layers_.size());
  for (const Layer<double>& layer : layers_) {
    converted.push_back({static_cast<Real>(layer.nonadditivity), layer.potential, layer.whole,
                         layer.sizing, layer.shift, layer.knot_bits});
  }
  return {
      .types = types,
      .layer_count = layers,
      .layers = shelf.keep(converted),
      .entries = shelf.keep(layer_entries<Real>()),
      .energy_shifts = shelf.keep(std::vector<Real>(energy_shifts.begin(), energy_shifts.end())),
      .force_pieces = shelf.keep(rounded<Real>(force_pieces_)),
      .energy_pieces = shelf.keep(rounded<Real>(energy_pieces_))};
}

template std::vector<PairEntry<float>> PairTable::entries() const;
template std::vector<PairEntry<double>> PairTable::entries() const;
template PairView<float> PairTable::view(Shelf&) const;
template PairView<double> PairTable::view(Shelf&) const;

double longest_cutoff(const std::vector<PairInteraction>& pairs, const State& state) {
  const double length = state.units.length;
  const auto [smallest, largest] = diameter_range(state);
  double longest = 0;
  for (const PairInteraction& pair : pairs) {
    if (acts(pair))
      longest = std::max(longest, reach_of(pair, smallest * length, largest * length));
  }
  return longest / length;
}

std::optional<std::string> explain_pair(const std::vector<PairInteraction>& pairs,
                                        const State& state, std::size_t particle, std::size_t other,
                                        double distance) {
  const std::size_t type = state.types[particle];
  const std::size_t other_type = state.types[other];
  const auto diameter = [&](std::size_t id) {
    return state.diameters.empty() ? 0 : state.diameters[id] * state.units.length;
  };
  for (const PairInteraction& pair : pairs) {
    if (!pair.curve || pair.cutoff == 0 ||
        std::minmax(pair.first_type, pair.second_type) != std::minmax(type, other_type)) {
      continue;
    }
    const Layer<double> layer{.nonadditivity = pair.nonadditivity, .sizing = pair.sizing};
    const double r2 = physics::sized_pair(layer, distance * distance, pair.reference,
                                          diameter(particle), diameter(other))
                          .r2;
    const double closest = SplineFit(pair).closest();
    if (r2 >= closest * closest) continue;
    return fmt::format("closer than {} reaches (r = {:.4g}{})", pair.curve->name, closest,
                       pair.sizing == Sizing::none ? "" : ", before their diameters are applied");
  }
  return std::nullopt;
}

}  // namespace warpstep::md
