#include "md/cuda/kernels.cuh"

namespace warpstep::md::cuda {

template Kernels kernels_for(const Job<double>&);

}  // namespace warpstep::md::cuda
