#pragma once

#include <cstdint>
#include <optional>

#include "run/checkpoint_archive.hpp"
#include "run/devices.hpp"
#include "run/ensemble/model.hpp"
#include "run/ensemble/shares.hpp"
#include "run/plans.hpp"
#include "run/settings.hpp"
#include "warpstep/tune/driver.hpp"
#include "warpstep/tune/wisdom.hpp"

namespace warpstep::run {

/// `[plan]`, checked against every stage, for a card or else the CPU.
Pins read_ensemble_pins(Settings& settings, const EnsembleModel& model,
                        const std::optional<tune::GpuDescription>& card, Observer& observer);
/// The same for one stage of these systems.
Pins read_ensemble_pins(Settings& settings, const ensemble::Ensemble& systems,
                        const ensemble::Stage& stage, const Device& device, Observer& observer);

tune::WisdomKey wisdom_key_of(const ensemble::Workload& workload, const ChosenDevice& device);

/// Steps until the systems are where they were aimed, or `go_on` returns false.
template <class Systems>
void drive_to_aim(Systems& systems, tune::Tuner& tuner, const tune::Progress& go_on) {
  if (systems.arrived()) return;
  tune::drive(systems, tuner, endless,
              [&](std::int64_t done) { return go_on(done) && !systems.arrived(); });
}

/// A model's systems on the ranks' devices, with `[plan]` checked against every stage: all that can
/// refuse the input has happened, and nothing has been written.
class EnsembleSetup {
 public:
  EnsembleSetup(Settings& settings, EnsembleModel model, ChosenDevice device, Observer& observer);
  /// Goes on from a checkpoint, which is in the stage at this place.
  EnsembleSetup(Settings& settings, EnsembleModel model, ChosenDevice device, Observer& observer,
                Archive& saved, std::size_t stage);

  /// What that constructor loads beside the systems' state.
  void store(Archive& archive) const;

  /// Its `systems` and `start` have gone into the shares.
  [[nodiscard]] const EnsembleModel& model() const { return model_; }
  [[nodiscard]] EnsembleShares& shares() { return shares_; }
  [[nodiscard]] const ChosenDevice& device() const { return device_; }
  [[nodiscard]] std::int64_t bodies() const { return shares_.bodies(); }

  // These are for the stage that the systems are in.
  [[nodiscard]] tune::Proposal proposal() const;
  [[nodiscard]] tune::WisdomKey wisdom_key() const {
    return wisdom_key_of(shares_.workload(), device_);
  }

  void drive(tune::Tuner& tuner, const tune::Progress& go_on) {
    drive_to_aim(shares_, tuner, go_on);
  }

 private:
  ChosenDevice device_;
  EnsembleModel model_;
  Pins pins_;
  EnsembleShares shares_;
};

}  // namespace warpstep::run
