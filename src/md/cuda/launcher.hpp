#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>

#include "gpu/runtime.hpp"
#include "md/cuda/gpu_plan.hpp"
#include "md/cuda/kernels.hpp"
#include "md/cuda/views.hpp"
#include "warpstep/tune/cover.hpp"
#include "warpstep/tune/cuda.hpp"

namespace warpstep::md::cuda {

/// Puts one job's kernels on a stream, in the shapes that one plan gives them.
template <class Real>
class Launcher {
 public:
  Launcher(const Job<Real>& job, const GpuPlan& plan, const tune::GpuDescription& gpu)
      : job_(job), plan_(plan), gpu_(gpu), kernels_(kernels_for(job)) {
    const unsigned block = block_size();
    if (plan.persistent || kernels_.step == nullptr) {
      whole_ = cooperative(kernels_.run_steps, job.list.force_threads(), block);
    } else {
      step_ = shape(kernels_.step, job.list.force_threads(), block, false);
      turn_ = cooperative(kernels_.turn, job.list.build_threads(), block);
    }
  }

  /// Builds the graph, if so many steps can use one. It takes a while, and is no part of their
  /// cost.
  void get_ready(gpu::Stream& stream, std::int64_t steps) {
    if (plan_.persistent || graph_ || steps <= steps_in_graph) return;
    graph_.emplace(stream, [&] {
      for (std::int64_t step = 0; step < steps_in_graph; ++step) enqueue_step(stream, nullptr);
    });
  }

  /// The last kernel leaves the list fresh, and its clock in `receipt`.
  void enqueue_steps(gpu::Stream& stream, std::int64_t steps, Clock<Real>* receipt) {
    if (plan_.persistent || (!turn_ && steps == 0)) {
      stream.launch(whole_, job_, steps, receipt);
      return;
    }
    if (turn_) stream.launch(*turn_, job_, false, steps == 0 ? receipt : nullptr);
    for (; graph_ && steps > steps_in_graph; steps -= steps_in_graph) graph_->replay(stream);
    for (; steps > 0; --steps) enqueue_step(stream, steps == 1 ? receipt : nullptr);
  }

  void enqueue_look(gpu::Stream& stream, const Look<Real>& look) {
    if (!look_) look_ = look_shape(kernels_.look);
    stream.launch(*look_, job_, look);
  }

  /// For a kernel that makes a part of one step, with no barrier.
  [[nodiscard]] gpu::Launch pass_shape(const void* kernel) const {
    gpu::Launch launch = cooperative(kernel, job_.list.force_threads(), block_size());
    launch.cooperative = false;
    return launch;
  }
  [[nodiscard]] gpu::Launch look_shape(const void* kernel) const {
    return cooperative(kernel, job_.list.force_threads(), look_block_size);
  }

 private:
  static constexpr std::int64_t steps_in_graph = 16;

  /// A plan made before the positions widened may ask for more.
  [[nodiscard]] unsigned block_size() const {
    return std::min(plan_.block_size, max_block_size<Real>);
  }

  /// With no particles there is still one block, since steps must still be counted.
  [[nodiscard]] gpu::Launch shape(const void* kernel, std::int64_t threads, unsigned block,
                                  bool resident) const {
    const std::size_t pieces = job_.pairs.shared_pieces * sizeof(Cubic<Real>);
    // With the list builder's share, they may pass what a kernel gets without asking.
    if (pieces > 0) gpu::allow_shared_memory(kernel, most_shared_piece_bytes);
    tune::KernelResources resources = tune::kernel_resources(kernel);
    resources.shared += pieces;
    const tune::Cover cover = tune::cover(gpu_, std::max<std::int64_t>(threads, 1),
                                          {.kernel = resources,
                                           .min_block = static_cast<int>(block),
                                           .max_block = static_cast<int>(block),
                                           .grid_barrier = resident});
    return {kernel, cover.blocks(), block, resident, pieces};
  }

  /// Past half a card's worth, every multiprocessor gets as many blocks as every other.
  [[nodiscard]] gpu::Launch cooperative(const void* kernel, std::int64_t threads,
                                        unsigned block) const {
    const auto round = static_cast<unsigned>(gpu_.multiprocessors);
    gpu::Launch launch = shape(kernel, threads, block, true);
    if (2 * launch.blocks > round) launch.blocks = (launch.blocks + round - 1) / round * round;
    return launch;
  }

  void enqueue_step(gpu::Stream& stream, Clock<Real>* receipt) const {
    if (!turn_) {
      stream.launch(whole_, job_, std::int64_t{1}, receipt);
      return;
    }
    stream.launch(step_, job_);
    stream.launch(*turn_, job_, true, receipt);
  }

  Job<Real> job_;
  GpuPlan plan_;
  const tune::GpuDescription& gpu_;
  Kernels kernels_;
  gpu::Launch whole_, step_;
  std::optional<gpu::Launch> turn_, look_;
  std::optional<gpu::Graph> graph_;
};

}  // namespace warpstep::md::cuda
