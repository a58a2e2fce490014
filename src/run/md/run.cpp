#include "run/md/run.hpp"

#include <fmt/format.h>

#include <utility>

#include "run/md/outputs.hpp"
#include "run/md/setup.hpp"
#include "run/output_folder.hpp"
#include "run/stopwatch.hpp"
#include "run/tuning.hpp"
#include "warpstep/tune/driver.hpp"

namespace warpstep::run {
namespace {

/// A run from its first step to its summary, in a folder that is open.
class MdRun {
 public:
  MdRun(MdSetup& setup, const OutputFolder& folder, Observer& observer)
      : setup_(setup),
        simulation_(setup.simulation()),
        folder_(folder),
        observer_(observer),
        outputs_(folder, simulation_),
        tuning_(folder / files::tuning,
                {.start = "step", .work = "steps", .price = "seconds_per_step"}),
        first_step_(simulation_.step()),
        last_step_(setup.stages().back().last_step()) {}

  Summary run() {
    observer_.note(fmt::format("{} particles, {} steps, on {}", simulation_.workload().particles,
                               last_step_ - first_step_, setup_.device().label));
    const MdStage* stage = nullptr;
    for (const MdStage& next : setup_.stages()) {
      begin(next, std::exchange(stage, &next));
      step_through(next);
      if (simulation_.step() < next.last_step()) break;
    }
    const bool finished = simulation_.step() == last_step_;
    outputs_.write_end(*stage, finished, setup_.device().identity);
    return summarise(*stage, finished);
  }

 private:
  void begin(const MdStage& stage, const MdStage* previous) {
    if (previous != nullptr) simulation_.begin_stage(stage.physics);
    const tune::Proposal proposal = setup_.proposal();
    // Another cutoff is another workload, even where the knobs are the same.
    if (previous == nullptr || !tuning_.serves(proposal.space) ||
        longest_cutoff(previous->physics) != longest_cutoff(stage.physics)) {
      tuning_.begin(proposal, setup_.wisdom_key(), stage.first_step, last_step_ - stage.first_step);
    }
    outputs_.at_start(stage);
  }

  void step_through(const MdStage& stage) {
    const auto report = [&](std::int64_t /*done*/) {
      observer_.progress({.stage = stage.label,
                          .done = simulation_.step() - first_step_,
                          .total = last_step_ - first_step_});
      return !observer_.stop_requested();
    };
    while (simulation_.step() < stage.last_step() && !observer_.stop_requested()) {
      const Stopwatch stopwatch;
      tune::drive(simulation_, tuning_.tuner(), outputs_.steps_to_next(stage), report);
      seconds_ += stopwatch.seconds();
      outputs_.after_steps(stage, false);
    }
    outputs_.after_steps(stage, true);
    tuning_.save();
  }

  Summary summarise(const MdStage& stage, bool finished) {
    const std::int64_t steps = simulation_.step() - first_step_;
    std::vector<Quantity> quantities = {
        {"step", simulation_.step()},
        {"steps", steps},
        {"steps_per_second", seconds_ > 0 ? static_cast<double>(steps) / seconds_ : 0.0}};
    for (const Quantity& each : name_quantities(outputs_.observables())) quantities.push_back(each);
    return {.kind = "md",
            .device = setup_.device().label,
            .particles = simulation_.workload().particles,
            .time = stage.time_at(simulation_.step()),
            .seconds = seconds_,
            .plan = tuning_.tuner().best(),
            .state_hash = md::state_hash(simulation_.state()),
            .finished = finished,
            .folder = folder_.path(),
            .quantities = std::move(quantities)};
  }

  MdSetup& setup_;
  md::Simulation& simulation_;
  const OutputFolder& folder_;
  Observer& observer_;
  MdOutputs outputs_;
  Tuning tuning_;
  std::int64_t first_step_;
  std::int64_t last_step_;
  double seconds_ = 0;
};

}  // namespace

Summary run_md(Settings& settings, const RunOptions& options, Observer& observer) {
  ChosenDevice device = choose_device(options, observer);
  MdModel model = read_md_model(settings, device.is_cpu(), observer);
  const OutputFolder folder(settings, options.overwrite);
  MdSetup setup(settings, std::move(model), std::move(device), observer);
  return folder.fill(observer, [&] { return MdRun(setup, folder, observer).run(); });
}

}  // namespace warpstep::run
