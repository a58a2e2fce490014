#include "md/cuda/gpu_part.cuh"

namespace warpstep::md::cuda {

template std::unique_ptr<ranks::Part> make_part_in<double>(const Setting&, int,
                                                           parallel::Communicator&);

}  // namespace warpstep::md::cuda
