#pragma once

namespace warpstep::run {

/// The cores that this process may use: its affinity, cut to OMP_NUM_THREADS and its cgroup's
/// quota.
int usable_cores();

/// The bytes that this process may use: the machine's memory, cut to its own and its cgroup's
/// limit.
double usable_memory();

}  // namespace warpstep::run
