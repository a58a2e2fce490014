#include "ensemble/cuda/gpu_engine.hpp"

#include <algorithm>
#include <array>
#include <deque>

#include "ensemble/cuda/kernels.hpp"
#include "ensemble/cuda/shape.hpp"
#include "gpu/buffer.hpp"
#include "gpu/runtime.hpp"
#include "warpstep/tune/cuda.hpp"
#include "warpstep/tune/occupancy.hpp"

namespace warpstep::ensemble::cuda {
namespace {

/// Systems of different sizes are launched side by side, since few of each may not fill the card.
constexpr std::size_t most_streams = 16;

class GpuEngine final : public Engine {
 public:
  GpuEngine(const Job& job, const std::vector<double>& epochs, const Workload& workload,
            const tune::GpuDescription& gpu)
      : job_(job), workload_(workload), gpu_(gpu), epochs_(stream_, epochs), tally_(stream_, 1) {
    job_.epochs = epochs_.data();
    gpu::check(cudaFuncSetAttribute(team_kernel(job.method, job.megno),
                                    cudaFuncAttributeMaxDynamicSharedMemorySize,
                                    static_cast<int>(gpu.shared_per_block)),
               "preparing a kernel");
  }

  /// The rest is for notes, workspaces and the kernels' stacks.
  [[nodiscard]] std::size_t capacity() const override {
    std::size_t free = 0;
    std::size_t total = 0;
    gpu::check(cudaMemGetInfo(&free, &total), "measuring its memory");
    return free / 4 * 3;
  }

  [[nodiscard]] std::size_t memory() const override {
    std::size_t bytes = records_.bytes() + offsets_.bytes() + queues_.bytes() + notes_.bytes();
    for (const Track& track : tracks_) bytes += track.workspaces.bytes();
    return bytes;
  }

  [[nodiscard]] std::int64_t appetite(int bodies, const tune::Plan& plan) const override {
    const Shape shape = shape_for(Need::run, bodies, workload_.systems, plan);
    return resident_blocks(shape, bodies) * shape.systems_per_block;
  }

  void hold(Batch batch) override {
    host_records_ = batch.records;
    bins_ = batch.bins;
    records_.reserve(stream_, batch.records.size());
    offsets_.reserve(stream_, batch.offsets.size());
    queues_.reserve(stream_, queue_count * bins_.back());
    records_.upload(stream_, batch.records);
    offsets_.upload(stream_, batch.offsets);
    queues_.upload(stream_, batch.queues);
  }

  void return_records() override { download(records_, host_records_); }

  std::span<const Note> visit(const Errand& errand, std::span<const Slice> slices,
                              const tune::Plan& plan, Tally& tally,
                              std::uint32_t note_room) override {
    notes_.reserve(stream_, note_room);
    tally_.upload(stream_, {&tally, 1});
    stream_.wait();
    const Store store{records_.data(), offsets_.data(), queues_.data(), bins_,
                      tally_.data(),   notes_.data(),   note_room};
    const std::size_t used = std::min(slices.size(), most_streams);
    if (tracks_.size() < used) tracks_.resize(used);
    for (std::size_t k = 0; k < slices.size(); ++k) {
      launch(tracks_[k % used], store, errand, slices[k], plan);
    }
    for (std::size_t k = 0; k < used; ++k) tracks_[k].stream.wait();

    download(tally_, {&tally, 1});
    host_notes_.resize(std::min(tally.notes, note_room));
    download(notes_, {host_notes_});
    return host_notes_;
  }

 private:
  struct Track {
    gpu::Stream stream;
    gpu::Buffer<double> workspaces;
  };

  /// The plan is for running the typical size. What it cannot serve gets a first guess of its own.
  [[nodiscard]] Shape shape_for(Need need, int bodies, std::int64_t systems,
                                const tune::Plan& plan) const {
    Workload workload = workload_;
    workload.looks = workload.looks || need != Need::run;
    const Shape planned = shape_in(plan);
    return is_feasible(planned, workload, bodies, gpu_)
               ? planned
               : guess_shape(workload, bodies, systems, gpu_);
  }

  [[nodiscard]] const void* kernel_for(const Shape& shape, int bodies) const {
    return shape.storage == Storage::registers ? register_kernel(job_.megno, job_.watches, bodies)
                                               : team_kernel(job_.method, job_.megno);
  }

  [[nodiscard]] std::size_t block_doubles(const Shape& shape, int bodies) const {
    return std::size_t(shape.systems_per_block) * workspace_size(workload_, bodies, shape.lanes);
  }

  [[nodiscard]] std::size_t shared_bytes(const Shape& shape, int bodies) const {
    return shape.storage == Storage::shared ? sizeof(double) * block_doubles(shape, bodies) : 0;
  }

  [[nodiscard]] std::int64_t resident_blocks(const Shape& shape, int bodies) const {
    tune::KernelResources resources = tune::kernel_resources(kernel_for(shape, bodies));
    resources.shared += shared_bytes(shape, bodies);
    const std::int64_t blocks =
        tune::occupancy(gpu_, resources, shape.block_size()).resident_blocks;
    if (shape.storage != Storage::global) return std::max<std::int64_t>(blocks, 1);
    // More workspaces than the cache holds would only evict each other.
    const std::size_t cached = gpu_.l2_cache / (sizeof(double) * block_doubles(shape, bodies));
    return std::min(blocks, std::max<std::int64_t>(static_cast<std::int64_t>(cached), 16));
  }

  void launch(Track& track, Store store, Errand errand, const Slice& slice,
              const tune::Plan& plan) {
    const Shape shape = shape_for(errand.need, slice.bodies, slice.count, plan);
    Crowd crowd{.systems = store.bin(slice.queue, slice.bodies) + slice.first,
                .count = slice.count,
                .bodies = slice.bodies,
                .lanes = shape.lanes,
                .workspace_size = workspace_size(workload_, slice.bodies, shape.lanes)};
    std::int64_t blocks = (std::int64_t{slice.count} - 1) / shape.systems_per_block + 1;
    if (shape.storage == Storage::global) {
      blocks = std::min(blocks, resident_blocks(shape, slice.bodies));
      track.workspaces.reserve(track.stream, blocks * block_doubles(shape, slice.bodies));
      crowd.workspaces = track.workspaces.data();
    }
    std::array<void*, 4> arguments{&store, &job_, &errand, &crowd};
    gpu::check(
        cudaLaunchKernel(kernel_for(shape, slice.bodies), dim3(blocks), dim3(shape.block_size()),
                         arguments.data(), shared_bytes(shape, slice.bodies), track.stream.get()),
        "launching a kernel");
  }

  template <class T>
  void download(const gpu::Buffer<T>& from, std::span<T> to) {
    if (to.empty()) return;
    from.copy_to(stream_, to);
    stream_.wait();
  }

  Job job_;
  Workload workload_;
  tune::GpuDescription gpu_;
  gpu::Stream stream_;
  std::deque<Track> tracks_;

  gpu::Buffer<double> epochs_, records_;
  gpu::Buffer<std::uint64_t> offsets_;
  gpu::Buffer<std::uint32_t> queues_;
  gpu::Buffer<Tally> tally_;
  gpu::Buffer<Note> notes_;
  BinStarts bins_{};
  std::span<double> host_records_;
  std::vector<Note> host_notes_;
};

}  // namespace

std::unique_ptr<Engine> make_engine(const Job& job, const std::vector<double>& epochs,
                                    const Workload& workload, GpuDevice device) {
  gpu::use_card(device.index);
  return std::make_unique<GpuEngine>(job, epochs, workload, tune::query_gpu(device.index));
}

}  // namespace warpstep::ensemble::cuda
