#include "run/scan/venue.hpp"

#include <fmt/format.h>
#include <sys/resource.h>

#include <algorithm>
#include <utility>

#include "core/host_limits.hpp"
#include "gpu/survey.hpp"
#include "md/convoy.hpp"

namespace warpstep::run {

Venue venue_on(const ChosenDevice& device, bool resume) {
  // The scan has the folder, and keeps the time.
  Venue venue{.options = {.overwrite = !resume, .resume = resume},
              .cores = device.host_threads,
              .ranks = device.rank_count(),
              .neighbors = device.ranks != nullptr ? device.ranks->seat().ranks : 1};
  if (const auto* gpu = std::get_if<GpuDevice>(&device.device)) {
    venue.options.device = fmt::format("gpu:{}", gpu->index);
    venue.gpu = *gpu;
    venue.card = tune::query_gpu(gpu->index);
    // A launcher may number the cards anew for each rank, so any neighbour may be on this one.
    venue.card->memory = gpu::free_memory(gpu->index) / venue.neighbors;
  } else {
    venue.options.device = "cpu:" + std::get<CpuDevice>(device.device).target;
  }
  return venue;
}

Capacity capacity_of(const Venue& venue, const Demand& demand, std::size_t runs) {
  Capacity capacity = {runs, "that is all of them"};
  const auto limit = [&](double most, std::string reason) {
    if (most >= static_cast<double>(capacity.runs)) return;
    capacity = {static_cast<std::size_t>(std::max(most, 1.0)), std::move(reason)};
  };
  if (!venue.card) {
    limit(venue.cores, "each has a core");
  } else if (demand.kind == "md") {
    md::ConvoyPlan plan = md::plan_convoy(demand.workloads, runs, *venue.card);
    capacity = {plan.size, std::move(plan.reason)};
  } else {
    limit(1, "only runs of molecular dynamics share a card");
  }
  // Generous for any kind, with a thread's stack.
  const double bytes = 1e7 + 1e3 * static_cast<double>(demand.most_particles);
  limit(usable_memory() / venue.neighbors / bytes, "no more fit in the host's memory");
  if (rlimit files{}; getrlimit(RLIMIT_NOFILE, &files) == 0) {
    limit((static_cast<double>(files.rlim_cur) - 32) / 2,
          "each may have two files open, and ulimit -n allows no more");
  }
  return capacity;
}

}  // namespace warpstep::run
