#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <bit>
#include <string>
#include <vector>

#include "ensemble/cuda/shape.hpp"
#include "ensemble/physics.hpp"
#include "ensemble/planning.hpp"

namespace warpstep::ensemble {

namespace physics {
#include "ensemble/physics/integrators.inc"
}

namespace cuda {
namespace {

constexpr std::array storages{Storage::registers, Storage::shared, Storage::global};
constexpr std::array<std::string_view, 3> storage_names{"registers", "shared", "global"};

std::string name_of(Storage storage) {
  return std::string(storage_names[static_cast<std::size_t>(storage)]);
}

/// One for each body that moves by itself, as far as a warp goes.
int useful_lanes(const Workload& workload, int bodies) {
  const int moving = workload.method == Method::wh ? bodies - 1 : bodies;
  return static_cast<int>(std::bit_ceil(static_cast<unsigned>(std::clamp(moving, 1, 32))));
}

}  // namespace

Shape shape_in(const tune::Plan& plan) {
  const auto number = [&](const char* knob) {
    return static_cast<int>(std::get<std::int64_t>(plan.at(knob)));
  };
  const auto* storage = std::ranges::find(storage_names, std::get<std::string>(plan.at("storage")));
  return {static_cast<Storage>(storage - storage_names.begin()), number("lanes"),
          number("systems_per_block")};
}

// Rows are an odd number of doubles, and each system begins where its lanes' next row would. Then
// the 16 threads that reach shared memory together use 16 different pairs of banks.
int workspace_size(const Workload& workload, int bodies, int lanes) {
  const int row = physics::with_integrator(workload.method, workload.megno, [](auto integrator) {
    return doubles_in<typename decltype(integrator)::type::Row> | 1;
  });
  static_assert(doubles_in<physics::Watched> % 2 == 1);
  const int size = bodies * (row + (workload.watches ? doubles_in<physics::Watched> : 0));
  return size + ((lanes * row - size) & 15);
}

bool is_feasible(const Shape& shape, const Workload& workload, int bodies,
                 const tune::GpuDescription& gpu) {
  if (shape.block_size() > max_block_size) return false;
  if (shape.storage == Storage::registers) {
    return shape.lanes == 1 && fits_registers(workload, bodies);
  }
  if (shape.storage == Storage::global) return may_outgrow_shared(workload.method, workload.megno);
  const std::size_t bytes =
      sizeof(double) * shape.systems_per_block * workspace_size(workload, bodies, shape.lanes);
  return bytes <= gpu.shared_per_block;
}

Shape guess_shape(const Workload& workload, int bodies, std::int64_t systems,
                  const tune::GpuDescription& gpu) {
  const std::int64_t schedulers = 4 * std::int64_t{gpu.multiprocessors};
  // On an H100, one thread steps 4 bodies in 0.9 microseconds and 9 in 5.2; a team, in 1.9 and 2.9.
  const bool team_is_sooner = bodies > 5 && systems < 8 * schedulers;
  Shape shape{Storage::registers, 1, 1};
  if (!fits_registers(workload, bodies) || team_is_sooner)
    shape = {Storage::shared, useful_lanes(workload, bodies), 1};
  if (!is_feasible(shape, workload, bodies, gpu)) shape.storage = Storage::global;

  // A warp is as slow as its slowest system, so few systems are spread over all the schedulers.
  const int largest = shape.storage == Storage::registers ? 64 : gpu.warp_size;
  while (shape.block_size() < largest && systems > schedulers * shape.systems_per_block) {
    const Shape larger{shape.storage, shape.lanes, 2 * shape.systems_per_block};
    if (!is_feasible(larger, workload, bodies, gpu)) break;
    shape = larger;
  }
  return shape;
}

}  // namespace cuda

tune::Proposal propose(const Workload& workload, const tune::GpuDescription& gpu) {
  using namespace cuda;
  const int bodies = std::max(workload.typical_bodies, 1);
  const Shape guess = guess_shape(workload, bodies, workload.systems, gpu);
  const int most_lanes = useful_lanes(workload, bodies);
  const auto feasible = [=](const Shape& shape) {
    return is_feasible(shape, workload, bodies, gpu);
  };
  const std::size_t bytes = sizeof(double) * workspace_size(workload, bodies, guess.lanes);
  const bool in_registers = guess.storage == Storage::registers;

  tune::Proposal proposal;
  tune::Knob storage{"storage", {}};
  for (const Storage kind : storages) {
    if (feasible({kind, 1, 1})) storage.values.emplace_back(name_of(kind));
  }
  proposal.offer(std::move(storage), name_of(guess.storage),
                 in_registers
                     ? fmt::format("a system of {} bodies fits in one thread's registers", bodies)
                     : fmt::format("a system of {} bodies takes {} bytes, and a block can share {}",
                                   bodies, bytes, gpu.shared_per_block));
  proposal.offer(
      {"lanes", tune::doublings(1, most_lanes)}, std::int64_t{guess.lanes},
      in_registers ? "one thread overlaps its planets' arithmetic, and waits for no other"
                   : "a thread for each body makes the most threads of the memory that they share");
  int most_systems = max_block_size;
  const auto fits_somehow = [&](Storage kind) { return feasible({kind, 1, most_systems}); };
  while (most_systems > 1 && std::ranges::none_of(storages, fits_somehow)) most_systems /= 2;
  proposal.offer(
      {"systems_per_block", tune::doublings(1, most_systems)},
      std::int64_t{guess.systems_per_block},
      guess.block_size() < gpu.warp_size
          ? fmt::format("{} systems are spread over {} multiprocessors before warps are filled",
                        workload.systems, gpu.multiprocessors)
          : "small blocks pack a multiprocessor closely, and leave it as soon as they are done");
  // On a full card, the 25 microseconds between rounds are nothing.
  offer_compaction(proposal, workload, guess.block_size() >= gpu.warp_size ? 5e5 : 2e6);
  proposal.space.require(
      fmt::format("a block has at most {} threads and {} bytes of shared memory, and a system in "
                  "registers has one lane",
                  max_block_size, gpu.shared_per_block),
      [=](const tune::Plan& plan) { return feasible(shape_in(plan)); });
  return proposal;
}

}  // namespace warpstep::ensemble
