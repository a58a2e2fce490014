#pragma once

#include <filesystem>
#include <span>
#include <string_view>

#include "run/csv.hpp"
#include "warpstep/run.hpp"

namespace warpstep::run {

/// A table such as log.csv: `stage`, and a column for each quantity. The first row's names make the
/// header.
class Log {
 public:
  explicit Log(const std::filesystem::path& path) : file_(path) {}

  /// A NaN stands for a quantity that has no value in this row, and leaves its cell empty.
  void write(std::string_view stage, std::span<const Quantity> quantities);

 private:
  TextFile file_;
  bool has_header_ = false;
};

}  // namespace warpstep::run
