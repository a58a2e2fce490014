#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "cluster/science/conservation.hpp"
#include "cluster/simulation.hpp"
#include "run/checkpoint_archive.hpp"
#include "run/cluster/model.hpp"
#include "run/devices.hpp"
#include "run/plans.hpp"
#include "warpstep/tune/wisdom.hpp"

namespace warpstep::run {

/// The bodies that have not been removed or merged, in the order of the start.
struct Survivors {
  Bodies bodies;
  std::vector<std::int64_t> ids;
};

/// A model's bodies on a device, with `[plan]` checked: all that can refuse the input has happened,
/// and nothing has been written.
struct ClusterSetup {
  ChosenDevice device;
  std::vector<ClusterStage> stages;
  std::vector<double> mass_fractions;
  std::vector<std::int64_t> first_hosts;  ///< As in `Population`.
  cluster::Simulation simulation;
  cluster::Conservation conservation;
  Pins pins;
  bool isolated;  ///< No field acts in any stage.

  [[nodiscard]] const std::vector<std::int64_t>& ids() const { return simulation.system().ids; }
  [[nodiscard]] Survivors survivors(const cluster::Snapshot& snapshot) const;

  // These are for the stage that the simulation is in.
  [[nodiscard]] tune::Proposal proposal() const { return pins.applied_to(simulation.proposal()); }
  [[nodiscard]] tune::WisdomKey wisdom_key() const;

  /// All that `restore` needs. It takes no force.
  void store(Archive& archive);
};

/// Throws InputError, or cluster::Interrupted.
ClusterSetup set_up(Settings& settings, ClusterModel model, ChosenDevice device, Observer& observer,
                    const cluster::GivesUp& gives_up = {});

/// The model's bodies are not made: the archive has them, in the stage of this number.
ClusterSetup restore(Archive& archive, std::size_t stage, Settings& settings, ClusterModel model,
                     ChosenDevice device, Observer& observer, const cluster::GivesUp& gives_up);

/// `[plan]` for a device of one kind whose space is `own`.
Pins read_cluster_pins(Settings& settings, const tune::Space& own, cluster::Workload workload,
                       Observer& observer);

}  // namespace warpstep::run
