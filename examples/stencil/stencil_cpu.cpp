// Tunes the tiles of a heat equation's loops while they run, and remembers the best.
#include <chrono>
#include <cstdio>
#include <vector>
#include <warpstep/tune/device.hpp>
#include <warpstep/tune/wisdom.hpp>

namespace tune = warpstep::tune;
constexpr std::int64_t n = 66, steps = 1000;

static void diffuse(const std::vector<float>& u, std::vector<float>& next, std::int64_t rows) {
  for (std::int64_t tile = 1; tile < n - 1; tile += rows)
    for (std::int64_t z = 1; z < n - 1; ++z)
      for (std::int64_t y = tile; y < tile + rows; ++y)
        for (std::int64_t i = 1 + n * (y + n * z), end = i + n - 2; i < end; ++i)
          next[i] = (u[i - 1] + u[i + 1] + u[i - n] + u[i + n] + u[i - n * n] + u[i + n * n]) / 6;
}

int main() {
  std::vector<float> u(n * n * n, 1), next = u;
  tune::Proposal offer{.guess = {{"rows", 2}}};
  offer.space.add({"rows", {1, 2, 4, 8, 16, 32, 64}});

  const tune::WisdomKey key{tune::query_cpu().name, "1.0", "diffuse", {{"n", n}}};
  tune::Tuner tuner(offer,
                    {.expected_work = steps, .earlier = tune::Wisdom().recall(key, offer.space)});
  for (std::int64_t done = 0; done < steps;) {
    const tune::Trial trial = tuner.ask(steps - done);
    const auto start = std::chrono::steady_clock::now();
    for (std::int64_t i = 0; i < trial.budget; ++i, ++done) {
      diffuse(u, next, std::get<std::int64_t>(trial.plan.at("rows")));
      u.swap(next);
    }
    const std::chrono::duration<double> time = std::chrono::steady_clock::now() - start;
    tuner.tell(trial, {.seconds = time.count(), .work = trial.budget});
  }
  tune::Wisdom().remember(key, tuner.findings());
  std::printf("%s: %.2f ms a step\n", tune::to_string(tuner.best()).c_str(),
              1e3 * tuner.findings().price);
}
