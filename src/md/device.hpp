#pragma once

#include <string>
#include <variant>

namespace warpstep::md {

struct CpuDevice {
  std::string target;  ///< One of `cpu::vector_targets()`.
  int threads = 1;
};

struct GpuDevice {
  int index = 0;  ///< Of a usable card in `gpu::survey()`.
};

using Device = std::variant<CpuDevice, GpuDevice>;

}  // namespace warpstep::md
