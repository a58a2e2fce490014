#include "run/ensemble/setup.hpp"

#include <fmt/format.h>

#include <tuple>
#include <utility>

#include "run/tuning.hpp"
#include "warpstep/tune/device.hpp"

namespace warpstep::run {
namespace {

std::optional<tune::GpuDescription> card_of(const Device& device) {
  const auto* gpu = std::get_if<GpuDevice>(&device);
  return gpu != nullptr ? std::optional(tune::query_gpu(gpu->index)) : std::nullopt;
}

ensemble::Simulation start_simulation(EnsembleModel& model, const Device& device) {
  try {
    return {std::exchange(model.start, {}), model.stages.front().physics, device};
  } catch (const ensemble::BadSystem& error) {
    throw InputError(model.explain(error));
  }
}

}  // namespace

Pins read_ensemble_pins(Settings& settings, const EnsembleModel& model,
                        const std::optional<tune::GpuDescription>& card, Observer& observer) {
  const auto propose = [&](const EnsembleStage& stage, bool for_card) {
    const ensemble::Workload workload = describe(model.start, stage.physics);
    // Of the other kind of device only the knobs' names matter, and every one has the same.
    return for_card ? ensemble::propose(workload, card.value_or(tune::built_in_gpu("h100")))
                    : ensemble::propose(workload, choose_cpu(0));
  };
  const EnsembleStage& first = model.stages.front();
  Pins pins(Field(settings.tree), propose(first, card.has_value()).space,
            propose(first, !card).space, observer);
  for (const EnsembleStage& stage : model.stages) {
    if (!pins.empty()) std::ignore = pins.applied_to(propose(stage, card.has_value()));
  }
  return pins;
}

EnsembleSetup::EnsembleSetup(Settings& settings, EnsembleModel model, ChosenDevice device,
                             Observer& observer)
    : device_(std::move(device)),
      model_(std::move(model)),
      pins_(read_ensemble_pins(settings, model_, card_of(device_.device), observer)),
      simulation_(start_simulation(model_, device_.device)) {}

std::int64_t EnsembleSetup::bodies() const { return std::ssize(model_.systems.ids); }

tune::Proposal EnsembleSetup::proposal() const { return pins_.applied_to(simulation_.proposal()); }

tune::WisdomKey EnsembleSetup::wisdom_key() const {
  const ensemble::Workload& workload = simulation_.workload();
  return {.device = device_.identity,
          .build = build_identity(),
          .workload = fmt::format(
              "ensemble, method {}, {} to {} bodies{}{}{}", static_cast<int>(workload.method),
              workload.typical_bodies, workload.most_bodies, workload.megno ? ", megno" : "",
              workload.watches ? ", watches" : "", workload.looks ? ", looks" : ""),
          .sizes = {{"systems", 1 + static_cast<double>(workload.systems)}}};
}

void EnsembleSetup::drive(tune::Tuner& tuner, const tune::Progress& go_on) {
  if (simulation_.arrived()) return;
  tune::drive(simulation_, tuner, endless,
              [&](std::int64_t done) { return go_on(done) && !simulation_.arrived(); });
}

}  // namespace warpstep::run
