#pragma once

#include <memory>
#include <vector>

#include "core/device.hpp"
#include "ensemble/engine.hpp"

namespace warpstep::ensemble::cpu {

/// `epochs` must outlive the engine.
std::unique_ptr<Engine> make_engine(const Job& job, const std::vector<double>& epochs,
                                    const CpuDevice& device);

}  // namespace warpstep::ensemble::cpu
