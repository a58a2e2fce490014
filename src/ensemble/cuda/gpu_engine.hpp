#pragma once

#include <memory>
#include <vector>

#include "core/device.hpp"
#include "ensemble/engine.hpp"
#include "ensemble/workload.hpp"

namespace warpstep::ensemble::cuda {

/// Throws InputError in a build without CUDA.
std::unique_ptr<Engine> make_engine(const Job& job, const std::vector<double>& epochs,
                                    const Workload& workload, GpuDevice device);

}  // namespace warpstep::ensemble::cuda
