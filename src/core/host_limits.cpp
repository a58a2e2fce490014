#include "core/host_limits.hpp"

#include <sys/resource.h>
#include <unistd.h>
#ifdef __GLIBC__
#include <malloc.h>
#endif

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <limits>
#include <string>
#include <vector>

namespace warpstep {
namespace {

/// Every folder whose limits bind this process: a limit may stand at any level above its own group.
std::vector<std::filesystem::path> control_groups(const std::string& controller) {
  const std::filesystem::path root = "/sys/fs/cgroup";
  std::vector<std::filesystem::path> folders;
  std::ifstream groups("/proc/self/cgroup");
  // Lines are "id:controllers:path", with no controllers under version 2.
  for (std::string id, controllers, path; std::getline(groups, id, ':') &&
                                          std::getline(groups, controllers, ':') &&
                                          std::getline(groups, path);) {
    const bool named = (',' + controllers + ',').find(',' + controller + ',') != std::string::npos;
    if (!controllers.empty() && !named) continue;
    folders.push_back(controllers.empty() ? root : root / controller);
    for (const auto& part : std::filesystem::path(path).relative_path()) {
      folders.push_back(folders.back() / part);
    }
  }
  return folders;
}

/// The numbers that a file starts with: none if it is missing or says "max".
std::vector<double> numbers_in(const std::filesystem::path& file) {
  std::ifstream stream(file);
  std::vector<double> numbers;
  for (double number = 0; stream >> number;) numbers.push_back(number);
  return numbers;
}

}  // namespace

double core_quota() {
  double cores = std::numeric_limits<double>::infinity();
  for (const std::filesystem::path& group : control_groups("cpu")) {
    std::vector<double> quota;  // Microseconds of work, in a period of so many.
    for (const char* name : {"cpu.max", "cpu.cfs_quota_us", "cpu.cfs_period_us"}) {
      for (const double number : numbers_in(group / name)) quota.push_back(number);
    }
    if (quota.size() == 2 && quota[0] > 0) cores = std::min(cores, quota[0] / quota[1]);
  }
  return cores;
}

double job_memory() {
  auto bytes = static_cast<double>(sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE));
  for (const std::filesystem::path& group : control_groups("memory")) {
    for (const char* name : {"memory.max", "memory.limit_in_bytes"}) {
      for (const double limit : numbers_in(group / name)) bytes = std::min(bytes, limit);
    }
  }
  return bytes;
}

double usable_memory() {
  double bytes = job_memory();
  for (const auto resource : {RLIMIT_AS, RLIMIT_DATA}) {
    if (rlimit limit{}; getrlimit(resource, &limit) == 0) {
      bytes = std::min(bytes, static_cast<double>(limit.rlim_cur));
    }
  }
  return bytes;
}

void release_free_memory() {
#ifdef __GLIBC__
  malloc_trim(0);
#endif
}

}  // namespace warpstep
