#pragma once

#include <cstddef>
#include <new>
#include <span>
#include <utility>
#include <vector>

#include "gpu/runtime.hpp"

namespace warpstep::gpu {

/// Into pinned memory, this returns before the copy is made.
template <class T>
void copy_to_host(Stream& stream, const T* on_card, std::span<T> values) {
  if (values.empty()) return;
  check(cudaMemcpyAsync(values.data(), on_card, values.size_bytes(), cudaMemcpyDeviceToHost,
                        stream.get()),
        "returning data");
}

template <class T>
std::vector<T> download(Stream& stream, const T* on_card, std::size_t count) {
  std::vector<T> values(count);
  copy_to_host<T>(stream, on_card, values);
  stream.wait();
  return values;
}

/// An array on the card, zeroed in stream order when it is allocated.
template <class T>
class Buffer {
 public:
  Buffer() = default;
  Buffer(Stream& stream, std::size_t size) { reserve(stream, size); }
  Buffer(Stream& stream, const std::vector<T>& values) : Buffer(stream, values.size()) {
    upload(stream, values);
  }

  /// Never shrinks. Growing discards the contents, and waits for the kernels that use them.
  void reserve(Stream& stream, std::size_t size) {
    if (size <= size_) return;
    if (data_) stream.wait();
    data_.reset();
    size_ = 0;
    void* memory = nullptr;
    check(cudaMalloc(&memory, size * sizeof(T)), "allocating memory");
    data_.reset(static_cast<T*>(memory));
    size_ = size;
    zero(stream);
  }

  /// Like `reserve`, but keeps the contents.
  void grow(Stream& stream, std::size_t size) {
    if (size <= size_) return;
    Buffer larger(stream, size);
    check(cudaMemcpyAsync(larger.data(), data(), bytes(), cudaMemcpyDeviceToDevice, stream.get()),
          "moving data");
    stream.wait();
    *this = std::move(larger);
  }

  void zero(Stream& stream) {
    check(cudaMemsetAsync(data(), 0, bytes(), stream.get()), "clearing memory");
  }

  /// Waits for the stream, since CUDA does not promise to have read ordinary memory any sooner.
  void upload(Stream& stream, std::span<const T> values) {
    if (values.empty()) return;
    check(cudaMemcpyAsync(data(), values.data(), values.size_bytes(), cudaMemcpyHostToDevice,
                          stream.get()),
          "receiving data");
    stream.wait();
  }

  void copy_to(Stream& stream, std::span<T> values) const { copy_to_host(stream, data(), values); }

  [[nodiscard]] std::vector<T> download(Stream& stream, std::size_t count) const {
    return gpu::download(stream, data(), count);
  }

  [[nodiscard]] T* data() const { return data_.get(); }
  [[nodiscard]] std::size_t size() const { return size_; }
  [[nodiscard]] std::size_t bytes() const { return size_ * sizeof(T); }

 private:
  Owned<T*, cudaFree> data_;
  std::size_t size_ = 0;
};

/// One value in host memory that a kernel writes directly, which spares the stream a copy.
template <class T>
class Mailbox {
 public:
  Mailbox() {
    void* memory = nullptr;
    check(cudaHostAlloc(&memory, sizeof(T), cudaHostAllocMapped), "pinning host memory");
    value_.reset(new (memory) T{});
  }

  /// The same on the host and on the card, under unified addressing.
  [[nodiscard]] T* address() const { return value_.get(); }

 private:
  Owned<T*, cudaFreeHost> value_;
};

/// An array in host memory that kernels read and write directly.
template <class T>
class Pinned {
 public:
  /// Never shrinks. Growing discards the contents, so no kernel may be using them.
  void reserve(std::size_t size) {
    if (size <= size_) return;
    void* memory = nullptr;
    check(cudaHostAlloc(&memory, size * sizeof(T), cudaHostAllocMapped), "pinning host memory");
    data_.reset(static_cast<T*>(memory));
    size_ = size;
  }

  [[nodiscard]] T* data() const { return data_.get(); }

 private:
  Owned<T*, cudaFreeHost> data_;
  std::size_t size_ = 0;
};

}  // namespace warpstep::gpu
