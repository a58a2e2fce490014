#pragma once

#include <cuda_runtime.h>

#include <cstddef>
#include <cstdint>
#include <deque>
#include <functional>
#include <memory>
#include <optional>

#include "warpstep/tune/cost.hpp"
#include "warpstep/tune/cover.hpp"
#include "warpstep/tune/occupancy.hpp"
#include "warpstep/tune/space.hpp"

/// The part of the library that needs the CUDA runtime.
namespace warpstep::tune {

/// What a compiled kernel takes on the current card, its dynamic shared memory aside. Throws Error
/// if the card cannot load it.
KernelResources kernel_resources(const void* kernel);

template <class... Parameters>
KernelResources kernel_resources(void (*kernel)(Parameters...)) {
  return kernel_resources(reinterpret_cast<const void*>(kernel));  // NOLINT(*-reinterpret-cast)
}

/// Makes an engine for `drive` of a function that enqueues one unit of work on a stream. Batches
/// are timed with events, so the host need not wait. A plan whose launch is refused has failed, and
/// its unit is enqueued again under another; any other CUDA error is a RunError.
class StreamEngine {
 public:
  StreamEngine(cudaStream_t stream, std::function<void(const Plan&)> enqueue);

  void advance(std::int64_t work, const Plan& plan);
  std::optional<Cost> collect(bool wait);

 private:
  using Event = std::unique_ptr<CUevent_st, cudaError_t (*)(cudaEvent_t)>;
  struct Batch {
    Event start;
    Event end;
    Cost cost;
  };

  [[nodiscard]] Event mark() const;

  cudaStream_t stream_;
  std::function<void(const Plan&)> enqueue_;
  std::deque<Batch> batches_;
};

#ifdef __CUDACC__

/// In a kernel launched on a cover of `items`: calls `visit(item)` for this thread's share.
template <class Visit>
__device__ void for_each_item(std::int64_t items, Visit visit) {
  const std::int64_t threads = std::int64_t{gridDim.x} * blockDim.x;
  const std::int64_t thread = std::int64_t{blockIdx.x} * blockDim.x + threadIdx.x;
  for_each_item_of(thread, threads, items, visit);
}

/// In a kernel launched on a cover of `extents`: calls `visit(index)` for this thread's share.
template <std::size_t Rank, class Visit>
__device__ void for_each_index(const Index<Rank>& extents, Visit visit) {
  std::int64_t items = 1;
  for (std::size_t axis = 0; axis < Rank; ++axis) items *= extents[axis];
  for_each_item(items, [&](std::int64_t item) { visit(index_of(item, extents)); });
}

/// Launches a kernel that has no dynamic shared memory on a cover, unless that is empty.
template <class... Parameters, class... Arguments>
cudaError_t launch(const Cover& cover, cudaStream_t stream, void (*kernel)(Parameters...),
                   const Arguments&... arguments) {
  if (cover.empty()) return cudaSuccess;
  kernel<<<cover.blocks(), cover.block_size(), 0, stream>>>(arguments...);
  return cudaGetLastError();
}

#endif

}  // namespace warpstep::tune
