#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <new>
#include <numeric>
#include <vector>

#include "core/vec3.hpp"
#include "md/ranks/arrays.hpp"

namespace warpstep::md::ranks {

/// A rank's cores as a machine: see arrays.hpp.
class HostMachine {
 public:
  explicit HostMachine(int threads) : threads_(threads) {}

  template <class T>
  static Array<T> make(std::size_t size) {
    static_assert(alignof(T) <= __STDCPP_DEFAULT_NEW_ALIGNMENT__);
    return {{operator new(size * sizeof(T)), [](void* memory) { operator delete(memory); }}, size};
  }

  template <class T>
  static Array<T> upload(const std::vector<T>& values) {
    Array<T> array = make<T>(values.size());
    std::ranges::copy(values, array.data());
    return array;
  }

  template <class T>
  static std::vector<T> download(const Array<T>& array) {
    return {array.data(), array.data() + array.size()};
  }

  template <class Work>
  void for_each(std::size_t count, Work work) const {
#pragma omp parallel for num_threads(threads_) if (count > worth_threads) firstprivate(work)
    for (std::uint32_t index = 0; index < static_cast<std::uint32_t>(count); ++index) work(index);
  }

  static void scan(Array<std::size_t>& counts) {
    std::exclusive_scan(counts.data(), counts.data() + counts.size(), counts.data(),
                        std::size_t{0});
  }

  static void sort(Indices& keys, Indices& values, std::uint64_t limit);

  template <class Measure>
  [[nodiscard]] Vec3<std::uint32_t> largest(std::size_t count, Measure measure) const {
    std::uint32_t x = 0, y = 0, z = 0;
#pragma omp parallel for num_threads(threads_) if (count > worth_threads) reduction(max : x, y, z)
    for (std::uint32_t index = 0; index < static_cast<std::uint32_t>(count); ++index) {
      const Vec3<std::uint32_t> own = measure(index);
      x = std::max(x, own.x), y = std::max(y, own.y), z = std::max(z, own.z);
    }
    return {x, y, z};
  }

  Boxes boxes(std::size_t out_bytes, std::size_t in_bytes) {
    void *out = at_least(outbox_, out_bytes), *in = at_least(inbox_, in_bytes);
    return {out, in, out, in};
  }
  static void send() {}
  static void await_sent() {}
  static void receive() {}

 private:
  static constexpr std::size_t worth_threads = 4096;

  static void* at_least(Array<std::byte>& box, std::size_t bytes) {
    // The first regrouping sends nearly all particles, and a step only their surface.
    if (box.size() < bytes || box.size() > 4 * bytes) box = make<std::byte>(bytes + bytes / 8);
    return box.data();
  }

  int threads_;
  Array<std::byte> outbox_, inbox_;
};

}  // namespace warpstep::md::ranks
