#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "warpstep/tune/space.hpp"

namespace warpstep::tune {

/// A combination of values, as one number with a field of bits for each knob.
using Point = std::uint64_t;

/// Numbers the combinations of a space. It asks the rules only about points that are looked at, so
/// a space of millions costs a short run nothing.
class Lattice {
 public:
  /// Throws InputError if the knobs need more than 63 bits.
  explicit Lattice(Space space);

  /// Makes these the only valid points. Drawing at random would never find those of a sparse space.
  void restrict_to(std::vector<Point> points);

  [[nodiscard]] const Space& space() const { return space_; }
  [[nodiscard]] const std::vector<Knob>& knobs() const { return space_.knobs(); }

  /// The index of a knob's value.
  [[nodiscard]] std::size_t digit(Point point, std::size_t knob) const {
    return (point >> fields_[knob].shift) & fields_[knob].mask;
  }
  [[nodiscard]] Point with_digit(Point point, std::size_t knob, std::size_t index) const {
    return point + ((index - digit(point, knob)) << fields_[knob].shift);
  }

  [[nodiscard]] Plan plan(Point point) const;
  /// The plan without the knobs that have only one value.
  [[nodiscard]] Plan choices(Point point) const;
  /// Nothing if a knob with several values has none of them in `plan`. The rules are not asked.
  [[nodiscard]] std::optional<Point> find(const Plan& plan) const;
  /// As `Space::nearest`.
  [[nodiscard]] Point nearest(const Plan& wish) const;
  bool valid(Point point);

  /// Every valid point is `member(i)` for some i below `size()`; other members may be invalid.
  [[nodiscard]] std::uint64_t size() const { return listed_.empty() ? size_ : listed_.size(); }
  [[nodiscard]] Point member(std::uint64_t i) const;

 private:
  struct Field {
    int shift = 0;
    Point mask = 0;
  };

  Space space_;
  std::vector<Field> fields_;
  std::uint64_t size_ = 1;
  std::vector<Point> listed_;
  std::unordered_map<Point, bool> validity_;
  Plan asked_;  ///< Reused, since building a plan costs more than most rules.
};

/// A short text that changes with the knobs or their values.
std::string fingerprint(const Space& space);

/// Whether a knob's values are quantities, of which neighbours behave alike.
bool is_ordered(const Knob& knob);

}  // namespace warpstep::tune
