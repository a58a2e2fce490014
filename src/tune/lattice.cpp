#include "tune/lattice.hpp"

#include <algorithm>
#include <bit>
#include <utility>

#include "tune/stable_hash.hpp"
#include "warpstep/error.hpp"

namespace warpstep::tune {

Lattice::Lattice(Space space) : space_(std::move(space)) {
  int shift = 0;
  for (const Knob& knob : knobs()) {
    const auto bits = static_cast<int>(std::bit_width(knob.values.size() - 1));
    if (shift + bits > 63) {
      throw InputError(
          "A plan of these knobs does not fit 63 bits. Pin some, or use fewer values.");
    }
    fields_.push_back({.shift = shift, .mask = (Point{1} << bits) - 1});
    shift += bits;
    size_ *= knob.values.size();
  }
}

Point Lattice::member(std::uint64_t i) const {
  if (!listed_.empty()) return listed_[i];
  Point point = 0;
  for (std::size_t k = 0; k < knobs().size(); ++k) {
    point = with_digit(point, k, i % knobs()[k].values.size());
    i /= knobs()[k].values.size();
  }
  return point;
}

void Lattice::restrict_to(std::vector<Point> points) {
  listed_ = std::move(points);
  std::ranges::sort(listed_);
}

Plan Lattice::plan(Point point) const {
  Plan plan;
  for (std::size_t k = 0; k < knobs().size(); ++k) {
    plan.emplace(knobs()[k].name, knobs()[k].values[digit(point, k)]);
  }
  return plan;
}

Plan Lattice::choices(Point point) const {
  Plan chosen = plan(point);
  for (const Knob& knob : knobs()) {
    if (knob.values.size() == 1) chosen.erase(knob.name);
  }
  return chosen;
}

std::optional<Point> Lattice::find(const Plan& plan) const {
  Point point = 0;
  for (std::size_t k = 0; k < knobs().size(); ++k) {
    const std::vector<Value>& values = knobs()[k].values;
    if (values.size() == 1) continue;
    const auto entry = plan.find(knobs()[k].name);
    if (entry == plan.end()) return std::nullopt;
    const auto value = std::ranges::find(values, entry->second);
    if (value == values.end()) return std::nullopt;
    point = with_digit(point, k, static_cast<std::size_t>(value - values.begin()));
  }
  return point;
}

Point Lattice::nearest(const Plan& wish) const { return find(space_.nearest(wish)).value_or(0); }

bool Lattice::valid(Point point) {
  if (!listed_.empty()) return std::ranges::binary_search(listed_, point);
  const auto known = validity_.find(point);
  if (known != validity_.end()) return known->second;
  for (std::size_t k = 0; k < knobs().size(); ++k) {
    asked_[knobs()[k].name] = knobs()[k].values[digit(point, k)];
  }
  return validity_[point] = space_.allows(asked_);
}

std::string fingerprint(const Space& space) {
  std::string text;
  for (const Knob& knob : space.knobs()) {
    text += knob.name + '=';
    for (const Value& value : knob.values) text += to_string(value) + ',';
  }
  return stable_hash(text);
}

bool is_ordered(const Knob& knob) {
  const Value& value = knob.values.front();
  return std::holds_alternative<std::int64_t>(value) || std::holds_alternative<double>(value);
}

}  // namespace warpstep::tune
