#pragma once

#include <gtest/gtest.h>

#include <cstdlib>
#include <ostream>
#include <string>
#include <string_view>
#include <vector>

#include "core/device.hpp"
#include "cpu/targets.hpp"
#include "gpu/survey.hpp"

namespace warpstep::test {

/// Every vector target of this processor on one thread, and then the first GPU.
inline std::vector<Device> every_device() {
  std::vector<Device> devices;
  for (const std::string& target : vector_targets()) devices.emplace_back(CpuDevice{target, 1});
  devices.emplace_back(GpuDevice{0});
  return devices;
}

inline std::string name_of(const Device& device) {
  const auto* cpu = std::get_if<CpuDevice>(&device);
  return cpu != nullptr ? cpu->target : "GPU";
}

/// For `SetUp`: skips on the GPU where there is none, or fails under WARPSTEP_REQUIRE_GPU=1.
inline void skip_without(const Device& device) {
  if (!std::holds_alternative<GpuDevice>(device)) return;
  const std::string& obstacle = gpu::survey().obstacle;
  if (obstacle.empty()) return;
  const char* required = std::getenv("WARPSTEP_REQUIRE_GPU");
  ASSERT_FALSE(required != nullptr && std::string_view(required) == "1") << "No GPU: " << obstacle;
  GTEST_SKIP() << "No GPU: " << obstacle;
}

/// Where and how a test runs.
struct Setting {
  Device device;
  Precision precision;
};

/// Every device, in both precisions.
inline std::vector<Setting> every_setting() {
  std::vector<Setting> settings;
  for (const Device& device : every_device()) {
    settings.push_back({device, Precision::mixed});
    settings.push_back({device, Precision::full});
  }
  return settings;
}

inline std::vector<Setting> cpu_settings() {
  std::vector<Setting> settings = every_setting();
  std::erase_if(settings,
                [](const Setting& each) { return std::holds_alternative<GpuDevice>(each.device); });
  return settings;
}

inline std::string name_of(const Setting& setting) {
  return name_of(setting.device) + (setting.precision == Precision::mixed ? "_mixed" : "_double");
}

inline std::ostream& operator<<(std::ostream& out, const Setting& setting) {
  return out << name_of(setting);
}

}  // namespace warpstep::test
