#include <algorithm>

#include "kernels.hpp"
#include "warpstep/tune/cuda.hpp"

namespace warpstep::test {
namespace {

template <int Live, int Shared>
__global__ void hold(volatile float* data) {
  __shared__ float tile[Shared];
  float live[Live];
#pragma unroll
  for (int i = 0; i < Live; ++i) live[i] = data[i];
  tile[threadIdx.x % Shared] = live[0];
  __syncthreads();
#pragma unroll
  for (int i = 0; i < Live; ++i) data[i] = live[Live - 1 - i] + tile[i % Shared];
}

__global__ void count_visits(tune::Index<3> extents, int* visits) {
  tune::for_each_index(extents, [&](tune::Index<3> at) {
    atomicAdd(&visits[at[0] + extents[0] * (at[1] + extents[1] * at[2])], 1);
  });
}

}  // namespace

std::vector<const void*> sample_kernels() {
  return {
      reinterpret_cast<const void*>(count_visits), reinterpret_cast<const void*>(hold<40, 1000>),
      reinterpret_cast<const void*>(hold<90, 33>), reinterpret_cast<const void*>(hold<180, 9000>)};
}

std::int64_t cells_visited_once(const tune::Cover& cover, const tune::Index<3>& extents) {
  std::vector<int> visits(extents[0] * extents[1] * extents[2]);
  const std::size_t bytes = visits.size() * sizeof(int);
  int* on_card = nullptr;
  const bool ran = cudaMalloc(&on_card, bytes) == cudaSuccess &&
                   cudaMemset(on_card, 0, bytes) == cudaSuccess &&
                   tune::launch(cover, nullptr, count_visits, extents, on_card) == cudaSuccess &&
                   cudaMemcpy(visits.data(), on_card, bytes, cudaMemcpyDeviceToHost) == cudaSuccess;
  cudaFree(on_card);
  return ran ? std::count(visits.begin(), visits.end(), 1) : -1;
}

}  // namespace warpstep::test
