#pragma once

#include <cstddef>
#include <optional>
#include <vector>

#include "run/field.hpp"

namespace warpstep::run {

/// A row of values: a list, or `{ from, to, points }`, evenly spaced or with `log = true` evenly in
/// the logarithm. A range takes no memory, so that a vast one can be refused by its size.
class Axis {
 public:
  /// Nothing if `field` has neither form.
  static std::optional<Axis> find(const Field& field);

  [[nodiscard]] std::size_t size() const { return size_; }
  [[nodiscard]] double operator[](std::size_t index) const;

 private:
  std::size_t size_ = 0;
  std::vector<double> listed_;
  double from_ = 0;
  double to_ = 0;
  bool logarithmic_ = false;
};

}  // namespace warpstep::run
