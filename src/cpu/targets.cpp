#include "cpu/highway.hpp"
// Highway's header must come second.
#include <fmt/format.h>
#include <hwy/targets.h>

#include "warpstep/error.hpp"

namespace warpstep {

std::vector<std::string> vector_targets() {
  std::vector<std::string> names;
  for (const std::int64_t target : hwy::SupportedAndGeneratedTargets()) {
    names.emplace_back(hwy::TargetName(target));
  }
  return names;
}

std::size_t dispatch_index(const std::string& target) {
  for (const std::int64_t supported : hwy::SupportedAndGeneratedTargets()) {
    if (target != hwy::TargetName(supported)) continue;
    hwy::ChosenTarget chosen;
    chosen.Update(supported);
    return chosen.GetIndex();
  }
  throw InputError(fmt::format(
      "This processor has no vector target \"{}\". `warpstep devices` shows the one it has.",
      target));
}

}  // namespace warpstep
