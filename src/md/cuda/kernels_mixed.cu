#include "md/cuda/kernels.cuh"

namespace warpstep::md::cuda {

template Kernels kernels_for<float>(PairForm, bool);

}  // namespace warpstep::md::cuda
