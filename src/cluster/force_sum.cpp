#include "cluster/force_sum.hpp"

#include "cluster/engine.hpp"

namespace warpstep::cluster {

std::unique_ptr<ForceSum> make_force_sum(const Device& device, Precision precision) {
  const auto* processor = std::get_if<CpuDevice>(&device);
  return processor != nullptr ? cpu::make_force_sum(*processor, precision)
                              : cuda::make_force_sum(std::get<GpuDevice>(device), precision);
}

}  // namespace warpstep::cluster
