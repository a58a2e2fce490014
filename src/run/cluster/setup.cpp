#include "run/cluster/setup.hpp"

#include <fmt/format.h>

#include <tuple>
#include <utility>

#include "run/tuning.hpp"
#include "warpstep/tune/device.hpp"

namespace warpstep::run {
namespace {

cluster::Simulation start(cluster::System system, const cluster::Stage& stage, const Device& device,
                          const std::filesystem::path& source) {
  try {
    return {std::move(system), stage, device};
  } catch (const InputError& error) {
    throw InputError(fmt::format("{}: {}", source.string(), error.what()));
  }
}

}  // namespace

tune::WisdomKey ClusterSetup::wisdom_key() const {
  const cluster::Workload& workload = simulation.workload();
  return {.device = device.identity,
          .build = build_identity(),
          .workload = fmt::format("cluster, {}{}",
                                  workload.precision == Precision::mixed ? "mixed" : "double",
                                  workload.watches ? ", near misses" : ""),
          .sizes = {{"stars", 1 + static_cast<double>(workload.stars)},
                    {"bodies", 1 + static_cast<double>(workload.stars + workload.tracers)}}};
}

ClusterSetup set_up(Settings& settings, ClusterModel model, ChosenDevice device,
                    Observer& observer) {
  const std::filesystem::path source =
      model.source.sphere ? settings.file : model.source.start.file;
  auto [system, first_hosts] =
      populate(std::move(model.source), model.precision, device.device, observer);
  const cluster::ForceLaw law = {system.gravitational_constant, system.softening};
  std::vector<std::int64_t> ids = system.ids;
  cluster::Simulation simulation =
      start(std::move(system), model.stages.front().physics, device.device, source);
  Pins pins = read_cluster_pins(settings, simulation.proposal().space, simulation.workload(),
                                device.is_cpu(), observer);
  std::ignore = pins.applied_to(simulation.proposal());
  return {.device = std::move(device),
          .stages = std::move(model.stages),
          .mass_fractions = std::move(model.mass_fractions),
          .law = law,
          .ids = std::move(ids),
          .first_hosts = std::move(first_hosts),
          .simulation = std::move(simulation),
          .pins = std::move(pins)};
}

Pins read_cluster_pins(Settings& settings, const tune::Space& own,
                       const cluster::Workload& workload, bool on_cpu, Observer& observer) {
  const tune::Proposal foreign = on_cpu ? cluster::propose(workload, tune::built_in_gpu("h100"))
                                        : cluster::propose(workload, choose_cpu(0));
  return {Field(settings.tree), own, foreign.space, observer};
}

}  // namespace warpstep::run
