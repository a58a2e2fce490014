#include "cli/main.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <CLI/CLI.hpp>
#include <algorithm>
#include <cmath>
#include <csignal>
#include <cstdlib>
#include <exception>
#include <functional>
#include <string>
#include <tuple>
#include <vector>

#include "cli/commands.hpp"
#include "cli/launch.hpp"
#include "run/analyze/analyze.hpp"
#include "run/field.hpp"
#include "run/host.hpp"
#include "run/ranks.hpp"
#include "warpstep/version.hpp"

namespace warpstep::cli {
namespace {

constexpr int run_failed = 1;
constexpr int bad_input = 2;
constexpr int signalled = 128;

/// CLI11's own checks let NaN through, and print their bounds to 300 digits.
CLI::Validator at_least(double least) {
  return {[least](const std::string& text) -> std::string {
            char* end = nullptr;
            const double value = std::strtod(text.c_str(), &end);
            if (*end == '\0' && std::isfinite(value) && value >= least) return "";
            return fmt::format("{} is not a number of at least {}", text, least);
          },
          ""};
}

void add_run_options(CLI::App& command, RunOptions& options) {
  command
      .add_option("--set", options.overrides, "Change a key of the run file, like system.cells=20")
      ->type_name("KEY=VALUE")
      ->multi_option_policy(CLI::MultiOptionPolicy::TakeAll)
      ->allow_extra_args(false);
  command.add_option("--device", options.device, "auto (the default), cpu, gpu or gpu:N");
  command.add_option("--threads", options.threads, "CPU threads; by default the usable cores")
      ->check(at_least(1));
}

void add_input_options(CLI::App& command, InputArguments& input) {
  command.add_option("--from", input.format, "The input's format; by default its content tells");
  command.add_option("--atom-style", input.atom_style, "Of a LAMMPS data file that leaves it open");
  command.add_option("--columns", input.columns, "Of a table with no header, like mass,x,y,z")
      ->delimiter(',')
      ->allow_extra_args(false)
      ->multi_option_policy(CLI::MultiOptionPolicy::TakeAll);
}

template <class Value>
void add_analysis_option(CLI::App& command, const run::analyze::Option& option, Value& value) {
  const std::string flag = fmt::format("--{}", option.name);
  if constexpr (std::is_same_v<Value, bool>) {
    command.add_flag(flag, value)->description(std::string(option.help));
  } else {
    CLI::Option* added = command.add_option(flag, value, std::string(option.help));
    if (added->get_items_expected_max() == 1) return;
    added->delimiter(',')->allow_extra_args(false)->multi_option_policy(
        CLI::MultiOptionPolicy::TakeAll);
  }
}

/// The subcommands with their options, and what the user gave for them.
class CommandLine {
 public:
  CommandLine(Console& console, const Plotter& plotter, parallel::Communicator* ranks)
      : console_(console) {
    run_.options.ranks = ranks;
    app_.set_version_flag("--version", fmt::format("warpstep {}", version()));
    app_.option_defaults()->multi_option_policy(CLI::MultiOptionPolicy::TakeLast);
    app_.require_subcommand(0, 1);
    app_.footer("To begin: warpstep example melt > melt.toml && warpstep run melt.toml");
    add_output_flags(app_);
    add_run();
    add(app_, "example", "List the built-in examples, or print one as a run file", [this] {
      example_command(example_, console_);
    }).add_option("name", example_, "The example to print");
    add(app_, "devices", "List the GPUs and the CPU, or say why no GPU can be used",
        [this] { devices_command(console_); });
    add_plan();
    add_inspect();
    add_convert();
    add_analyze();
    add_plot(plotter);
    add_bench();
  }

  void execute(const std::vector<std::string>& words) {
    std::exception_ptr refusal;
    try {
      parse(words);
    } catch (const InputError&) {
      refusal = std::current_exception();
    }
    // A rank's own --threads may be all that is wrong, and the others must not wait for it.
    run::refuse_together(run_.options.ranks, refusal,
                         "Another rank's --threads is not a number of at least 1.");
    if (action_) action_();
  }

 private:
  /// Sets the action, unless it has answered already.
  void parse(const std::vector<std::string>& words) {
    check_command(words);
    try {
      app_.parse(std::vector(words.rbegin(), words.rend()));
    } catch (const CLI::CallForVersion& call) {
      action_ = {};
      return show("version", std::string(version()), fmt::format("{}\n", call.what()));
    } catch (const CLI::Success&) {
      action_ = {};
      return show("help", app_.help(), app_.help());
    } catch (const CLI::ParseError& error) {
      throw InputError(fmt::format("{}. Add --help to see the options.", error.what()));
    }
    if (!action_) throw InputError("Give a command.\n\n" + app_.help());
  }

  /// `main` has read these already, so that even a mistyped command line gets its error as JSON.
  static void add_output_flags(CLI::App& command) {
    command.add_flag("--json")->description(
        "Print one JSON object, and nothing else, on standard output");
    command.add_flag("--quiet")->description("Print no progress and no notes; warnings remain");
  }

  CLI::App& add(CLI::App& parent, const std::string& name, const std::string& description,
                const std::function<void()>& action) {
    CLI::App& command = *parent.add_subcommand(name, description);
    add_output_flags(command);
    command.footer("");
    command.callback([this, action] { action_ = action; });
    return command;
  }

  void add_run() {
    CLI::App& run = add(app_, "run", "Run a run file", [this] { run_command(run_, console_); });
    run.add_option("RUN.toml", run_.file, "The run file")->required();
    add_run_options(run, run_.options);
    run.add_flag("--overwrite", run_.options.overwrite, "Replace the results in the output folder");
    run.add_flag("--resume", run_.options.resume,
                 "Go on from the output folder's checkpoint, or start if it has none");
    run.add_option_function<double>(
        "--max-seconds", [this](double seconds) { run_.options.max_seconds = seconds; },
        "Stop with a checkpoint, and status 142, before this time is up");
  }

  void add_plan() {
    CLI::App& plan = add(
        app_, "plan", "Show the first plan for a run file, with reasons, or the launch for a grid",
        [this] { plan_command(plan_, console_); });
    CLI::Option* file = plan.add_option("RUN.toml", plan_.file, "The run file");
    add_run_options(plan, plan_.options);
    CLI::Option* gpu = plan.add_option("--gpu", plan_.gpu, "Plan for a built-in card, like h100");
    plan.add_option("--sweep", plan_.sweep_seconds, "Time plans for so many seconds, and print CSV")
        ->check(at_least(0.001))
        ->excludes(gpu)
        ->needs(file);
    CLI::Option* grid = plan.add_option("--grid", plan_.grid, "An index space, like 101x101x1024");
    grid->excludes(file);
    const auto add_limit = [&](const std::string& name, auto& value, const std::string& text) {
      plan.add_option(name, value, text)->check(at_least(0))->needs(grid)->capture_default_str();
    };
    add_limit("--min-block", plan_.cover.min_block, "The fewest threads in a block");
    add_limit("--max-block", plan_.cover.max_block, "The most threads in a block");
    add_limit("--registers", plan_.cover.kernel.registers, "The kernel's registers for a thread");
    add_limit("--shared", plan_.cover.kernel.shared, "Its bytes of shared memory for a block");
    add_limit("--shared-per-thread", plan_.cover.kernel.shared_per_thread,
              "Its bytes more for each thread");
    plan.add_flag("--exact", plan_.cover.prefer_exact, "Prefer no idle threads to whole warps")
        ->needs(grid);
  }

  void add_inspect() {
    CLI::App& inspect = add(app_, "inspect", "Say what a particle file holds",
                            [this] { inspect_command(inspect_, console_); });
    inspect
        .add_option("FILE", inspect_.file,
                    "GSD, XYZ, a file of LAMMPS, RUMD, gamdpy or Swarm-NG, or a table")
        ->required();
    add_input_options(inspect, inspect_);
  }

  void add_convert() {
    CLI::App& convert = add(app_, "convert", "Write a particle file in another format",
                            [this] { convert_command(convert_, console_); });
    convert.add_option("IN", convert_.input.file, "Any file that inspect reads")->required();
    convert
        .add_option("OUT", convert_.output,
                    "Ends in .gsd, .xyz, .data, .lammpstrj, .csv or .txt; text may add .gz")
        ->required();
    add_input_options(convert, convert_.input);
    convert.add_option("--to", convert_.format,
                       "The output's format; by default its extension tells");
    convert.add_option("--frame", convert_.frame,
                       "Only this frame: 0 is the first, and -1 the last");
    convert.add_flag("--overwrite", convert_.overwrite, "Replace OUT if it exists");
  }

  void add_analyze() {
    CLI::App& analyze =
        *app_.add_subcommand("analyze", "Print a table from a trajectory, a log or a scan");
    add_output_flags(analyze);
    for (const run::analyze::Analysis& analysis : run::analyze::analyses()) {
      const std::string name(analysis.name);
      CLI::App& command = add(analyze, name, std::string(analysis.description),
                              [this, name] { analyze_command(name, analyze_, console_); });
      command.add_option("FILE", analyze_.file, "A file, or the folder of a run or a scan")
          ->required();
      for (const run::analyze::Option& option : run::analyze::options()) {
        if (!option.serves(name)) continue;
        std::visit([&](auto member) { add_analysis_option(command, option, analyze_.*member); },
                   option.member);
      }
    }
  }

  void add_plot(const Plotter& plotter) {
    CLI::App& plot = add(app_, "plot", "Draw the pictures of an output folder",
                         [this, &plotter] { plot_command(plot_, plotter, console_); });
    plot.add_option("FOLDER", plot_.folder, "Of a run or a scan")->required();
    plot.add_option("--output", plot_.output, "Where they go; by default FOLDER/plots");
    plot.add_option("--format", plot_.format, "png (the default), pdf or svg");
    plot.add_option("--only", plot_.only, "These alone, like log,rdf")
        ->delimiter(',')
        ->allow_extra_args(false)
        ->multi_option_policy(CLI::MultiOptionPolicy::TakeAll);
    plot.add_option("--stage", plot_.stage, "The stage to analyse; by default the last");
  }

  void add_bench() {
    CLI::App& bench = *app_.add_subcommand("bench", "Time the standard cases");
    add_output_flags(bench);
    CLI::App& melt = add(bench, "melt", "Time the Lennard-Jones melt, once melted and tuned",
                         [this] { bench_melt_command(melt_, console_); });
    melt.add_option("--cells", melt_.cells, "Sizes: 4 N^3 particles for each N")
        ->delimiter(',')
        ->multi_option_policy(CLI::MultiOptionPolicy::TakeAll);
    melt.add_option("--precision", melt_.precision, "mixed (the default) or double");
    melt.add_option("--seconds", melt_.seconds, "How long to time each size")
        ->check(at_least(0.001))
        ->capture_default_str();
    add_run_options(melt, melt_.options);

    CLI::App& cluster = add(bench, "cluster", "Time Plummer spheres, with and without tracers",
                            [this] { bench_cluster_command(cluster_, console_); });
    cluster
        .add_option("--stars,--particles", cluster_.stars, "Sizes; by default the standard cases")
        ->check(at_least(2))
        ->delimiter(',')
        ->multi_option_policy(CLI::MultiOptionPolicy::TakeAll);
    cluster.add_option("--tracers", cluster_.tracers, "Tracers beside the stars")
        ->check(at_least(0));
    cluster.add_option("--span", cluster_.span, "N-body time units to time; by default 1 to 1/128")
        ->check(at_least(1e-9));
    cluster.add_option("--precision", cluster_.precision, "mixed (the default) or double");
    add_run_options(cluster, cluster_.options);

    add_bench_ensemble(bench);

    CLI::App& search = add(bench, "search", "Replay a measured space through the tuner's search",
                           [this] { bench_search_command(search_, console_); });
    search.add_option("SPACE.csv", search_.file, "A column for each knob, and one of times")
        ->required();
    search.add_option("--evaluations", search_.evaluations, "Plans that a search may look up")
        ->check(at_least(1))
        ->capture_default_str();
    search.add_option("--seeds", search_.seeds, "Searches to average over")
        ->check(at_least(1))
        ->capture_default_str();
  }

  void add_bench_ensemble(CLI::App& bench) {
    CLI::App& ensemble = add(bench, "ensemble", "Time random planetary systems, once tuned",
                             [this] { bench_ensemble_command(ensemble_, console_); });
    const auto add_list = [&](const std::string& name, auto& values, const std::string& text) {
      return ensemble.add_option(name, values, text)
          ->delimiter(',')
          ->multi_option_policy(CLI::MultiOptionPolicy::TakeAll);
    };
    add_list("--methods", ensemble_.methods, "Of wh, megno, hermite and radau; by default all");
    add_list("--planets", ensemble_.planets, "In a system; by default 2,3,8")->check(at_least(2));
    add_list("--systems", ensemble_.systems, "By default, enough to fill the device")
        ->check(at_least(1));
    add_list("--stopped", ensemble_.stopped, "Shares of the systems to stop at random, like 0,0.9")
        ->check(at_least(0));
    ensemble.add_option("--seconds", ensemble_.seconds, "How long to time each case")
        ->check(at_least(0.001))
        ->capture_default_str();
    add_run_options(ensemble, ensemble_.options);
  }

  /// The parser would only call a wrong command an unexpected argument.
  void check_command(const std::vector<std::string>& words) const {
    const CLI::App* command = &app_;
    for (const std::string& word : words) {
      run::Words names;
      for (const CLI::App* each : command->get_subcommands({}))
        names.emplace_back(each->get_name());
      if (names.empty()) return;
      if (word.starts_with('-')) continue;
      if (std::ranges::count(names, word) == 0) {
        throw InputError(
            fmt::format("{} is not a command. Did you mean {}?", word,
                        word.ends_with(".toml") ? "run " + word : run::nearest(word, names)));
      }
      command = command->get_subcommand(word);
    }
  }

  void show(std::string_view key, const std::string& value, std::string_view text) {
    run::Node report;
    report.set(key, value);
    console_.result(report, text);
  }

  Console& console_;
  CLI::App app_{"Particle dynamics that plans and tunes its own execution.", "warpstep"};
  std::function<void()> action_;
  RunArguments run_;
  std::string example_;
  PlanArguments plan_;
  InputArguments inspect_;
  ConvertArguments convert_;
  run::analyze::Request analyze_;
  PlotArguments plot_;
  BenchMeltArguments melt_;
  BenchClusterArguments cluster_;
  BenchEnsembleArguments ensemble_;
  BenchSearchArguments search_;
};

/// A write that cannot be made must come back as an error, to be reported with its cause.
void make_writes_fail_visibly() {
  for (const int number : {SIGPIPE, SIGXFSZ}) std::signal(number, SIG_IGN);
  // The next file to be opened would take the place of a closed stream, and get its text.
  for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    if (fcntl(stream, F_GETFD) < 0) std::ignore = open("/dev/null", O_RDONLY);
  }
}

}  // namespace

int main(const std::vector<std::string>& words, const Plotter& plotter) {
  make_writes_fail_visibly();
  Console console(std::ranges::count(words, "--json") > 0,
                  std::ranges::count(words, "--quiet") > 0);
  const auto unless_signalled = [](int status) {
    return Console::caught_signal() != 0 ? signalled + Console::caught_signal() : status;
  };
  parallel::Communicator* ranks = nullptr;
  int status = 0;
  try {
    if (is_a_run(words)) {
      Console::catch_signals();  // First, since many ranks take long to start.
      ranks = ranks_sharing(words, console);
    }
    if (ranks != nullptr && !ranks->leads()) console.mute();
    CommandLine(console, plotter, ranks).execute(words);
    status = unless_signalled(0);
  } catch (const InputError& error) {
    status = console.fail(error.what(), bad_input);
  } catch (const std::exception& error) {
    status = console.fail(run::cause_of(error), unless_signalled(run_failed));
  }
  return leave_together(ranks, status);
}

}  // namespace warpstep::cli
