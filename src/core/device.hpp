#pragma once

#include <cstdint>
#include <string>
#include <variant>

namespace warpstep {

struct CpuDevice {
  std::string target;  ///< One of `vector_targets()`.
  int threads = 1;
};

struct GpuDevice {
  int index = 0;  ///< Of a usable card in `gpu::survey()`.
};

using Device = std::variant<CpuDevice, GpuDevice>;

/// `mixed` has single-precision pair terms; `full` is double throughout.
enum class Precision : std::uint8_t { mixed, full };

}  // namespace warpstep
