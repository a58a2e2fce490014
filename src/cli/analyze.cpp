#include "cli/analyze.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <set>
#include <span>
#include <utility>

#include "analysis/chain_size.hpp"
#include "analysis/profile.hpp"
#include "analysis/radial_distribution.hpp"
#include "analysis/structure_factor.hpp"
#include "cli/analyze_dynamics.hpp"
#include "cli/analyze_frames.hpp"
#include "io/text.hpp"
#include "run/csv_table.hpp"
#include "run/host.hpp"

namespace warpstep::cli {
namespace {

using Needs = ChosenFrames::Needs;

/// Returns how many there were. What `add` refuses is said with the file and the frame.
template <class Add>
std::int64_t for_each_frame(const AnalyzeArguments& arguments, Needs needs, Console& console,
                            Add add) {
  ChosenFrames frames(arguments, needs, console);
  while (std::optional<io::Frame> frame = frames.next()) {
    try {
      add(*frame);
    } catch (const InputError& error) {
      frames.refuse(error.what());
    }
  }
  return frames.count();
}

FramesResult analyze_rdf(const AnalyzeArguments& arguments, int threads, Console& console) {
  analysis::RadialDistribution::Options options = {.range = arguments.range, .threads = threads};
  options.bins = arguments.bins.value_or(options.bins);
  analysis::RadialDistribution rdf(options);
  const std::int64_t frames =
      for_each_frame(arguments, Needs::box, console,
                     [&](const io::Frame& frame) { rdf.add(frame.configuration); });
  analysis::Table table = rdf.table();
  if (arguments.range && table.front().values.size() < options.bins) {
    console.warn("The table ends before --rmax, at half the width of the narrowest box.");
  }
  return {std::move(table), frames};
}

FramesResult analyze_sq(const AnalyzeArguments& arguments, int threads, Console& console) {
  analysis::StructureFactor::Options options = {
      .range = arguments.range, .vectors = arguments.vectors, .threads = threads};
  options.bins = arguments.bins.value_or(options.bins);
  analysis::StructureFactor factor(options);
  bool has_particles = false;
  const std::int64_t frames =
      for_each_frame(arguments, Needs::box, console, [&](const io::Frame& frame) {
        factor.add(frame.configuration);
        has_particles = has_particles || frame.configuration.size() > 0;
      });
  analysis::Table table = factor.table();
  if (table.front().values.empty()) {
    console.warn(has_particles ? "The table is empty, because no wave up to --qmax fits the box. "
                                 "Raise it above 2 pi over the box's width."
                               : "The table is empty, because there are no particles.");
  }
  return {std::move(table), frames};
}

FramesResult analyze_chains(const AnalyzeArguments& arguments, Console& console) {
  analysis::ChainSize sizes;
  const std::int64_t frames = for_each_frame(
      arguments, Needs::positions, console,
      [&](io::Frame& frame) { sizes.add(std::move(frame.configuration), frame.has_images); });
  return {sizes.table(), frames};
}

/// By default the gradient of a shear, or else the last open axis, or else the last.
int profile_axis(const std::string& letter, const io::Frame& frame) {
  const Box& box = *frame.configuration.box;
  if (!letter.empty()) {
    if (letter[0] - 'x' < box.dimensions) return letter[0] - 'x';
    throw InputError("there are two dimensions. Use --axis x or y.");
  }
  if (frame.strain) return 1;
  for (int axis = box.dimensions - 1; axis >= 0; --axis) {
    if (!box.periodic[axis]) return axis;
  }
  return box.dimensions - 1;
}

FramesResult analyze_profile(const AnalyzeArguments& arguments, Console& console) {
  struct Candidate {
    analysis::Profile profile;
    std::size_t outside = 0;
  };
  // Only a later frame shows that the tilt changes, so y is gathered beside the first choice.
  std::vector<Candidate> candidates;
  double first_tilt = 0;
  bool sheared = false;
  const std::int64_t frames =
      for_each_frame(arguments, Needs::box, console, [&](const io::Frame& frame) {
        const double tilt = frame.configuration.box->xy / frame.configuration.box->ly;
        if (candidates.empty()) {
          const int axis = profile_axis(arguments.axes, frame);
          const auto slabs = static_cast<std::size_t>(arguments.bins.value_or(50));
          candidates.push_back({analysis::Profile(axis, slabs)});
          if (arguments.axes.empty() && axis != 1)
            candidates.push_back({analysis::Profile(1, slabs)});
          first_tilt = tilt;
        }
        sheared = sheared || std::abs(tilt - first_tilt) > 1e-5;
        for (auto& [profile, outside] : candidates)
          outside += profile.add(frame.configuration, frame.centre);
        if (!frame.momenta.empty()) {
          console.warn(
              "The frames have momenta but no masses, so there are no velocities and no "
              "temperature. Store masses too.");
        }
        if (!frame.configuration.velocities.empty() && frame.configuration.masses.empty()) {
          console.note("The frames have no masses, so each is taken as 1.");
        }
      });
  const Candidate& chosen = sheared ? candidates.back() : candidates.front();
  if (chosen.outside > 0) {
    console.warn("Some particles are beyond an open face of the box, and so in no slab.");
  }
  return {chosen.profile.table(), frames};
}

FramesResult analyze_frames(std::string_view name, const AnalyzeArguments& arguments,
                            Console& console) {
  using Function = analysis::SelfCorrelation::Function;
  const int threads = arguments.threads > 0 ? arguments.threads : run::usable_cores();
  if (name == "rdf") return analyze_rdf(arguments, threads, console);
  if (name == "sq") return analyze_sq(arguments, threads, console);
  if (name == "chains") return analyze_chains(arguments, console);
  if (name == "profile") return analyze_profile(arguments, console);
  const Function function = name == "msd"  ? Function::msd
                            : name == "fs" ? Function::fs
                                           : Function::alpha2;
  return analyze_dynamics(function, arguments, threads, console);
}

}  // namespace

void analyze_command(std::string_view name, const AnalyzeArguments& arguments, Console& console) {
  const FramesResult result = analyze_frames(name, arguments, console);
  run::Node report;
  report.set("frames", result.frames);
  print_table(result.table, std::move(report), console);
}

bool picks_stage(std::string_view wanted, std::string_view label) {
  return wanted.empty() || label == wanted ||
         (label.starts_with(wanted) && label[wanted.size()] == '#');
}

std::optional<std::string> stage_numbered(std::string_view wanted,
                                          const std::vector<std::string>& labels,
                                          Console& console) {
  std::set<std::string> seen;
  double number = -1;
  for (const std::string& label : labels) {
    std::string name = label.substr(0, label.rfind('#'));
    if (!seen.insert(name).second) continue;
    // A stage with no name goes by its number, which allows for earlier ones that stored nothing.
    number = io::parse_real(name).value_or(number + 1);
    if (io::parse_real(wanted) != number) continue;
    console.note(fmt::format(R"(Stage {} of those in the file is "{}".)", wanted, name));
    return name;
  }
  return std::nullopt;
}

void refuse_stage(const AnalyzeArguments& arguments, const std::vector<std::string>& labels) {
  constexpr std::size_t most_shown = 20;
  const std::span shown = std::span(labels).first(std::min(labels.size(), most_shown));
  throw InputError(fmt::format(R"({} has no stage "{}". {})", arguments.file, arguments.stage,
                               labels.empty()
                                   ? "Its frames name none: choose them with --first and --last."
                                   : fmt::format("It has {}{}.", fmt::join(shown, ", "),
                                                 labels.size() > most_shown ? " and more" : "")));
}

void print_table(const analysis::Table& table, run::Node report, Console& console) {
  for (const analysis::Column& column : table) report.set(column.name, run::list_of(column.values));
  console.result(report, run::csv_of(table));
}

}  // namespace warpstep::cli
