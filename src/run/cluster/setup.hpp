#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "cluster/science/stars.hpp"
#include "cluster/simulation.hpp"
#include "run/cluster/model.hpp"
#include "run/devices.hpp"
#include "run/plans.hpp"
#include "warpstep/tune/wisdom.hpp"

namespace warpstep::run {

/// A model's bodies on a device, with `[plan]` checked: all that can refuse the input has happened,
/// and nothing has been written.
struct ClusterSetup {
  ChosenDevice device;
  std::vector<ClusterStage> stages;
  std::vector<double> mass_fractions;
  cluster::ForceLaw law;
  std::vector<std::int64_t> ids;
  std::vector<std::size_t> first_hosts;  ///< As in `Population`.
  cluster::Simulation simulation;
  Pins pins;

  // These are for the stage that the simulation is in.
  [[nodiscard]] tune::Proposal proposal() const { return pins.applied_to(simulation.proposal()); }
  [[nodiscard]] tune::WisdomKey wisdom_key() const;
};

ClusterSetup set_up(Settings& settings, ClusterModel model, ChosenDevice device,
                    Observer& observer);

/// `[plan]` for a device of one kind whose space is `own`.
Pins read_cluster_pins(Settings& settings, const tune::Space& own,
                       const cluster::Workload& workload, bool on_cpu, Observer& observer);

}  // namespace warpstep::run
