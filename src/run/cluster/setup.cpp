#include "run/cluster/setup.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <tuple>
#include <utility>

#include "gpu/survey.hpp"
#include "run/cluster/stored.hpp"
#include "run/gravity/survivors.hpp"
#include "run/tuning.hpp"
#include "warpstep/tune/device.hpp"

namespace warpstep::run {
namespace {

void check_card_memory(std::size_t bodies, const ChosenDevice& device, const Settings& settings) {
  const auto* card = std::get_if<GpuDevice>(&device.device);
  if (card == nullptr) return;
  const double needed = cluster::bytes_for_a_body * static_cast<double>(bodies);
  const auto memory = static_cast<double>(gpu::survey().cards.at(card->index).memory);
  if (needed <= memory) return;
  throw InputError(fmt::format(
      "{}: {} bodies need about {:.3g} GB of memory on {}, which has {:.3g} GB. Use at most about "
      "{:.2g} bodies, a larger card, or --device cpu.",
      settings.file.string(), bodies, needed / 1e9, device.label, memory / 1e9,
      memory / cluster::bytes_for_a_body));
}

ClusterSetup assemble_cluster(cluster::Simulation simulation,
                              const cluster::Conservation& conservation,
                              std::vector<std::int64_t> first_hosts, Settings& settings,
                              ClusterModel& model, ChosenDevice device, Observer& observer) {
  Pins pins =
      read_cluster_pins(settings, simulation.proposal().space, simulation.workload(), observer);
  std::ignore = pins.applied_to(simulation.proposal());
  const bool isolated = std::ranges::all_of(
      model.stages, [](const ClusterStage& stage) { return stage.physics.fields.empty(); });
  return {.device = std::move(device),
          .stages = std::move(model.stages),
          .mass_fractions = std::move(model.mass_fractions),
          .first_hosts = std::move(first_hosts),
          .simulation = std::move(simulation),
          .conservation = conservation,
          .pins = std::move(pins),
          .isolated = isolated};
}

}  // namespace

tune::WisdomKey ClusterSetup::wisdom_key() const {
  const cluster::Workload& workload = simulation.workload();
  return {.device = device.tuning_identity(),
          .build = build_identity(),
          .workload = fmt::format("cluster, {}{}",
                                  workload.precision == Precision::mixed ? "mixed" : "double",
                                  workload.watches ? ", near misses" : ""),
          .sizes = {{"stars", 1 + static_cast<double>(workload.stars)},
                    {"bodies", 1 + static_cast<double>(workload.stars + workload.tracers)}}};
}

Survivors ClusterSetup::survivors(const cluster::Snapshot& snapshot) const {
  Survivors left{snapshot.bodies, ids()};
  drop_gone(snapshot.gone, left.bodies, left.ids);
  return left;
}

void ClusterSetup::store(Archive& archive) {
  store_record(archive, simulation.record(), ids(), device.identity);
  archive("cluster/start/ids", ids());
  archive("cluster/start/first_hosts", first_hosts);
  archive.as<double>("cluster/conservation", conservation);
}

ClusterSetup set_up(Settings& settings, ClusterModel model, ChosenDevice device, Observer& observer,
                    const cluster::GivesUp& gives_up) {
  const std::filesystem::path source =
      model.source.start.file.empty() ? settings.file : model.source.start.file;
  check_card_memory(model.source.size, device, settings);
  auto [system, first_hosts] = populate(std::move(model.source), model.precision, device.device,
                                        observer, gives_up, device.ranks);
  std::optional<cluster::Simulation> simulation;
  try {
    simulation.emplace(std::move(system), model.stages.front().physics, device.device, gives_up,
                       device.ranks);
  } catch (const InputError& error) {
    throw InputError(fmt::format("{}: {}", source.string(), error.what()));
  }
  const cluster::Conservation conservation(simulation->snapshot());
  return assemble_cluster(std::move(*simulation), conservation, std::move(first_hosts), settings,
                          model, std::move(device), observer);
}

ClusterSetup restore(Archive& archive, std::size_t stage, Settings& settings, ClusterModel model,
                     ChosenDevice device, Observer& observer, const cluster::GivesUp& gives_up) {
  cluster::Record record = load_record(archive);
  cluster::System system = model.source.constants(model.precision);
  archive("cluster/start/ids", system.ids);
  if (system.ids.size() != record.leg.start.bodies.size()) archive.refuse("cluster/start/ids");
  auto first_hosts = archive.get<std::vector<std::int64_t>>("cluster/start/first_hosts");
  if (std::ranges::any_of(first_hosts,
                          [&](std::int64_t row) { return row >= std::ssize(system.ids); })) {
    archive.refuse("cluster/start/first_hosts");
  }
  archive.require(stage < model.stages.size(), "checkpoint/stage");
  check_card_memory(system.ids.size(), device, settings);
  cluster::Simulation simulation(std::move(record), std::move(system), model.stages[stage].physics,
                                 device.device, gives_up, device.ranks);
  return assemble_cluster(std::move(simulation),
                          archive.get<cluster::Conservation>("cluster/conservation"),
                          std::move(first_hosts), settings, model, std::move(device), observer);
}

Pins read_cluster_pins(Settings& settings, const tune::Space& own, cluster::Workload workload,
                       Observer& observer) {
  // A run file serves on any device and any number of ranks.
  workload.ranks = 2;
  tune::Space foreign = cluster::propose(workload, CpuDevice{}).space;
  const tune::Proposal card = cluster::propose(workload, tune::built_in_gpu("h100"));
  for (const tune::Knob& knob : card.space.knobs()) foreign.add(knob);
  return {Field(settings.tree), own, foreign, observer};
}

}  // namespace warpstep::run
