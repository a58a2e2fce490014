#include "run/ensemble/run.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "run/ensemble/outputs.hpp"
#include "run/ensemble/setup.hpp"
#include "run/output_folder.hpp"
#include "run/stopwatch.hpp"
#include "run/tuning.hpp"

namespace warpstep::run {
namespace {

constexpr double ruinous_energy_error = 0.1;

/// A run from its first step to its summary, in a folder that is open.
class EnsembleRun {
 public:
  EnsembleRun(EnsembleSetup& setup, const OutputFolder& folder, Observer& observer)
      : setup_(setup),
        simulation_(setup.simulation()),
        folder_(folder),
        observer_(observer),
        outputs_(folder, setup.model(), simulation_, setup.device().host_threads),
        tuning_(folder / files::tuning, {.start = "system_steps_before",
                                         .work = "system_steps",
                                         .price = "seconds_per_system_step"}) {}

  Summary run() {
    observer_.note(fmt::format("{} systems, {} bodies in all, on {}", simulation_.counts().systems,
                               setup_.bodies(), setup_.device().label));
    bool finished = true;
    for (const EnsembleStage& stage : setup_.model().stages) {
      begin(stage);
      finished = step_through(stage);
      outputs_.at_end(stage);
      tuning_.save();
      if (!finished) break;
    }
    outputs_.write_end(finished, setup_.device().identity);
    if (finished) warn_of_gaps();
    return summarise(finished);
  }

 private:
  void begin(const EnsembleStage& stage) {
    try {
      if (&stage != &setup_.model().stages.front()) simulation_.begin_stage(stage.physics);
    } catch (const ensemble::BadSystem& error) {
      throw RunError(setup_.model().explain(error));
    }
    if (simulation_.batches() > 1) {
      observer_.note(
          fmt::format("The device takes the systems in {} batches.", simulation_.batches()));
    }
    const std::int64_t steps = simulation_.counts().system_steps;
    const std::int64_t expected = std::min(simulation_.expected_work(), endless);
    expected_steps_ = steps + expected;
    tuning_.begin(setup_.proposal(), setup_.wisdom_key(), steps, expected);
    outputs_.at_start(stage);
  }

  /// False if the observer cut it short.
  bool step_through(const EnsembleStage& stage) {
    const auto report = [&](std::int64_t /*done*/) {
      const std::int64_t steps = simulation_.counts().system_steps;
      observer_.progress(
          {.stage = stage.label, .done = steps, .total = std::max(steps, expected_steps_)});
      return !observer_.stop_requested();
    };
    const double length = simulation_.longest_duration(false);
    for (double elapsed = 0; !observer_.stop_requested();) {
      elapsed = stage.intervals.next(elapsed, length);
      elapsed < length ? simulation_.aim_at({.value = elapsed}) : simulation_.aim_at_end();
      const Stopwatch stopwatch;
      setup_.drive(tuning_.tuner(), report);
      seconds_ += stopwatch.seconds();
      if (!simulation_.arrived()) break;
      outputs_.on_arrival(stage, elapsed);
      if (elapsed == length || simulation_.counts().active == 0) return true;
    }
    return false;
  }

  /// Of results that the user may expect and will not find, or should not believe.
  void warn_of_gaps() {
    const std::vector<ensemble::Reason>& reasons = simulation_.snapshot().reasons;
    if (const auto first = std::ranges::find(reasons, ensemble::Reason::blow_up);
        first != reasons.end()) {
      observer_.warn(fmt::format(
          "{} of the systems blew up, the first being system {}; see {}. A collision rule or "
          "\"radau\" may carry them further.",
          std::ranges::count(reasons, *first),
          setup_.model().systems.labels[first - reasons.begin()],
          (folder_ / files::events).string()));
    }
    const std::vector<double>& errors = simulation_.snapshot().energy_errors;
    const auto is_ruined = [](double error) { return error > ruinous_energy_error; };
    if (const auto first = std::ranges::find_if(errors, is_ruined); first != errors.end()) {
      observer_.warn(fmt::format(
          "{} of the systems end with an energy error above {}, the first being system {}. Their "
          "orbits are not to be trusted: use a shorter step, a stop rule or \"radau\".",
          std::ranges::count_if(errors, is_ruined), ruinous_energy_error,
          setup_.model().systems.labels[first - errors.begin()]));
    }
    if (const std::vector<double> missed = outputs_.missed_rv_times(); !missed.empty()) {
      observer_.warn(fmt::format(
          "No system passed {} of the rv_times, such as {}. They are on the systems' own clocks.",
          missed.size(), std::ranges::min(missed)));
    }
  }

  Summary summarise(bool finished) {
    std::vector<Quantity> quantities = name_quantities(simulation_);
    const auto steps = static_cast<double>(simulation_.counts().system_steps);
    quantities.push_back({"system_steps_per_second", seconds_ > 0 ? steps / seconds_ : 0.0});
    return {.kind = "ensemble",
            .device = setup_.device().label,
            .particles = std::ranges::count(simulation_.snapshot().gone, false),
            .time = outputs_.time(),
            .seconds = seconds_,
            .plan = tuning_.tuner().best(),
            .state_hash = state_hash(simulation_.snapshot()),
            .finished = finished,
            .folder = folder_.path(),
            .quantities = std::move(quantities)};
  }

  EnsembleSetup& setup_;
  ensemble::Simulation& simulation_;
  const OutputFolder& folder_;
  Observer& observer_;
  EnsembleOutputs outputs_;
  Tuning tuning_;
  std::int64_t expected_steps_ = 0;  ///< By the end of the present stage.
  double seconds_ = 0;
};

}  // namespace

Summary run_ensemble(Settings& settings, const RunOptions& options, Observer& observer) {
  ChosenDevice device = choose_device(options, observer);
  EnsembleModel model = read_ensemble_model(settings, device.host_threads, observer);
  const OutputFolder folder(settings, options.overwrite);
  EnsembleSetup setup(settings, std::move(model), std::move(device), observer);
  return folder.fill(observer, [&] { return EnsembleRun(setup, folder, observer).run(); });
}

}  // namespace warpstep::run
