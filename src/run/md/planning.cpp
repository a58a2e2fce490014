#include "run/md/planning.hpp"

#include <fmt/format.h>

#include <utility>

#include "core/stopwatch.hpp"
#include "md/cuda/propose.hpp"
#include "run/md/setup.hpp"
#include "run/tuning.hpp"
#include "warpstep/tune/device.hpp"
#include "warpstep/tune/driver.hpp"
#include "warpstep/tune/sweep.hpp"

namespace warpstep::run {
namespace {

/// A lattice has lost its order by then. Until it has, lists last longer and memory is read in a
/// better order than they ever will again.
constexpr std::int64_t warming_steps = 500;

/// The first stage alone, going on for as long as it is stepped; its ramps stay at their start.
MdSetup set_up_endless(Settings& settings, const RunOptions& options, Observer& observer) {
  ChosenDevice device = choose_device(options, observer);
  MdModel model = read_md_model(settings, device.is_cpu(), observer);
  model.stages.resize(1);
  MdStage& first = model.stages.front();
  if (first.physics.tolerance) {
    throw InputError(fmt::format(
        "{}: the first stage is a minimisation, which ends before it can be timed. Start from a "
        "run's final.gsd, or time another method, like --set stage.0.method=nve.",
        first.origin));
  }
  first.physics.steps = endless;
  first.physics.box_ramp.reset();
  first.repeat.reset();
  first.series.clear();
  return {settings, std::move(model), std::move(device), observer};
}

void warm_up(md::Simulation& simulation, tune::Tuner& tuner, Observer& observer) {
  tune::drive(simulation, tuner, warming_steps, [&](std::int64_t done) {
    observer.progress({.stage = "warming up", .done = done, .total = warming_steps});
    return true;
  });
}

}  // namespace

Node plan_md(Settings& settings, const RunOptions& options, Observer& observer) {
  ChosenDevice device = choose_device(options, observer);
  MdModel model = read_md_model(settings, device.is_cpu(), observer);
  const std::int64_t steps = model.steps();
  MdSetup setup(settings, std::move(model), std::move(device), observer);
  const tune::Proposal proposal = setup.proposal();
  return report_plans(setup.device().label, setup.simulation().workload().particles, proposal,
                      recall_tuner(proposal, setup.wisdom_key(), steps).best());
}

Node plan_md_for(Settings& settings, std::string_view gpu, Observer& observer) {
  const tune::GpuDescription card = tune::built_in_gpu(gpu);
  MdModel model = read_md_model(settings, false, observer);
  const md::Workload workload = md::describe(populate(std::move(model.system)),
                                             model.stages.front().physics, model.precision);
  tune::Proposal proposal = md::cuda::propose(workload, card);
  proposal = read_md_pins(settings, proposal.space, workload, false, observer).applied_to(proposal);
  return report_plans(card.name, workload.particles, proposal, proposal.guess);
}

Node sweep_md(Settings& settings, double seconds, const RunOptions& options, Observer& observer) {
  MdSetup setup = set_up_endless(settings, options, observer);
  const tune::Proposal proposal = setup.proposal();
  tune::Tuner tuner(proposal, {.expected_work = warming_steps});
  warm_up(setup.simulation(), tuner, observer);

  Node report = report_plans(setup.device().label, setup.simulation().workload().particles,
                             proposal, proposal.guess);
  report.set("sweep",
             report_sweep(tune::sweep(setup.simulation(), proposal, {.seconds = seconds})));
  return report;
}

Node time_md(Settings& settings, double seconds, const RunOptions& options, Observer& observer) {
  const Stopwatch starting;
  MdSetup setup = set_up_endless(settings, options, observer);
  md::Simulation& simulation = setup.simulation();
  // Tuned as a long production run would be.
  tune::Tuner tuner(setup.proposal(), {.expected_work = 10'000'000});
  const double start_seconds = starting.seconds();
  warm_up(simulation, tuner, observer);

  const Stopwatch tuning;
  const std::int64_t tuning_steps = tune::drive(simulation, tuner, endless, [&](std::int64_t) {
    return !tuner.settled() && tuning.seconds() < 5 * seconds;
  });
  const bool settled = tuner.settled();

  const Stopwatch timing;
  const std::int64_t steps = tune::drive(simulation, tuner, endless,
                                         [&](std::int64_t) { return timing.seconds() < seconds; });
  const double elapsed = timing.seconds();

  const auto particles = static_cast<double>(simulation.workload().particles);
  Node report;
  report.set("device", setup.device().label);
  report.set("particles", simulation.workload().particles);
  report.set("steps_per_second", static_cast<double>(steps) / elapsed);
  report.set("steps", steps);
  report.set("seconds", elapsed);
  report.set("start_seconds", start_seconds);
  report.set("steps_before", warming_steps + tuning_steps);
  report.set("settled", settled);
  report.set("bytes_per_particle", static_cast<double>(simulation.memory()) / particles);
  report.set("potential_energy_per_particle", simulation.measure().potential_energy / particles);
  report.set("plan", to_node(tuner.best()));
  return report;
}

}  // namespace warpstep::run
