#include <utility>
#include <variant>

#include "core/stopwatch.hpp"
#include "run/ensemble/quantities.hpp"
#include "run/ensemble/run.hpp"
#include "run/ensemble/setup.hpp"
#include "run/host.hpp"
#include "run/tuning.hpp"
#include "warpstep/tune/device.hpp"
#include "warpstep/tune/sweep.hpp"

namespace warpstep::run {
namespace {

/// Much longer, and adaptive methods would take their pace for a stall.
constexpr ensemble::Span longer_than_any_timing = {.value = 1e8, .in_periods = true};

/// The first stage alone, going on for as long as it is stepped.
EnsembleSetup set_up_endless(Settings& settings, const RunOptions& options, Observer& observer) {
  ChosenDevice device = choose_device(options, observer);
  EnsembleModel model = read_ensemble_model(settings, device.host_threads, observer);
  model.stages.erase(model.stages.begin() + 1, model.stages.end());
  model.stages.front().physics.until.reset();
  model.stages.front().physics.duration = longer_than_any_timing;
  return {settings, std::move(model), std::move(device), observer};
}

/// In one orbit adaptive steps find their size, and systems that break a rule at once are gone.
void warm_up(EnsembleSetup& setup, tune::Tuner& tuner) {
  EnsembleShares& shares = setup.shares();
  shares.aim_at({.value = 1, .in_periods = true});
  setup.drive(tuner, [](std::int64_t) { return true; });
  shares.aim_at_end();
  if (shares.arrived()) {
    throw InputError("No system runs for more than an orbit, so there is nothing to time.");
  }
}

}  // namespace

Node plan_ensemble(Settings& settings, const RunOptions& options, Observer& observer) {
  ChosenDevice device = choose_device(options, observer);
  EnsembleModel model = read_ensemble_model(settings, device.host_threads, observer);
  EnsembleSetup setup(settings, std::move(model), std::move(device), observer);
  const tune::Proposal proposal = setup.proposal();
  return report_plans(
      setup.device().label, setup.bodies(), proposal,
      recall_tuner(proposal, setup.wisdom_key(), setup.shares().expected_work()).best());
}

Node plan_ensemble_for(Settings& settings, std::string_view gpu, Observer& observer) {
  const tune::GpuDescription card = tune::built_in_gpu(gpu);
  const EnsembleModel model = read_ensemble_model(settings, usable_cores(), observer);
  const tune::Proposal proposal =
      read_ensemble_pins(settings, model, card, observer)
          .applied_to(propose(describe(model.start, model.stages.front().physics), card));
  return report_plans(card.name, std::ssize(model.systems.ids), proposal, proposal.guess);
}

Node sweep_ensemble(Settings& settings, double seconds, const RunOptions& options,
                    Observer& observer) {
  EnsembleSetup setup = set_up_endless(settings, options, observer);
  const tune::Proposal proposal = setup.proposal();
  tune::Tuner tuner(proposal);
  warm_up(setup, tuner);
  Node report = report_plans(setup.device().label, setup.bodies(), proposal, proposal.guess);
  report.set("sweep", report_sweep(tune::sweep(setup.shares(), proposal, {.seconds = seconds})));
  return report;
}

Node time_ensemble(Settings& settings, double seconds, const RunOptions& options,
                   Observer& observer) {
  const Stopwatch starting;
  EnsembleSetup setup = set_up_endless(settings, options, observer);
  EnsembleShares& shares = setup.shares();
  // Tuned as a long production run would be.
  tune::Tuner tuner(setup.proposal(), {.expected_work = 1'000'000 * shares.counts().systems});
  const double start_seconds = starting.seconds();
  warm_up(setup, tuner);

  const Stopwatch tuning;
  setup.drive(tuner,
              [&](std::int64_t) { return !tuner.settled() && tuning.seconds() < 5 * seconds; });
  const bool settled = tuner.settled();

  const std::int64_t steps_before = shares.counts().system_steps;
  const Stopwatch timing;
  setup.drive(tuner, [&](std::int64_t) { return timing.seconds() < seconds; });
  const double elapsed = timing.seconds();
  const auto steps = static_cast<double>(shares.counts().system_steps - steps_before);

  Node report;
  report.set("device", setup.device().label);
  for (const Quantity& each : name_quantities(shares.gauges(), shares.counts())) {
    std::visit([&](auto value) { report.set(each.name, value); }, each.value);
  }
  report.set("system_steps_per_second", steps / elapsed);
  report.set("seconds", elapsed);
  report.set("start_seconds", start_seconds);
  report.set("settled", settled);
  report.set("plan", to_node(tuner.best()));
  return report;
}

}  // namespace warpstep::run
