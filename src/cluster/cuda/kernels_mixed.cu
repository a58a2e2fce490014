#include "cluster/cuda/kernels.cuh"

namespace warpstep::cluster::cuda {

template Kernels kernels_for<float>(Watch);

}  // namespace warpstep::cluster::cuda
