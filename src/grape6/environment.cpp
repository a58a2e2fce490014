#include "grape6/environment.hpp"

#include <fmt/format.h>
#include <omp.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <cstdlib>
#include <string_view>

#include "cpu/targets.hpp"
#include "gpu/survey.hpp"
#include "warpstep/error.hpp"

namespace warpstep::grape6 {
namespace {

/// A variable's value without the blanks around it; empty if it is not set.
std::string_view variable(const char* name) {
  const char* value = std::getenv(name);
  std::string_view text = value != nullptr ? value : "";
  text.remove_prefix(std::min(text.find_first_not_of(" \t"), text.size()));
  return text.substr(0, text.find_last_not_of(" \t\r") + 1);
}

/// One unless more are asked for: the caller may be one of as many MPI ranks as there are cores.
int threads() {
  if (variable("OMP_NUM_THREADS").empty()) return 1;
  return std::min(omp_get_max_threads(), omp_get_num_procs());
}

}  // namespace

std::vector<Device> devices() {
  std::vector<Device> found;
  for (const gpu::Card& card : gpu::survey().cards) {
    if (card.obstacle.empty()) found.emplace_back(GpuDevice{card.index});
  }
  if (found.empty()) found.emplace_back(CpuDevice{vector_targets().front(), threads()});
  return found;
}

double test_particle_mass() {
  const std::string_view text = variable("SAPPORO_TEST_PARTICLE_MASS");
  if (text.empty()) return 0;
  double mass = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), mass);
  if (error != std::errc{} || end != text.data() + text.size() || !std::isfinite(mass) ||
      mass < 0) {
    throw InputError(fmt::format(
        "SAPPORO_TEST_PARTICLE_MASS={} is not a mass. Give 0 or more, such as 1e-12.", text));
  }
  return mass;
}

}  // namespace warpstep::grape6
