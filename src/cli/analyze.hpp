#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "analysis/table.hpp"
#include "cli/console.hpp"

namespace warpstep::cli {

/// Each analysis has options for some of these.
struct AnalyzeArguments {
  std::string file;
  std::string stage;
  std::optional<int> dimensions;
  std::optional<double> dt;

  // For frames.
  std::int64_t first = 0;
  std::optional<std::int64_t> last;
  std::int64_t every = 1;
  std::vector<double> box;
  bool merge_types = false;
  std::string atom_style;
  std::vector<std::string> columns;
  int threads = 0;

  std::optional<double> range;
  std::optional<std::int64_t> bins;
  std::optional<double> vectors;
  std::string axes;
  std::vector<double> wavenumbers;
  std::optional<std::int64_t> lags;
  bool keep_drift = false;

  // For logs.
  double discard = 0;
  std::optional<double> particles;
  std::optional<double> window;
};

/// `name` is the sub-command's.
void analyze_command(std::string_view name, const AnalyzeArguments& arguments, Console& console);

/// "log" and "viscosity".
void analyze_log_command(std::string_view name, const AnalyzeArguments& arguments,
                         Console& console);

/// Whether `--stage` picks a stage with this label. A name picks all its repeats, "name#k".
bool picks_stage(std::string_view wanted, std::string_view label);

/// The name of the stage that `wanted` is the number of, with a note; nothing if there is none.
/// `labels` are in the file's order.
std::optional<std::string> stage_numbered(std::string_view wanted,
                                          const std::vector<std::string>& labels, Console& console);

[[noreturn]] void refuse_stage(const AnalyzeArguments& arguments,
                               const std::vector<std::string>& labels);

/// As CSV, or as lists in `report`.
void print_table(const analysis::Table& table, run::Node report, Console& console);

}  // namespace warpstep::cli
