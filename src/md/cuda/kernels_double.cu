#include "md/cuda/kernels.cuh"

namespace warpstep::md::cuda {

template Kernels kernels_for<double>(PairForm);

}  // namespace warpstep::md::cuda
