#include "run/cluster/planning.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "cluster/force_sum.hpp"
#include "core/stopwatch.hpp"
#include "run/cluster/setup.hpp"
#include "run/tuning.hpp"
#include "warpstep/tune/device.hpp"
#include "warpstep/tune/driver.hpp"
#include "warpstep/tune/sweep.hpp"

namespace warpstep::run {
namespace {

std::int64_t bodies_of(const cluster::Workload& workload) {
  return workload.stars + workload.tracers;
}

ClusterSetup read_and_set_up(Settings& settings, const RunOptions& options, Observer& observer) {
  ChosenDevice device = choose_device(options, observer);
  return set_up(settings, read_cluster_model(settings, observer), std::move(device), observer);
}

/// Pairs a second for the force on every body, with the copies to and from the device.
double full_force_rate(const cluster::State& state, const Device& device, Precision precision) {
  std::vector<cluster::Source> sources;
  std::vector<cluster::Target> targets;
  for (std::uint32_t place = 0; place < state.bodies.size(); ++place) {
    const cluster::Body& body = state.bodies[place];
    const auto label = static_cast<std::int32_t>(place);
    targets.push_back(
        {.position = body.orbit.position, .velocity = body.orbit.velocity, .label = label});
    if (place >= state.stars) continue;
    sources.push_back({.orbit = body.orbit,
                       .time = 0,
                       .mass = body.mass,
                       .radius = 0,
                       .label = label,
                       .slot = place});
  }
  const auto sum = cluster::make_force_sum(device, precision);
  sum->store(sources);
  const double pairs = static_cast<double>(sources.size()) * static_cast<double>(targets.size());
  double best = 0;
  for (const Stopwatch all; all.seconds() < 0.2;) {
    const Stopwatch one;
    sum->begin(sources.size(), 0, 0, targets, cluster::Watch::none);
    sum->finish();
    best = std::max(best, pairs / one.seconds());
  }
  return best;
}

}  // namespace

Node plan_cluster(Settings& settings, const RunOptions& options, Observer& observer) {
  const ClusterSetup setup = read_and_set_up(settings, options, observer);
  const tune::Proposal proposal = setup.proposal();
  const std::int64_t work = setup.simulation.expected_work(length_of(setup.stages));
  return report_plans(setup.device.label, bodies_of(setup.simulation.workload()), proposal,
                      recall_tuner(proposal, setup.wisdom_key(), work).best());
}

Node plan_cluster_for(Settings& settings, std::string_view gpu, Observer& observer) {
  const tune::GpuDescription card = tune::built_in_gpu(gpu);
  ClusterModel model = read_cluster_model(settings, observer);
  const cluster::Workload workload = cluster::describe(
      populate(std::move(model.source), model.precision, std::nullopt, observer).system,
      model.stages.front().physics);
  tune::Proposal proposal = cluster::propose(workload, card);
  proposal = read_cluster_pins(settings, proposal.space, workload, observer).applied_to(proposal);
  return report_plans(card.name, bodies_of(workload), proposal, proposal.guess);
}

Node sweep_cluster(Settings& settings, double seconds, const RunOptions& options,
                   Observer& observer) {
  ChosenDevice device = choose_device(options, observer);
  ClusterModel model = read_cluster_model(settings, observer);
  // The stage must outlast the sweep.
  cluster::Stage& stage = model.stages.front().physics;
  stage.duration = 0x1p20 * model.source.dynamical_time();
  if (stage.on_collision == cluster::OnCollision::stop)
    stage.on_collision = cluster::OnCollision::merge;
  ClusterSetup setup = set_up(settings, std::move(model), std::move(device), observer);
  cluster::Simulation& simulation = setup.simulation;
  if (simulation.workload().stars == 0 || bodies_of(simulation.workload()) == 1) {
    throw InputError(settings.file.string() +
                     ": no body attracts another, so there is nothing to time.");
  }
  simulation.aim_at(simulation.end_time());

  const tune::Proposal proposal = setup.proposal();
  Node report =
      report_plans(setup.device.label, bodies_of(simulation.workload()), proposal, proposal.guess);
  const auto has_work = [&](double /*spent*/) { return !simulation.arrived(); };
  report.set("sweep", report_sweep(tune::sweep(simulation, proposal,
                                               {.seconds = seconds, .progress = has_work})));
  return report;
}

Node time_cluster(Settings& settings, const RunOptions& options, Observer& observer) {
  const Stopwatch starting;
  ClusterSetup setup = read_and_set_up(settings, options, observer);
  cluster::Simulation& simulation = setup.simulation;
  const double start_seconds = starting.seconds();
  const Span& span = setup.stages.front().span;
  const double length = std::abs(span.duration);
  if (length == 0 || simulation.workload().stars == 0) {
    throw InputError("There is nothing to time. Give some stars, and a span that is not 0.");
  }
  tune::Tuner tuner(setup.proposal(), {.expected_work = simulation.expected_work(length)});

  const Stopwatch timing;
  simulation.aim_at(simulation.end_time());
  tune::drive(simulation, tuner, endless, [&](std::int64_t /*done*/) {
    const double now = simulation.time();
    observer.progress(progress_in_time("timing", std::abs(now - span.start), length, now));
    return !simulation.arrived();
  });
  const double seconds = timing.seconds();

  const cluster::Workload workload = simulation.workload();
  const cluster::Counts counts = simulation.counts();
  Node report;
  report.set("stars", workload.stars);
  report.set("tracers", workload.tracers);
  report.set("span", length);
  report.set("seconds", seconds);
  report.set("seconds_per_time_unit", seconds / length);
  report.set(
      "microseconds_per_block_step",
      counts.block_steps > 0 ? 1e6 * seconds / static_cast<double>(counts.block_steps) : 0.0);
  report.set("block_steps", counts.block_steps);
  report.set("particle_steps", counts.particle_steps);
  report.set("pairs_per_second", static_cast<double>(counts.pair_evaluations) / seconds);
  report.set("bytes_per_particle",
             static_cast<double>(simulation.memory()) / static_cast<double>(bodies_of(workload)));
  const cluster::Snapshot& end = simulation.snapshot();
  report.set("energy_error", setup.conservation.errors(end, cluster::Stars(end)).energy);
  report.set("full_force_pairs_per_second",
             full_force_rate(simulation.state(), setup.device.device, workload.precision));
  report.set("start_seconds", start_seconds);
  report.set("plan", to_node(tuner.best()));
  return report;
}

}  // namespace warpstep::run
