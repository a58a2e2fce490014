#include "run/ensemble/setup.hpp"

#include <fmt/format.h>

#include <tuple>
#include <utility>

#include "run/ensemble/state.hpp"
#include "run/tuning.hpp"
#include "warpstep/tune/device.hpp"

namespace warpstep::run {
namespace {

std::optional<tune::GpuDescription> card_of(const Device& device) {
  const auto* gpu = std::get_if<GpuDevice>(&device);
  return gpu != nullptr ? std::optional(tune::query_gpu(gpu->index)) : std::nullopt;
}

Lot take_first_lot(EnsembleModel& model) {
  ensemble::State state;
  state.snapshot.ensemble = std::exchange(model.start, {});
  return Lot::of(std::exchange(model.systems, {}), std::move(state));
}

/// The order of the axes numbers the systems, and settings compare equal in any order.
std::string varied_names(const EnsembleModel& model) {
  std::string names;
  for (std::size_t column = 0; model.generator && column < model.generator->columns(); ++column) {
    (names += column == 0 ? "" : ", ") += model.generator->name(column);
  }
  return names;
}

EnsembleShares resume_shares(EnsembleModel& model, Archive& saved, std::size_t stage,
                             const ChosenDevice& device) {
  model.start = {};
  if (saved.get<std::vector<std::size_t>>("ensemble/starts") != model.systems.first) {
    throw InputError(fmt::format(
        "{}: these are not the systems of the checkpoint. Put back the start that the run had, or "
        "start afresh with --overwrite.",
        model.source));
  }
  if (const auto varied = saved.get<std::string>("run/varied"); varied != varied_names(model)) {
    throw InputError(
        fmt::format("{}: the run so far varies {}, in that order. Put the keys of [[body]] back in "
                    "it, or start "
                    "afresh with --overwrite.",
                    model.source, varied));
  }
  saved.require(stage < model.stages.size(), "checkpoint/stage");
  const ensemble::Stage& physics = model.stages[stage].physics;
  return {load_lot(saved, std::exchange(model.systems, {}), physics), physics, device};
}

Pins read_pins_for(Settings& settings, const std::vector<ensemble::Workload>& stages,
                   const std::optional<tune::GpuDescription>& card, Observer& observer) {
  const auto propose = [&](const ensemble::Workload& workload, bool for_card) {
    // Of the other kind of device only the knobs' names matter, and every one has the same.
    return for_card ? ensemble::propose(workload, card.value_or(tune::built_in_gpu("h100")))
                    : ensemble::propose(workload, CpuDevice{});
  };
  Pins pins(Field(settings.tree), propose(stages.front(), card.has_value()).space,
            propose(stages.front(), !card).space, observer);
  for (const ensemble::Workload& stage : stages) {
    if (!pins.empty()) std::ignore = pins.applied_to(propose(stage, card.has_value()));
  }
  return pins;
}

}  // namespace

Pins read_ensemble_pins(Settings& settings, const EnsembleModel& model,
                        const std::optional<tune::GpuDescription>& card, Observer& observer) {
  std::vector<ensemble::Workload> stages;
  stages.reserve(model.stages.size());
  for (const EnsembleStage& stage : model.stages)
    stages.push_back(describe(model.start, stage.physics));
  return read_pins_for(settings, stages, card, observer);
}

Pins read_ensemble_pins(Settings& settings, const ensemble::Ensemble& systems,
                        const ensemble::Stage& stage, const Device& device, Observer& observer) {
  return read_pins_for(settings, {describe(systems, stage)}, card_of(device), observer);
}

EnsembleSetup::EnsembleSetup(Settings& settings, EnsembleModel model, ChosenDevice device,
                             Observer& observer)
    : device_(std::move(device)),
      model_(std::move(model)),
      pins_(read_ensemble_pins(settings, model_, card_of(device_.device), observer)),
      shares_(take_first_lot(model_), std::nullopt, device_) {
  if (const auto fault = shares_.begin_stage(model_.stages.front().physics)) {
    throw InputError(model_.explain(fault->label, fault->message));
  }
}

EnsembleSetup::EnsembleSetup(Settings& settings, EnsembleModel model, ChosenDevice device,
                             Observer& observer, Archive& saved, std::size_t stage)
    : device_(std::move(device)),
      model_(std::move(model)),
      pins_(read_ensemble_pins(settings, model_, card_of(device_.device), observer)),
      shares_(resume_shares(model_, saved, stage, device_)) {}

void EnsembleSetup::store(Archive& archive) const { archive("run/varied", varied_names(model_)); }

tune::Proposal EnsembleSetup::proposal() const {
  return pins_.applied_to(propose_on(device_.device, shares_.workload()));
}

tune::WisdomKey wisdom_key_of(const ensemble::Workload& workload, const ChosenDevice& device) {
  return {.device = device.tuning_identity(),
          .build = build_identity(),
          .workload = fmt::format(
              "ensemble, method {}, {} to {} bodies{}{}{}", static_cast<int>(workload.method),
              workload.typical_bodies, workload.most_bodies, workload.megno ? ", megno" : "",
              workload.watches ? ", watches" : "", workload.looks ? ", looks" : ""),
          .sizes = {{"systems", 1 + static_cast<double>(workload.systems)}}};
}

}  // namespace warpstep::run
