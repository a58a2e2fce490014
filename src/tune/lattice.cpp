#include "tune/lattice.hpp"

#include <algorithm>
#include <utility>

#include "tune/stable_hash.hpp"
#include "warpstep/error.hpp"

namespace warpstep::tune {

Lattice::Lattice(Space space) : space_(std::move(space)) {
  for (const Knob& knob : knobs()) {
    if (knob.values.size() > (std::uint64_t{1} << 63U) / size_) {
      throw InputError(
          "The knobs have more than 2^63 combinations. Pin some, or use fewer values.");
    }
    strides_.push_back(size_);
    size_ *= knob.values.size();
  }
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
    point += static_cast<std::uint64_t>(value - values.begin()) * strides_[k];
  }
  return point;
}

Point Lattice::nearest(const Plan& wish) const { return find(space_.nearest(wish)).value_or(0); }

bool Lattice::valid(Point point) {
  if (!listed_.empty()) return std::ranges::binary_search(listed_, point);
  const auto known = validity_.find(point);
  if (known != validity_.end()) return known->second;
  return validity_[point] = space_.allows(plan(point));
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
