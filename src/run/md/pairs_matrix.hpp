#pragma once

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cstddef>
#include <string>
#include <utility>
#include <vector>

#include "run/md/pairs_rule.hpp"
#include "run/md/parameters.hpp"

namespace warpstep::run {

/// A value for each pair of types: one number or a symmetric matrix, a ramp from one of those to
/// another, or a matrix with ramps in it.
class PairMatrix {
 public:
  explicit PairMatrix(double value) : from_{{value, value}}, to_(from_) {}

  PairMatrix(const Field& field, md::Range range, const System& system, Observer& observer)
      : side_(system.start.type_names.size()) {
    const auto read = [&](const Field& part) {
      if (!part.is_list()) return std::vector{read_value(part, range)};
      std::vector<md::Ramp> values = read_rows(part, range, system.start.type_names);
      system.check_order(part, observer);
      return values;
    };
    const bool has_ends = field.is_table() && field.find("from") && field.find("to");
    if (has_ends && std::ranges::any_of(field.entries(), &Field::is_list)) {
      field.allow({"from", "to"});
      from_ = read(field.require("from", ""));
      to_ = read(field.require("to", ""));
    } else {
      from_ = to_ = read(field);
    }
  }

  [[nodiscard]] md::Ramp at(TypePair pair) const {
    const std::size_t place = pair.first * side_ + pair.second;
    return {from_[from_.size() == 1 ? 0 : place].from, to_[to_.size() == 1 ? 0 : place].to};
  }

 private:
  static std::vector<md::Ramp> read_rows(const Field& field, md::Range range,
                                         const std::vector<std::string>& names) {
    const std::size_t side = names.size();
    const std::vector<Field> rows = field.items();
    const auto fits = [&](const Field& row) { return row.is_list() && row.items().size() == side; };
    if (rows.size() != side || !std::ranges::all_of(rows, fits)) {
      field.refuse(fmt::format(
          "is not a {0} by {0} matrix. Give one number, or a list of rows with a row and a column "
          "for each of system.types: {1}.",
          side, fmt::join(names, ", ")));
    }
    std::vector<md::Ramp> values;
    for (const Field& row : rows) {
      for (const Field& entry : row.items()) values.push_back(read_value(entry, range));
    }
    for (std::size_t row = 0; row < side; ++row) {
      for (std::size_t column = row + 1; column < side; ++column) {
        for (const auto end : {&md::Ramp::from, &md::Ramp::to}) {
          const double upper = values[row * side + column].*end;
          const double lower = values[column * side + row].*end;
          if (upper == lower) continue;
          field.refuse(
              fmt::format("is not symmetric: {0}-{1} is {2} and {1}-{0} is {3}. Make them equal.",
                          names[row], names[column], upper, lower));
        }
      }
    }
    return values;
  }

  std::size_t side_ = 0;
  std::vector<md::Ramp> from_, to_;  ///< One value, or the rows one after another.
};

}  // namespace warpstep::run
