#include "run/host.hpp"

#include <omp.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <fstream>
#include <string>
#include <vector>

namespace warpstep::run {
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

int usable_cores() {
  double cores = std::min(omp_get_num_procs(), omp_get_max_threads());
  for (const std::filesystem::path& group : control_groups("cpu")) {
    std::vector<double> quota;  // Microseconds of work, in a period of so many.
    for (const char* name : {"cpu.max", "cpu.cfs_quota_us", "cpu.cfs_period_us"}) {
      for (const double number : numbers_in(group / name)) quota.push_back(number);
    }
    // Rounded down, because threads that meet at barriers all wait for a throttled one.
    if (quota.size() == 2 && quota[0] > 0) cores = std::min(cores, std::floor(quota[0] / quota[1]));
  }
  return std::max(1, static_cast<int>(cores));
}

double usable_memory() {
  double bytes = static_cast<double>(sysconf(_SC_PHYS_PAGES)) * sysconf(_SC_PAGESIZE);
  if (rlimit limit{}; getrlimit(RLIMIT_AS, &limit) == 0) {
    bytes = std::min(bytes, static_cast<double>(limit.rlim_cur));
  }
  for (const std::filesystem::path& group : control_groups("memory")) {
    for (const char* name : {"memory.max", "memory.limit_in_bytes"}) {
      for (const double limit : numbers_in(group / name)) bytes = std::min(bytes, limit);
    }
  }
  return bytes;
}

}  // namespace warpstep::run
