#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <tuple>
#include <vector>

#include "md/engine.hpp"
#include "run/devices.hpp"
#include "warpstep/run.hpp"
#include "warpstep/tune/device.hpp"

namespace warpstep::run {

/// Where one rank makes its runs of a scan.
struct Venue {
  /// For each run, but for its threads.
  RunOptions options;
  int cores = 1;
  std::optional<GpuDevice> gpu{};
  std::optional<tune::GpuDescription> card{};
  /// The name of a built-in card, if it stands for one that is not there.
  std::string absent_card{};
  int ranks = 1;      ///< That share the scan.
  int neighbors = 1;  ///< Those of them on this machine, which share its memory.
};

Venue venue_on(const ChosenDevice& device, bool resume);

/// What the runs of a scan ask of a venue.
struct Demand {
  std::string kind;
  std::int64_t most_particles = 0;
  std::vector<md::Workload> workloads;  ///< Of each point, for molecular dynamics on a card.
};

inline auto fields(Demand& demand) {
  auto& [kind, most_particles, workloads] = demand;
  return std::tie(kind, most_particles, workloads);
}

/// How many runs go at once, and why no more.
struct Capacity {
  std::size_t runs = 1;
  std::string reason{};
};

/// At most `runs`.
Capacity capacity_of(const Venue& venue, const Demand& demand, std::size_t runs);

}  // namespace warpstep::run
