#pragma once

#include <omp.h>

#include <atomic>
#include <cstddef>
#include <cstdint>

namespace warpstep {

/// The threads of one OpenMP parallel region. Every one of them must make each call.
class Team {
 public:
  [[nodiscard]] static std::size_t size() {
    return static_cast<std::size_t>(omp_get_num_threads());
  }

  /// Shares out the numbers below `count`, the same way each time, and waits for them all.
  template <class Work>
  void for_each(std::size_t count, Work work) {
#pragma omp for schedule(static) nowait
    for (std::size_t number = 0; number < count; ++number) work(number);
    wait();
  }

  /// One thread does the work, and the others wait for it.
  template <class Work>
  void once(Work work) {
    if (omp_get_thread_num() == 0) work();
    wait();
  }

  /// A barrier that spins briefly and then sleeps. OpenMP's spins for milliseconds, which makes a
  /// run several times slower than on one thread as soon as another program takes a core.
  void wait();

 private:
  alignas(128) std::atomic<int> arrived_ = 0;
  alignas(128) std::atomic<std::uint32_t> round_ = 0;
};

}  // namespace warpstep
