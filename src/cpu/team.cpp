#include "cpu/team.hpp"

#include <hwy/cache_control.h>

namespace warpstep {

void Team::wait() {
  const int threads = omp_get_num_threads();
  if (threads == 1) return;
  const std::uint32_t round = round_.load();
  if (arrived_.fetch_add(1) + 1 == threads) {
    arrived_.store(0);
    round_.store(round + 1);
    round_.notify_all();
    return;
  }
  // About what a sleep and a wake cost. With more threads than cores, a spinner is in the way.
  static const int cores = omp_get_num_procs();
  const double spin_seconds = threads <= cores ? 100e-6 : 0;
  for (const double start = omp_get_wtime(); omp_get_wtime() - start < spin_seconds;) {
    if (round_.load() != round) return;
    hwy::Pause();
  }
  round_.wait(round);
}

}  // namespace warpstep
