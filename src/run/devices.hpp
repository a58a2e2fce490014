#pragma once

#include <string>

#include "core/device.hpp"
#include "warpstep/run.hpp"

namespace warpstep::run {

struct ChosenDevice {
  Device device;
  /// "gpu:0 (NVIDIA H100)" or "cpu (AVX2, 4 threads)": it starts with what --device takes.
  std::string label;
  /// All that speed depends on, for remembering plans.
  std::string identity;
  int host_threads = 1;  ///< For work on the host, such as output, whichever device steps.

  [[nodiscard]] bool is_cpu() const { return std::holds_alternative<CpuDevice>(device); }
};

/// The best vector target unless $WARPSTEP_VECTOR_TARGET names another. Zero threads stands for the
/// usable cores.
CpuDevice choose_cpu(int threads);

/// From `options.device` and `options.threads`. The GPU driver is not touched for "cpu".
ChosenDevice choose_device(const RunOptions& options, Observer& observer);

}  // namespace warpstep::run
