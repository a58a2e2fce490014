#include "gpu/runtime.hpp"

#include <fmt/format.h>

namespace warpstep::gpu {

void check(cudaError_t status, std::string_view doing) {
  if (status == cudaSuccess) return;
  cudaGetLastError();  // The failure is reported here, so it must not surface in a later call.
  const std::string message =
      fmt::format("The GPU failed while {}: {}.", doing, cudaGetErrorString(status));
  if (status == cudaErrorMemoryAllocation) throw OutOfMemory(message);
  throw RunError(message);
}

void use_card(int index) { check(cudaSetDevice(index), "being selected"); }

unsigned resident_blocks(const void* kernel, unsigned threads) {
  int card = 0, multiprocessors = 0, blocks_each = 0;
  check(cudaGetDevice(&card), "being queried");
  check(cudaDeviceGetAttribute(&multiprocessors, cudaDevAttrMultiProcessorCount, card),
        "being queried");
  check(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks_each, kernel,
                                                      static_cast<int>(threads), 0),
        "loading a kernel");
  return static_cast<unsigned>(multiprocessors * blocks_each);
}

Stream::Stream() {
  cudaStream_t stream = nullptr;
  check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), "creating a stream");
  stream_.reset(stream);
}

void Stream::enqueue(const Launch& shape, void** arguments) {
  if (shape.blocks == 0) return;
  const auto launch = shape.cooperative ? cudaLaunchCooperativeKernel : cudaLaunchKernel;
  check(launch(shape.kernel, dim3(shape.blocks), dim3(shape.threads), arguments, 0, get()),
        "launching a kernel");
}

void Stream::wait() { check(cudaStreamSynchronize(get()), "running a kernel"); }

Event::Event() {
  cudaEvent_t event = nullptr;
  check(cudaEventCreate(&event), "creating an event");
  event_.reset(event);
}

void Event::record(Stream& stream) {
  check(cudaEventRecord(event_.get(), stream.get()), "recording an event");
}

bool Event::reached() const {
  const cudaError_t status = cudaEventQuery(event_.get());
  if (status == cudaErrorNotReady) return false;
  check(status, "running a kernel");
  return true;
}

void Event::wait() const { check(cudaEventSynchronize(event_.get()), "running a kernel"); }

double Event::seconds_since(const Event& earlier) const {
  float milliseconds = 0;
  check(cudaEventElapsedTime(&milliseconds, earlier.event_.get(), event_.get()), "timing a kernel");
  return 1e-3 * milliseconds;
}

Graph::Graph(Stream& stream, const std::function<void()>& enqueue) {
  check(cudaStreamBeginCapture(stream.get(), cudaStreamCaptureModeThreadLocal),
        "recording a graph");
  enqueue();
  cudaGraph_t recorded = nullptr;
  check(cudaStreamEndCapture(stream.get(), &recorded), "recording a graph");
  const Owned<cudaGraph_t, cudaGraphDestroy> owner(recorded);
  cudaGraphExec_t graph = nullptr;
  check(cudaGraphInstantiate(&graph, recorded, 0), "building a graph");
  graph_.reset(graph);
}

void Graph::replay(Stream& stream) {
  check(cudaGraphLaunch(graph_.get(), stream.get()), "launching a graph");
}

}  // namespace warpstep::gpu
