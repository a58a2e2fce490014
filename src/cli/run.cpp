#include "warpstep/run.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "cli/commands.hpp"
#include "run/output_folder.hpp"

namespace warpstep::cli {
namespace {

std::string describe(const Summary& summary) {
  const double particles = std::max(1.0, static_cast<double>(summary.particles));
  const double speed = summary.quantity("steps_per_second");
  std::string text =
      fmt::format("{} {:.0f} steps in {:.3g} s: {:.{}f} steps per second\n",
                  summary.finished ? "Ran" : "Stopped after", summary.quantity("steps"),
                  summary.seconds, speed, speed < 100 ? 1 : 0);
  const auto line = [&](std::string_view name, std::string_view value) {
    text += fmt::format("  {:<18}{}\n", name, value);
  };
  line("time", fmt::format("{:g}", summary.time));
  line("temperature", fmt::format("{:g}", summary.quantity("temperature")));
  line("pressure", fmt::format("{:g}", summary.quantity("pressure")));
  line("potential energy",
       fmt::format("{:g} a particle", summary.quantity("potential_energy") / particles));
  line("total energy",
       fmt::format("{:g} a particle", summary.quantity("total_energy") / particles));
  line("plan", tune::to_string(summary.plan));
  line("state hash", fmt::format("{:016x}", summary.state_hash));
  line("output", summary.folder.string());
  return text;
}

}  // namespace

void run_command(const RunArguments& arguments, Console& console) {
  if (arguments.resume) {
    throw InputError(
        "--resume is not available in this version. To go on from a run, name its final.gsd or "
        "checkpoint.gsd as system.file.");
  }
  Console::catch_signals();
  const Summary summary = run_file(arguments.file, arguments.options, console);
  if (console.json()) {
    console.print(summary.json());
  } else if (!console.quiet()) {
    console.print(describe(summary));
  }
  if (!summary.finished) {
    console.warn(fmt::format("Interrupted at step {:.0f}. Its state is in {}.",
                             summary.quantity("step"),
                             (summary.folder / run::files::checkpoint).string()));
  }
}

}  // namespace warpstep::cli
