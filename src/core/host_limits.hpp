// What the system allows this process.
#pragma once

namespace warpstep {

/// The cores' worth of time that the process's cgroup may use; infinite if it has no quota.
[[nodiscard]] double core_quota();

/// The bytes that this process may use: the machine's memory, cut to its own and its cgroup's
/// limit.
[[nodiscard]] double usable_memory();

/// Hands freed memory back to the system, which glibc would otherwise keep for later.
void release_free_memory();

}  // namespace warpstep
