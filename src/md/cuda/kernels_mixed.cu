#include "md/cuda/kernels.cuh"

namespace warpstep::md::cuda {

template Kernels kernels_for(const Job<float>&);

}  // namespace warpstep::md::cuda
