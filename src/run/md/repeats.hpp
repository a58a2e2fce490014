#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <vector>

#include "run/field.hpp"
#include "warpstep/run.hpp"

namespace warpstep::run {

/// Each repetition's values are checked before a run starts, and kept.
inline constexpr std::int64_t max_repetitions_with_variables = 10'000;

/// A `[[repeat]]`: stages that follow one another, run in turn so many times.
class Repeat {
 public:
  Repeat(const Field& table, std::span<const std::string> labels);

  [[nodiscard]] const Field& table() const { return table_; }
  [[nodiscard]] std::size_t first() const { return first_; }
  [[nodiscard]] std::size_t last() const { return last_; }
  [[nodiscard]] std::int64_t times() const { return times_; }
  [[nodiscard]] bool holds(std::size_t stage) const { return first_ <= stage && stage <= last_; }

  /// If `stage` has a value like "$T", calls `read` for each repetition, with a copy that has the
  /// number in its place. The defaults that all the copies get are then written into `stage`.
  void expand(const Field& stage, const std::function<void(const Field&)>& read);

  /// Call it once every stage is expanded.
  void warn_of_unused(Observer& observer) const;

 private:
  struct Variable {
    Field field;
    std::vector<double> values;
    bool used = false;
  };

  void read_times();
  /// Returns whether `field` held any variable.
  bool substitute(const Field& field, std::int64_t repetition);

  Field table_;
  std::size_t first_ = 0, last_ = 0;
  std::int64_t times_ = 0;
  std::vector<Variable> variables_;
};

}  // namespace warpstep::run
