#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "analysis/thermodynamics.hpp"
#include "cli/analyze.hpp"
#include "io/log_file.hpp"
#include "run/csv.hpp"
#include "run/csv_table.hpp"

namespace warpstep::cli {
namespace {

struct Stage {
  std::string label;
  analysis::Table rows{};
};

std::vector<Stage> choose_stages(io::LogFile& log, const AnalyzeArguments& arguments,
                                 Console& console) {
  if (arguments.discard >= 1) {
    throw InputError(
        "--discard is the share of each stage to leave out. Give less than 1, like 0.2.");
  }
  std::vector<std::string> labels(log.stages.size());
  std::ranges::transform(log.stages, labels.begin(), &io::LogStage::label);
  std::string wanted = arguments.stage;
  if (std::ranges::none_of(labels,
                           [&](const std::string& label) { return picks_stage(wanted, label); })) {
    wanted = stage_numbered(wanted, labels, console).value_or(wanted);
  }
  std::vector<Stage> stages;
  for (io::LogStage& each : log.stages) {
    if (!picks_stage(wanted, each.label)) continue;
    stages.push_back({each.label});
    for (std::size_t column = 0; column < each.names.size(); ++column) {
      std::vector<double>& values = each.columns[column];
      const auto early =
          static_cast<std::ptrdiff_t>(arguments.discard * static_cast<double>(values.size()));
      values.erase(values.begin(), values.begin() + early);
      stages.back().rows.push_back({each.names[column], std::move(values)});
    }
  }
  if (stages.empty()) refuse_stage(arguments, labels);
  return stages;
}

void print_summaries(const std::vector<Stage>& stages, const analysis::LogOptions& options,
                     Console& console) {
  run::Node report;
  run::Node& by_stage = report.set("stages", run::Node::Table{});
  std::string text = run::csv_row({"stage", "quantity", "mean", "error", "samples"});
  for (const Stage& stage : stages) {
    const analysis::LogSummary summary = analysis::summarize_log(stage.rows, options);
    for (const std::string& remark : summary.remarks) {
      console.note(fmt::format("Stage {}: {}", stage.label, remark));
    }
    run::Node& by_quantity = by_stage.set(stage.label, run::Node::Table{});
    for (const auto& [quantity, estimate] : summary.entries) {
      run::Node& entry = by_quantity.set(quantity, run::Node::Table{});
      entry.set("mean", estimate.value);
      entry.set("error", estimate.error);
      entry.set("samples", static_cast<std::int64_t>(estimate.samples));
      text += run::csv_row({run::csv_text(stage.label), run::csv_text(quantity),
                            run::csv_number(estimate.value), run::csv_number(estimate.error),
                            std::to_string(estimate.samples)});
    }
  }
  console.result(report, text);
}

}  // namespace

void analyze_log_command(std::string_view name, const AnalyzeArguments& arguments,
                         Console& console) {
  io::LogFile log = io::read_log(arguments.file);
  for (const std::string& warning : log.warnings) console.warn(warning);
  const std::vector<Stage> stages = choose_stages(log, arguments, console);
  const analysis::LogOptions options = {.dimensions = arguments.dimensions.value_or(3),
                                        .particles = arguments.particles,
                                        .dt = arguments.dt,
                                        .window = arguments.window,
                                        .units = log.units.empty() ? "lj" : log.units};
  if (name == "log") return print_summaries(stages, options, console);

  const Stage& stage = stages.back();
  if (stages.size() > 1) {
    console.note(fmt::format("This is of the last stage, {}. --stage picks another.", stage.label));
  }
  try {
    print_table(analysis::stress_correlation(stage.rows, options), {}, console);
  } catch (const InputError& error) {
    throw InputError(fmt::format("{}, stage {}: {}", arguments.file, stage.label, error.what()));
  }
}

}  // namespace warpstep::cli
