#include "cli/analyze_dynamics.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <numbers>

#include "analysis/geometry.hpp"
#include "analysis/motion.hpp"
#include "cli/analyze_frames.hpp"

namespace warpstep::cli {
namespace {

using analysis::SelfCorrelation;

/// What a frame says of when it is.
struct Stamp {
  std::optional<double> time;
  std::optional<std::int64_t> step;
  std::int64_t index;
  bool interrupted;
};

struct Survey {
  io::Frame first;
  std::vector<Stamp> stamps;
  bool has_images = false;
  bool is_subset = false;
};

/// A run stores ids only for chosen particles. A conversion stores them for all, but with no stage.
bool records_subset(const io::Frame& frame, io::Format format) {
  const std::vector<std::int64_t>& ids = frame.ids;
  if (ids.empty()) return false;
  const bool whole =
      (ids.front() == 0 || ids.front() == 1) && ids.back() - ids.front() < std::ssize(ids);
  return !frame.stage.empty() || (format == io::Format::gsd && !whole);
}

Survey survey(const AnalyzeArguments& arguments, Console& console) {
  Survey found;
  ChosenFrames frames(arguments, ChosenFrames::Needs::paths, console);
  while (std::optional<io::Frame> frame = frames.next()) {
    const Configuration& particles = frame->configuration;
    if (frames.count() == 1) found.first = *frame;
    if (particles.size() == 0) frames.refuse("there are no particles.");
    if (particles.size() != found.first.configuration.size() || frame->ids != found.first.ids) {
      frames.refuse(
          "the particles are not those of the first frame. Choose frames with --first and --last.");
    }
    // The rows of GSD keep their particles, whose types may be swapped.
    if (frame->ids.empty() && frames.format() != io::Format::gsd &&
        particles.types != found.first.configuration.types) {
      frames.refuse(
          "the types are not in the order of the first frame, and there are no ids to follow "
          "particles by. Store ids.");
    }
    found.stamps.push_back({frame->time,
                            frame->has_step ? std::optional(particles.step) : std::nullopt,
                            frames.index(), frames.interrupted()});
    found.has_images = found.has_images || frame->has_images;
  }
  if (found.first.ids.empty() && frames.format() == io::Format::lammps_dump) {
    console.warn(
        fmt::format("{} has no id column, so each row is taken to stay one particle, though LAMMPS "
                    "reorders them. Add id to the dump.",
                    arguments.file));
  }
  found.is_subset = records_subset(found.first, frames.format());
  return found;
}

/// The centre of mass of a few particles moves as they do, and is not the drift of the whole.
bool keeps_drift(const Survey& found, const AnalyzeArguments& arguments, Console& console) {
  constexpr std::size_t few = 100;
  if (arguments.keep_drift) return true;
  const std::size_t count = found.first.configuration.size();
  if (found.is_subset || count == 1) {
    console.note(fmt::format("The frames hold {}, so no drift is subtracted.",
                             count == 1 ? "one particle" : "a subset of the particles"));
    return true;
  }
  if (count < few) {
    console.warn(
        fmt::format("The move of the centre of mass of only {} particles is subtracted, and with "
                    "it some of their own. --keep-drift leaves it in.",
                    count));
  }
  return false;
}

/// The file's times, or else its steps, or else the frames' numbers.
std::vector<double> times_of(const std::vector<Stamp>& stamps, const AnalyzeArguments& arguments,
                             Console& console) {
  const Stamp& first = stamps.front();
  const Stamp& last = stamps.back();
  const auto tells = [&](auto part) {
    return std::ranges::all_of(stamps,
                               [&](const Stamp& each) { return (each.*part).has_value(); }) &&
           std::ranges::any_of(stamps,
                               [&](const Stamp& each) { return each.*part != first.*part; });
  };
  const bool has_steps = tells(&Stamp::step);
  const auto ticks = [&](const Stamp& stamp) {
    return static_cast<double>(has_steps ? *stamp.step - *first.step : stamp.index - first.index);
  };

  std::vector<double> times(stamps.size());
  double dt = arguments.dt.value_or(1);
  if (tells(&Stamp::time)) {
    if (arguments.dt)
      console.warn(fmt::format("{} has times, so --dt is not used.", arguments.file));
    // Where they agree with the steps, those are free of the rounding of printed times.
    dt = (*last.time - *first.time) / ticks(last);
    const auto agrees = [&](const Stamp& stamp) {
      const double elapsed = *stamp.time - *first.time;
      return std::abs(elapsed - dt * ticks(stamp)) <=
             std::min(1e-5 * std::abs(*stamp.time), 0.1 * elapsed);
    };
    if (!std::ranges::all_of(stamps, agrees)) {
      std::ranges::transform(stamps, times.begin(), [](const Stamp& stamp) { return *stamp.time; });
      return times;
    }
  } else if (!arguments.dt && stamps.size() > 1) {
    console.warn(
        fmt::format("{0} has no times, so time is counted in {1}s. Give --dt, the time of a {1}.",
                    arguments.file, has_steps ? "step" : "frame"));
  }
  std::ranges::transform(stamps, times.begin(),
                         [&](const Stamp& stamp) { return dt * ticks(stamp); });
  return times;
}

Vec3d axes_of(const std::string& letters, int dimensions) {
  const std::string_view all = std::string_view("xyz").substr(0, dimensions);
  Vec3d axes{};
  for (const char letter : letters.empty() ? all : letters) {
    const std::size_t axis = all.find(letter);
    if (axis == std::string_view::npos) {
      throw InputError(fmt::format("--axes {}: use letters of {}.", letters, all));
    }
    axes[static_cast<int>(axis)] = 1;
  }
  return axes;
}

std::vector<double> wavenumbers_of(std::vector<double> given, const Configuration& first,
                                   Console& console) {
  const std::vector<std::string>& names = first.type_names;
  if (given.empty()) {
    if (std::isinf(analysis::half_width(*first.box))) {
      throw InputError("With no periodic box there is no usual wavenumber. Give --q.");
    }
    given = {2 * std::numbers::pi / analysis::mean_spacing(first)};
    console.note(
        fmt::format("q = {:.10g}, 2 pi over the mean spacing. --q sets another.", given[0]));
  }
  if (given.size() == 1) given.resize(names.size(), given[0]);
  if (given.size() != names.size()) {
    throw InputError(fmt::format("--q has {} numbers. Give one, or one for each type: {}.",
                                 given.size(), fmt::join(names, ", ")));
  }
  return given;
}

/// Bounds the work for a frame, and the memory for each doubling of the lag.
std::int64_t usual_lags(std::size_t particles) {
  return static_cast<std::int64_t>(
      std::bit_floor(std::clamp<std::size_t>((1 << 20) / particles, 8, 256)));
}

}  // namespace

FramesResult analyze_dynamics(SelfCorrelation::Function function, const AnalyzeArguments& arguments,
                              int threads, Console& console) {
  const Survey found = survey(arguments, console);
  const Configuration& first = found.first.configuration;
  const std::vector<double> times = times_of(found.stamps, arguments, console);
  SelfCorrelation::Options options = {
      .function = function,
      .axes = axes_of(arguments.axes, first.box->dimensions),
      .dense_lags = arguments.lags.value_or(usual_lags(first.size())),
      .threads = threads};
  if (function == SelfCorrelation::Function::fs) {
    options.wavenumbers = wavenumbers_of(arguments.wavenumbers, first, console);
  }

  const bool keep_drift = keeps_drift(found, arguments, console);
  SelfCorrelation correlation(first, options);
  ChosenFrames frames(arguments, ChosenFrames::Needs::paths, console);
  std::int64_t left_out = 0;
  double longest_guess = 0;
  bool jumped = false;
  for (std::size_t begin = 0, end = 1; begin < times.size(); begin = end++) {
    while (end < times.size() && !found.stamps[end].interrupted && times[end] >= times[end - 1])
      ++end;
    // A stage may begin with the frame that ended the one before.
    std::vector<double> distinct;
    std::unique_copy(times.data() + begin, times.data() + end, std::back_inserter(distinct));
    left_out += correlation.begin_series(distinct);
    analysis::Motion motion(keep_drift);
    for (std::size_t place = begin; place < end; ++place) {
      const std::optional<io::Frame> frame = frames.next();
      if (!frame || frame->configuration.size() != first.size())
        frames.refuse("the file has changed while it was read.");
      motion.advance(frame->configuration, frame->has_images, frame->strain);
      if (place == begin || times[place] > times[place - 1]) correlation.add(motion.moved());
    }
    longest_guess = std::max(longest_guess, motion.longest_guess());
    jumped = jumped || motion.jumped();
  }

  analysis::Table table = correlation.table();
  if (table.front().values.empty()) {
    throw InputError(fmt::format(
        "{}: displacements need frames at two times or more. Store more frames.", arguments.file));
  }
  if (left_out > 0) {
    console.note(fmt::format("Left out, as off the rhythm of the rest: {} of {} frames.", left_out,
                             times.size()));
  }
  if (!found.has_images && std::isfinite(analysis::half_width(*first.box))) {
    console.warn(fmt::format(
        "{} has no image counts, so particles are taken to go the shortest way from frame to "
        "frame, which is wrong for any that goes half the box. The longest such move is {:.2g} of "
        "it.",
        arguments.file, longest_guess));
  }
  if (jumped) {
    console.warn(fmt::format(
        "{}: a particle goes over half the box between two frames, though no image count changes. "
        "If the counts were not kept up, the result is wrong: store them in every frame.",
        arguments.file));
  }
  return {std::move(table), std::ssize(times)};
}

}  // namespace warpstep::cli
