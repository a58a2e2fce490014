// What the system allows this process.
#pragma once

namespace warpstep {

/// The cores' worth of time that the process's cgroup may use; infinite if it has no quota.
[[nodiscard]] double core_quota();

/// The bytes that the processes of a job share: the machine's memory, cut to the cgroup's limit.
[[nodiscard]] double job_memory();

/// The bytes that this process may use: those, cut to its own limit.
[[nodiscard]] double usable_memory();

/// Hands freed memory back to the system, which glibc would otherwise keep for later.
void release_free_memory();

}  // namespace warpstep
