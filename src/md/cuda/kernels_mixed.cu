#include "md/cuda/kernels.cuh"

namespace warpstep::md::cuda {

template Kernels kernels_for<float>(PairForm);

}  // namespace warpstep::md::cuda
