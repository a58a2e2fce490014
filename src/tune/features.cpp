#include "tune/features.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>
#include <utility>

#include "tune/lattice.hpp"

namespace warpstep::tune {
namespace {

constexpr float size_weight = 0.25F;
constexpr float choice_weight = 0.1F;
constexpr float quirk_weight = 0.02F;

/// From 0 to 1, with the first few values further apart: going from one to two changes more than
/// going from seven to eight.
double place(std::size_t index, std::size_t count) {
  const auto steps = static_cast<double>(index);
  const auto last = static_cast<double>(count - 1);
  return ((steps / last) + (std::log1p(steps) / std::log1p(last))) / 2;
}

}  // namespace

std::vector<Feature> features_of(const std::vector<Knob>& knobs) {
  std::vector<Feature> features;
  for (std::size_t k = 0; k < knobs.size(); ++k) {
    const Knob& knob = knobs[k];
    const std::size_t count = knob.values.size();
    const auto add = [&](float weight, auto of_index) {
      std::vector<float> by_value(count);
      for (std::size_t i = 0; i < count; ++i) by_value[i] = static_cast<float>(of_index(i));
      if (std::ranges::min(by_value) == std::ranges::max(by_value)) return;
      features.push_back({.knob = k, .by_value = std::move(by_value), .weight = weight});
    };

    const auto identity = [](std::size_t i) { return i; };
    if (count <= 2 || !is_ordered(knob)) {
      add(choice_weight, identity);
      continue;
    }
    // A quantity acts mostly through its size, but each value may have a quirk of its own, and
    // hardware treats powers of two apart.
    add(size_weight, [&](std::size_t i) { return place(i, count); });
    add(quirk_weight, identity);
    add(quirk_weight, [&](std::size_t i) {
      const auto* whole = std::get_if<std::int64_t>(&knob.values[i]);
      return whole != nullptr &&
             (*whole == 0 || std::has_single_bit(static_cast<std::uint64_t>(*whole)));
    });
  }
  return features;
}

}  // namespace warpstep::tune
