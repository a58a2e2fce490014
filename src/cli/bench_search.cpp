#include <fmt/format.h>

#include "cli/commands.hpp"
#include "run/measured_space.hpp"
#include "warpstep/tune/replay.hpp"

namespace warpstep::cli {

void bench_search_command(const BenchSearchArguments& arguments, Console& console) {
  const tune::MeasuredSpace space = run::read_measured_space(arguments.file);
  tune::Replay replay;
  try {
    replay = tune::replay(space, arguments.evaluations, arguments.seeds);
  } catch (const InputError& error) {
    throw InputError(fmt::format("{}: {}", arguments.file, error.what()));
  }
  run::Node report;
  report.set("ratio", replay.ratio);
  report.set("plans", std::ssize(space.rows));
  report.set("evaluations", std::int64_t{arguments.evaluations});
  report.set("seeds", std::int64_t{arguments.seeds});
  report.set("best_time", replay.best_time);
  report.set("ratios", run::list_of(replay.ratios));
  console.result(
      report, fmt::format("In {} evaluations of {} plans, the search found {:.3f} times the best "
                          "time ({:g}), as a mean over {} seeds.\n",
                          arguments.evaluations, space.rows.size(), replay.ratio, replay.best_time,
                          arguments.seeds));
}

}  // namespace warpstep::cli
