// Tunes the block shape of a heat equation's kernel while it runs, and remembers the best.
#include <cstdio>
#include <utility>
#include <warpstep/tune/cuda.hpp>
#include <warpstep/tune/driver.hpp>
#include <warpstep/tune/wisdom.hpp>

namespace tune = warpstep::tune;
constexpr int n = 256, steps = 20000;

__global__ void diffuse(const float* u, float* next) {
  const int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y,
            z = blockIdx.z * blockDim.z + threadIdx.z, i = x + n * (y + n * z);
  if (min(x, min(y, z)) < 1 || max(x, max(y, z)) > n - 2) return;
  next[i] = (u[i - 1] + u[i + 1] + u[i - n] + u[i + n] + u[i - n * n] + u[i + n * n]) / 6;
}

dim3 block(const tune::Plan& plan) {
  const auto side = [&](const char* axis) { return std::get<std::int64_t>(plan.at(axis)); };
  return dim3(side("x"), side("y"), side("z"));
}

int main() {
  const tune::GpuDescription gpu = tune::query_gpu(0);
  const tune::KernelResources kernel = tune::kernel_resources(diffuse);
  float *u = nullptr, *next = nullptr;
  for (float** field : {&u, &next}) cudaMallocManaged(field, sizeof(float) * n * n * n);

  tune::Proposal offer{.guess = {{"x", 8}, {"y", 8}, {"z", 8}}};
  for (const char* axis : {"x", "y", "z"}) offer.space.add({axis, {1, 2, 4, 8, 16, 32, 64}});
  offer.space.require("a block must fit the card", [&](const tune::Plan& plan) {
    return occupancy(gpu, kernel, block(plan).x * block(plan).y * block(plan).z).can_launch();
  });
  tune::StreamEngine engine(nullptr, [&](const tune::Plan& plan) {
    const dim3 b = block(plan);
    diffuse<<<dim3(n / b.x, n / b.y, n / b.z), b>>>(u, next);
    std::swap(u, next);
  });

  const tune::WisdomKey key{gpu.name, "1.0", "diffuse", {{"n", n}}};
  tune::Tuner tuner(offer,
                    {.expected_work = steps, .earlier = tune::Wisdom().recall(key, offer.space)});
  tune::drive(engine, tuner, steps);
  tune::Wisdom().remember(key, tuner.findings());
  std::printf("%s: %.1f us a step\n", tune::to_string(tuner.best()).c_str(),
              1e6 * tuner.findings().price);
}
