#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>

#include "ensemble/job.hpp"

namespace warpstep::ensemble::cpu {

/// One integrator, compiled for one vector target.
struct Kernel {
  std::size_t lanes;
  std::size_t bytes_for_a_body;
  /// Does an errand to at most `lanes` systems of one size, in a workspace aligned for vectors.
  void (*visit)(const Store& store, const Job& job, const Errand& errand,
                std::span<const std::uint32_t> systems, int bodies, void* workspace);
};

Kernel kernel_for(const std::string& target, Method method, bool megno);

}  // namespace warpstep::ensemble::cpu
