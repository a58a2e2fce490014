#include <fmt/format.h>

#include <utility>

#include "warpstep/error.hpp"
#include "warpstep/tune/cuda.hpp"

namespace warpstep::tune {
namespace {

void check(cudaError_t status) {
  if (status == cudaSuccess) return;
  throw RunError(
      fmt::format("Work under tuning failed on the GPU: {}.", cudaGetErrorString(status)));
}

/// These refuse one launch and leave the card sound.
bool is_bad_plan(cudaError_t status) {
  return status == cudaErrorInvalidConfiguration || status == cudaErrorLaunchOutOfResources ||
         status == cudaErrorCooperativeLaunchTooLarge || status == cudaErrorInvalidValue;
}

}  // namespace

StreamEngine::StreamEngine(cudaStream_t stream, std::function<void(const Plan&)> enqueue)
    : stream_(stream), enqueue_(std::move(enqueue)) {}

StreamEngine::Event StreamEngine::mark() const {
  cudaEvent_t created = nullptr;
  check(cudaEventCreate(&created));
  Event event(created, cudaEventDestroy);
  check(cudaEventRecord(created, stream_));
  return event;
}

void StreamEngine::advance(std::int64_t work, const Plan& plan) {
  Event start = mark();
  Cost cost;
  while (cost.work < work) {
    enqueue_(plan);
    const cudaError_t status = cudaGetLastError();
    if (is_bad_plan(status)) break;
    check(status);
    ++cost.work;
  }
  cost.failed = cost.work == 0 && work > 0;
  batches_.push_back({.start = std::move(start), .end = mark(), .cost = cost});
}

std::optional<Cost> StreamEngine::collect(bool wait) {
  if (batches_.empty()) return std::nullopt;
  const Batch& batch = batches_.front();
  if (!wait && cudaEventQuery(batch.end.get()) == cudaErrorNotReady) return std::nullopt;
  check(cudaEventSynchronize(batch.end.get()));
  float milliseconds = 0;
  check(cudaEventElapsedTime(&milliseconds, batch.start.get(), batch.end.get()));
  Cost cost = batch.cost;
  cost.seconds = 1e-3 * milliseconds;
  batches_.pop_front();
  return cost;
}

}  // namespace warpstep::tune
