#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <cub/device/device_radix_sort.cuh>
#include <cub/device/device_scan.cuh>
#include <limits>
#include <vector>

#include "core/vec3.hpp"
#include "gpu/buffer.hpp"
#include "gpu/threads.cuh"
#include "md/ranks/arrays.hpp"

namespace warpstep::md::cuda {

template <class Work>
__global__ void call_for_each(std::uint32_t count, Work work) {
  gpu::threads::for_each_index(count, work);
}

template <class Measure>
__global__ void find_largest(std::uint32_t count, Measure measure, Vec3<std::uint32_t>* largest) {
  Vec3<std::uint32_t> most{};
  gpu::threads::for_each_index(count, [&](std::uint32_t index) {
    const Vec3<std::uint32_t> own = measure(index);
    for (int axis = 0; axis < 3; ++axis) most[axis] = max(most[axis], own[axis]);
  });
  for (int axis = 0; axis < 3; ++axis) {
    const std::uint32_t of_warp = gpu::threads::warp_max(most[axis]);
    if (gpu::threads::warp_lane() == 0) atomicMax(&(*largest)[axis], of_warp);
  }
}

/// A card as a machine: see md/ranks/arrays.hpp. Its arrays come from a pool, in the stream's
/// order.
class CardMachine {
 public:
  CardMachine(int card, bool mpi_reaches_card) : mpi_reaches_card_(mpi_reaches_card) {
    cudaMemPoolProps properties{};
    properties.allocType = cudaMemAllocationTypePinned;
    properties.location = {cudaMemLocationTypeDevice, card};
    cudaMemPool_t pool = nullptr;
    gpu::check(cudaMemPoolCreate(&pool, &properties), "making a pool of memory");
    pool_.reset(pool);
    std::uint64_t kept = std::numeric_limits<std::uint64_t>::max();
    gpu::check(cudaMemPoolSetAttribute(pool, cudaMemPoolAttrReleaseThreshold, &kept),
               "making a pool of memory");
  }

  CardMachine(const CardMachine&) = delete;
  CardMachine& operator=(const CardMachine&) = delete;
  ~CardMachine() { cudaStreamSynchronize(stream_.get()); }

  gpu::Stream& stream() { return stream_; }

  template <class T>
  ranks::Array<T> make(std::size_t size) {
    void* memory = nullptr;
    gpu::check(cudaMallocFromPoolAsync(&memory, std::max<std::size_t>(size, 1) * sizeof(T),
                                       pool_.get(), stream_.get()),
               "taking memory for a rank's particles");
    return {{memory, [on = stream_.get()](void* held) { cudaFreeAsync(held, on); }}, size};
  }

  template <class T>
  ranks::Array<T> upload(const std::vector<T>& values) {
    ranks::Array<T> array = make<T>(values.size());
    stream_.upload(array.data(), std::as_bytes(std::span(values)));
    return array;
  }

  template <class T>
  std::vector<T> download(const ranks::Array<T>& array) {
    return gpu::download(stream_, array.data(), array.size());
  }

  template <class Work>
  void for_each(std::size_t count, Work work) {
    if (count == 0) return;
    stream_.launch(shape(call_for_each<Work>, count, 1 << 20), static_cast<std::uint32_t>(count),
                   work);
  }

  void scan(ranks::Array<std::size_t>& counts) {
    with_scratch([&](void* scratch, std::size_t& bytes) {
      return cub::DeviceScan::ExclusiveSum(scratch, bytes, counts.data(), counts.data(),
                                           static_cast<int>(counts.size()), stream_.get());
    });
  }

  void sort(ranks::Indices& keys, ranks::Indices& values, std::uint64_t limit) {
    ranks::Indices new_keys = make<std::uint32_t>(keys.size());
    ranks::Indices new_values = make<std::uint32_t>(keys.size());
    with_scratch([&](void* scratch, std::size_t& bytes) {
      return cub::DeviceRadixSort::SortPairs(
          scratch, bytes, keys.data(), new_keys.data(), values.data(), new_values.data(),
          static_cast<int>(keys.size()), 0, static_cast<int>(std::bit_width(limit | 1)),
          stream_.get());
    });
    keys = std::move(new_keys);
    values = std::move(new_values);
  }

  template <class Measure>
  Vec3<std::uint32_t> largest(std::size_t count, Measure measure) {
    const auto result = make<Vec3<std::uint32_t>>(1);
    stream_.zero(result.data(), result.bytes());
    stream_.launch(shape(find_largest<Measure>, count, 1024), static_cast<std::uint32_t>(count),
                   measure, result.data());
    return download(result)[0];
  }

  ranks::Boxes boxes(std::size_t out_bytes, std::size_t in_bytes) {
    make_room(outbox_, out_bytes), make_room(inbox_, in_bytes);
    return {outbox_.on_card.get(), inbox_.on_card.get(), outbox_.for_mpi(), inbox_.for_mpi()};
  }

  // Copies go on a stream of their own, beside the kernels.
  /// Once the outbox is full, the last inbox has been read too.
  void send() {
    filled_.record(stream_);
    copies_.wait_for(filled_);
    copy(outbox_.for_mpi(), outbox_.on_card.get(), outbox_.used);
  }
  void await_sent() { copies_.wait(); }
  void receive() {
    copy(inbox_.on_card.get(), inbox_.for_mpi(), inbox_.used);
    arrived_.record(copies_);
    stream_.wait_for(arrived_);
  }

 private:
  /// Not from the pool, whose memory an MPI may be unable to share between processes.
  struct Box {
    gpu::Memory on_card, on_host;
    std::size_t room = 0, used = 0;

    [[nodiscard]] void* for_mpi() const { return (on_host ? on_host : on_card).get(); }
  };

  template <class... Parameters>
  static gpu::Launch shape(void (*kernel)(Parameters...), std::size_t count,
                           std::size_t most_blocks) {
    constexpr unsigned block = 256;
    return {reinterpret_cast<const void*>(kernel),
            static_cast<unsigned>(std::min(count / block + 1, most_blocks)), block};
  }

  /// CUB's algorithms are first asked how much they need.
  template <class Algorithm>
  void with_scratch(Algorithm algorithm) {
    std::size_t bytes = 0;
    gpu::check(algorithm(nullptr, bytes), "sorting a rank's particles");
    gpu::check(algorithm(make<std::byte>(bytes).data(), bytes), "sorting a rank's particles");
  }

  void make_room(Box& box, std::size_t bytes) {
    box.used = bytes;
    if (bytes <= box.room) return;
    stream_.wait();
    box.room = bytes + bytes / 4;
    box.on_card = gpu::allocate_on_card(box.room);
    if (!mpi_reaches_card_) box.on_host = gpu::allocate_pinned(box.room);
  }

  void copy(void* to, const void* from, std::size_t bytes) {
    if (to == from || bytes == 0) return;
    gpu::check(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, copies_.get()),
               "passing particles to MPI");
  }

  bool mpi_reaches_card_;
  gpu::Stream stream_, copies_;
  gpu::Owned<cudaMemPool_t, cudaMemPoolDestroy> pool_;
  gpu::Event filled_{cudaEventDisableTiming}, arrived_{cudaEventDisableTiming};
  Box outbox_, inbox_;
};

}  // namespace warpstep::md::cuda
