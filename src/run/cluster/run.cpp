#include "run/cluster/run.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "run/cluster/fates.hpp"
#include "run/cluster/outputs.hpp"
#include "run/cluster/setup.hpp"
#include "run/output_folder.hpp"
#include "run/stopwatch.hpp"
#include "run/tuning.hpp"
#include "warpstep/tune/driver.hpp"

namespace warpstep::run {
namespace {

constexpr double worrying_energy_error = 1e-3;

/// A run from its first step to its summary, in a folder that is open.
class ClusterRun {
 public:
  ClusterRun(ClusterSetup& setup, const OutputFolder& folder, Observer& observer)
      : setup_(setup),
        simulation_(setup.simulation),
        folder_(folder),
        observer_(observer),
        outputs_(folder, setup),
        fates_(folder, setup),
        tuning_(folder / files::tuning, {}),
        length_(length_of(setup.stages)),
        time_(setup.stages.front().span.start) {}

  Summary run() {
    const cluster::Workload& workload = simulation_.workload();
    observer_.note(fmt::format("{} stars and {} tracers, from time {:g} to {:g}, on {}",
                               workload.stars, workload.tracers, time_,
                               setup_.stages.back().span.end, setup_.device.label));
    const ClusterStage* stage = nullptr;
    for (const ClusterStage& next : setup_.stages) {
      begin(next, std::exchange(stage, &next));
      step_through(next);
      if (halted()) break;
    }
    const bool finished =
        simulation_.stopped() || (stage == &setup_.stages.back() && time_ == stage->span.end);
    outputs_.write_end(time_, finished);
    fates_.write_tracers(simulation_.snapshot(), time_);
    fates_.report(observer_);
    Summary summary = summarise(finished);
    if (const double error = summary.quantity("energy_error"); error > worrying_energy_error) {
      observer_.warn(fmt::format(
          "The energy has changed by {:.2g} of itself, so the orbits are not to be trusted. Close "
          "encounters are the usual cause: lower eta, or set a softening.",
          error));
    }
    return summary;
  }

 private:
  [[nodiscard]] bool halted() const { return simulation_.stopped() || observer_.stop_requested(); }

  void begin(const ClusterStage& stage, const ClusterStage* previous) {
    if (previous != nullptr) simulation_.begin_stage(stage.physics);
    if (const tune::Proposal proposal = setup_.proposal(); !tuning_.serves(proposal.space)) {
      tuning_.begin(proposal, setup_.wisdom_key(), work_,
                    simulation_.expected_work(length_ - covered_));
    }
    outputs_.at_start(stage, previous);
  }

  void step_through(const ClusterStage& stage) {
    do {
      advance_to(stage.intervals.next(time_, stage.span.end), stage);
      outputs_.after_steps(stage, time_, false);
    } while (time_ != stage.span.end && !halted());
    outputs_.after_steps(stage, time_, true);
    tuning_.save();
    covered_ += std::abs(stage.span.duration);
  }

  /// Stops short if the run is halted.
  void advance_to(double time, const ClusterStage& stage) {
    const auto goes_on = [&](std::int64_t /*done*/) {
      const double now = simulation_.time();
      observer_.progress(
          progress_in_time(stage.label, covered_ + std::abs(now - stage.span.start), length_, now));
      return !simulation_.arrived() && !observer_.stop_requested();
    };
    const Stopwatch stopwatch;
    // The engine adds up durations, so its end can be an ulp away from an `until`.
    simulation_.aim_at(time == stage.span.end ? simulation_.end_time() : time);
    try {
      if (goes_on(0)) work_ += tune::drive(simulation_, tuning_.tuner(), endless, goes_on);
    } catch (const RunError&) {
      fates_.record(simulation_.take_events());
      throw;
    }
    seconds_ += stopwatch.seconds();
    fates_.record(simulation_.take_events());
    time_ = simulation_.arrived() && !simulation_.stopped() ? time : simulation_.snapshot().time;
  }

  Summary summarise(bool finished) {
    std::vector<Quantity> quantities = outputs_.quantities();
    for (const Quantity& each : fates_.quantities()) quantities.push_back(each);
    return {.kind = "cluster",
            .device = setup_.device.label,
            .particles = std::ranges::count(simulation_.snapshot().gone, false),
            .time = time_,
            .seconds = seconds_,
            .plan = tuning_.tuner().best(),
            .state_hash = cluster::state_hash(simulation_.state()),
            .finished = finished,
            .folder = folder_.path(),
            .quantities = std::move(quantities)};
  }

  ClusterSetup& setup_;
  cluster::Simulation& simulation_;
  const OutputFolder& folder_;
  Observer& observer_;
  ClusterOutputs outputs_;
  Fates fates_;
  Tuning tuning_;
  double length_;       ///< Of all the stages, in time.
  double covered_ = 0;  ///< By those that have ended.
  double time_;
  std::int64_t work_ = 0;
  double seconds_ = 0;
};

}  // namespace

Summary run_cluster(Settings& settings, const RunOptions& options, Observer& observer) {
  ChosenDevice device = choose_device(options, observer);
  ClusterModel model = read_cluster_model(settings, observer);
  const OutputFolder folder(settings, options.overwrite);
  ClusterSetup setup = set_up(settings, std::move(model), std::move(device), observer);
  return folder.fill(observer, [&] { return ClusterRun(setup, folder, observer).run(); });
}

}  // namespace warpstep::run
