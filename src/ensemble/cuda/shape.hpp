#pragma once

#include <cstddef>
#include <cstdint>

#include "ensemble/workload.hpp"
#include "warpstep/tune/device.hpp"
#include "warpstep/tune/space.hpp"

/// How systems are laid on a card. None of this needs CUDA, so a plan can be made without a card.
namespace warpstep::ensemble::cuda {

inline constexpr int max_block_size = 256;

/// Where a system is kept while it is stepped.
enum class Storage : std::uint8_t { registers, shared, global };

struct Shape {
  Storage storage = Storage::shared;
  int lanes = 1;  ///< Threads for a system.
  int systems_per_block = 1;

  [[nodiscard]] int block_size() const { return lanes * systems_per_block; }
};

Shape shape_in(const tune::Plan& plan);

/// Two bodies need no integrator, and are not worth the time that a kernel takes to compile.
inline constexpr int fewest_in_registers = 3;

/// Whether a kernel is compiled that keeps a system of this size in one thread's registers.
constexpr bool has_register_kernel(bool megno, bool watches, int bodies) {
  return bodies >= fewest_in_registers && bodies <= (megno ? 4 : watches ? 6 : 9);
}
constexpr bool fits_registers(const Workload& workload, int bodies) {
  return workload.method == Method::wh && !workload.looks &&
         has_register_kernel(workload.megno, workload.watches, bodies);
}

/// Every other system fits in the 64 KiB of the smallest card, and its kernel gains by knowing it.
constexpr bool may_outgrow_shared(Method method, bool megno) {
  return method == Method::radau && megno;
}

/// The doubles between one system and the next, in shared or global memory.
int workspace_size(const Workload& workload, int bodies, int lanes);

bool is_feasible(const Shape& shape, const Workload& workload, int bodies,
                 const tune::GpuDescription& gpu);

/// A first guess for so many systems of one size, which is always feasible.
Shape guess_shape(const Workload& workload, int bodies, std::int64_t systems,
                  const tune::GpuDescription& gpu);

}  // namespace warpstep::ensemble::cuda
