#include "warpstep/run.hpp"

#include <fmt/format.h>
#include <sys/resource.h>

#include <algorithm>
#include <csignal>

#include "cli/commands.hpp"
#include "parallel/communicator.hpp"
#include "run/output_folder.hpp"

namespace warpstep::cli {
namespace {

std::string line(std::string_view name, std::string_view value) {
  return fmt::format("  {:<18}{}\n", name, value);
}

std::string line_if_given(const Summary& summary, std::string_view quantity,
                          std::string_view name) {
  if (std::ranges::count(summary.quantities, quantity, &Quantity::name) == 0) return "";
  return line(name, fmt::format("{:g}", summary.quantity(quantity)));
}

std::string_view outcome(const Summary& summary) {
  return summary.finished ? "Ran" : "Stopped after";
}

std::string describe_md(const Summary& summary) {
  const double particles = std::max(1.0, static_cast<double>(summary.particles));
  const double speed = summary.quantity("steps_per_second");
  return fmt::format("{} {:.0f} steps in {:.3g} s: {:.{}f} steps per second\n", outcome(summary),
                     summary.quantity("steps"), summary.seconds, speed, speed < 100 ? 1 : 0) +
         line("time", fmt::format("{:g}", summary.time)) +
         line("temperature", fmt::format("{:g}", summary.quantity("temperature"))) +
         line("pressure", fmt::format("{:g}", summary.quantity("pressure"))) +
         line("potential energy",
              fmt::format("{:g} a particle", summary.quantity("potential_energy") / particles)) +
         line("total energy",
              fmt::format("{:g} a particle", summary.quantity("total_energy") / particles)) +
         line_if_given(summary, "density", "density") +
         line_if_given(summary, "max_force", "largest force") +
         line_if_given(summary, "swap_acceptance", "swaps accepted");
}

std::string describe_cluster(const Summary& summary) {
  std::string steps = fmt::format("{} {:.0f} block steps and {:.0f} particle steps in {:.3g} s\n",
                                  outcome(summary), summary.quantity("block_steps"),
                                  summary.quantity("particle_steps"), summary.seconds) +
                      line("time", fmt::format("{:g}", summary.time));
  // A large cluster is stopped without a last look.
  if (std::ranges::count(summary.quantities, "stars", &Quantity::name) == 0) return steps;
  return steps +
         line("bodies", fmt::format("{:.0f} stars, {:.0f} tracers", summary.quantity("stars"),
                                    summary.quantity("tracers"))) +
         line("total energy", fmt::format("{:g}", summary.quantity("total_energy"))) +
         line("energy error", fmt::format("{:.2g}", summary.quantity("energy_error"))) +
         line("virial ratio", fmt::format("{:g}", summary.quantity("virial_ratio"))) +
         line("core radius", fmt::format("{:g}", summary.quantity("core_radius"))) +
         line("bound mass", fmt::format("{:g}", summary.quantity("bound_mass")));
}

std::string describe_ensemble(const Summary& summary) {
  const double systems = summary.quantity("systems");
  return fmt::format("{} {:.0f} system-steps in {:.3g} s: {:.3g} per second\n", outcome(summary),
                     summary.quantity("system_steps"), summary.seconds,
                     summary.quantity("system_steps_per_second")) +
         line("time", fmt::format("{:g}", summary.time)) +
         line("systems", fmt::format("{:.0f}, of which {:.0f} stopped", systems,
                                     systems - summary.quantity("active"))) +
         line("energy error",
              fmt::format("{:.2g} at most, {:.2g} in the median", summary.quantity("energy_error"),
                          summary.quantity("median_energy_error")));
}

std::string describe_scan(const Summary& summary) {
  return fmt::format("Finished {:.0f} of {:.0f} runs in {:.3g} s\n",
                     summary.quantity("finished_runs"), summary.quantity("runs"), summary.seconds) +
         line("failed", fmt::format("{:.0f}", summary.quantity("failed_runs"))) +
         line_if_given(summary, "particle_steps_per_second", "particle-steps/s") +
         line("table", (summary.folder / run::files::points).string());
}

std::string describe_kind(const Summary& summary) {
  if (summary.scan) return describe_scan(summary);
  if (summary.kind == "md") return describe_md(summary);
  return summary.kind == "cluster" ? describe_cluster(summary) : describe_ensemble(summary);
}

std::string describe(const Summary& summary) {
  return describe_kind(summary) + line("plan", tune::to_string(summary.plan)) +
         line("state hash", fmt::format("{:016x}", summary.state_hash)) +
         line("output", summary.folder.string());
}

/// More runs of a scan can then go at once.
void allow_all_open_files() {
  if (rlimit files{}; getrlimit(RLIMIT_NOFILE, &files) == 0) {
    files.rlim_cur = files.rlim_max;
    setrlimit(RLIMIT_NOFILE, &files);
  }
}

/// One that any rank has caught, or zero. Every rank calls this.
int signal_to_any(parallel::Communicator* ranks) {
  const int own = Console::caught_signal();
  if (ranks == nullptr || ranks->broken()) return own;
  const auto any = static_cast<int>(ranks->reduce(own, parallel::Reduction::max));
  return own != 0 ? own : any;
}

/// A run that was cut short with no signal had no time left.
void account_for_stop(parallel::Communicator* ranks) {
  const int signal = signal_to_any(ranks);
  Console::count_as(signal != 0 ? signal : SIGALRM);
}

Summary run_to_a_stop(const RunArguments& arguments, Console& console) {
  parallel::Communicator* ranks = arguments.options.ranks;
  try {
    Summary summary = run_file(arguments.file, arguments.options, console);
    if (!summary.finished) account_for_stop(ranks);
    return summary;
  } catch (const run::StoppedBeforeStart&) {
    account_for_stop(ranks);
    throw;
  } catch (...) {
    Console::forget_signal();
    throw;
  }
}

}  // namespace

void run_command(const RunArguments& arguments, Console& console) {
  allow_all_open_files();
  const Summary summary = run_to_a_stop(arguments, console);
  if (console.json()) {
    console.print(summary.json());
  } else if (!console.quiet()) {
    console.print(describe(summary));
  }
  if (summary.finished) return;
  const bool timed_out = Console::caught_signal() == SIGALRM;
  const std::string_view cause = timed_out ? "Out of time" : "Interrupted";
  if (summary.scan) {
    console.warn(
        fmt::format("{} with {:.0f} of {:.0f} runs unfinished; --resume goes on with them.", cause,
                    summary.quantity("unfinished_runs"), summary.quantity("runs")));
  } else {
    const std::string when = summary.kind == "md"
                                 ? fmt::format("step {:.0f}", summary.quantity("step"))
                                 : fmt::format("time {:g}", summary.time);
    console.warn(fmt::format("{} at {}. Its state is in {}; --resume goes on from there.", cause,
                             when, (summary.folder / run::files::checkpoint).string()));
  }
}

}  // namespace warpstep::cli
