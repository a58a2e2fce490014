#pragma once

#include <algorithm>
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
  Launcher(const Job<Real>& job, const GpuPlan& plan, PairForm form,
           const tune::GpuDescription& gpu)
      : job_(job), plan_(plan) {
    const Kernels kernels = kernels_for<Real>(form, plan.list.third_law);
    // A plan made before the positions widened may ask for more.
    const unsigned block = std::min(plan.block_size, max_block_size<Real>);
    const std::int64_t force_threads = std::int64_t{job.particles.owned} << plan.list.lane_bits;
    const std::int64_t build_threads = std::int64_t{job.particles.owned} << plan.list.build_bits;
    run_steps_ = cooperative(kernels.run_steps, force_threads, block, gpu);
    turn_ = cooperative(kernels.turn, build_threads, block, gpu);
    step_ = plain(kernels.step, force_threads, block, gpu);
    synchronize_ = {kernels.synchronize, step_.blocks, block};
    scatter_ = {kernels.scatter, step_.blocks, block};
    // Each block ends with its share of the totals, so there are no more than the card holds.
    measure_ = {kernels.measure,
                cover(kernels.measure, force_threads, tally_block_size, gpu, true).blocks(),
                tally_block_size};
  }

  [[nodiscard]] const GpuPlan& plan() const { return plan_; }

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
    if (plan_.persistent) {
      stream.launch(run_steps_, job_, steps, receipt);
      return;
    }
    stream.launch(turn_, job_, false, steps == 0 ? receipt : nullptr);
    for (; graph_ && steps > steps_in_graph; steps -= steps_in_graph) graph_->replay(stream);
    for (; steps > 0; --steps) enqueue_step(stream, steps == 1 ? receipt : nullptr);
  }

  /// Writes synchronised velocities to the spare side.
  void enqueue_synchronize(gpu::Stream& stream) const { enqueue_pass(stream, synchronize_); }

  void enqueue_measure(gpu::Stream& stream, const Tally& tally, int velocity_side) const {
    stream.launch(measure_, job_, tally, velocity_side);
  }

 private:
  static constexpr std::int64_t steps_in_graph = 16;

  /// With no particles there is still one block, since steps must still be counted.
  static tune::Cover cover(const void* kernel, std::int64_t threads, unsigned block,
                           const tune::GpuDescription& gpu, bool resident) {
    return tune::cover(gpu, std::max<std::int64_t>(threads, 1),
                       {.kernel = tune::kernel_resources(kernel),
                        .min_block = static_cast<int>(block),
                        .max_block = static_cast<int>(block),
                        .grid_barrier = resident});
  }

  static gpu::Launch plain(const void* kernel, std::int64_t threads, unsigned block,
                           const tune::GpuDescription& gpu) {
    return {kernel, cover(kernel, threads, block, gpu, false).blocks(), block};
  }

  /// Past half a card's worth, every multiprocessor gets as many blocks as every other.
  static gpu::Launch cooperative(const void* kernel, std::int64_t threads, unsigned block,
                                 const tune::GpuDescription& gpu) {
    const auto round = static_cast<unsigned>(gpu.multiprocessors);
    const unsigned blocks = cover(kernel, threads, block, gpu, true).blocks();
    return {kernel, 2 * blocks > round ? (blocks + round - 1) / round * round : blocks, block,
            true};
  }

  void enqueue_pass(gpu::Stream& stream, const gpu::Launch& pass) const {
    if (plan_.list.third_law) stream.launch(scatter_, job_);
    stream.launch(pass, job_);
  }

  void enqueue_step(gpu::Stream& stream, Clock<Real>* receipt) const {
    enqueue_pass(stream, step_);
    stream.launch(turn_, job_, true, receipt);
  }

  Job<Real> job_;
  GpuPlan plan_;
  gpu::Launch run_steps_, turn_, scatter_, step_, synchronize_, measure_;
  std::optional<gpu::Graph> graph_;
};

}  // namespace warpstep::md::cuda
