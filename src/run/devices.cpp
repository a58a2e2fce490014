#include "run/devices.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cstdlib>
#include <optional>
#include <vector>

#include "cpu/targets.hpp"
#include "gpu/survey.hpp"
#include "run/host.hpp"
#include "run/roll_call.hpp"
#include "warpstep/tune/device.hpp"

namespace warpstep::run {
namespace {

constexpr int max_threads = 1024;

int share_of_cores(const parallel::Seat& seat) {
  if (seat.ranks == 1) return usable_cores();
  const double cores = std::min<double>(seat.cores, core_quota());
  return std::clamp(static_cast<int>(cores / seat.ranks), 1, usable_cores());
}

ChosenDevice on_cores(int threads, int share, Observer& observer, const std::string& target = "") {
  CpuDevice cpu = choose_cpu(threads != 0 ? threads : share);
  if (!target.empty()) cpu.target = target;
  cpu.threads = startable_threads(cpu.threads, observer);
  if (cpu.threads > share) {
    observer.warn(fmt::format(
        "--threads {} is more than the {} that this process may use at once, which is slower.",
        cpu.threads, share));
  }
  return on_cpu(cpu);
}

ChosenDevice on_gpu(const gpu::Card& card, int threads, int share, Observer& observer) {
  const int wanted = threads > 0 ? std::min(threads, share) : share;
  return {.device = GpuDevice{card.index},
          .label = fmt::format("gpu:{} ({})", card.index, card.name),
          .identity = fmt::format("{}, {} multiprocessors", card.name, card.multiprocessors),
          .host_threads = startable_threads(wanted, observer)};
}

}  // namespace

CpuDevice choose_cpu(int threads) {
  if (threads < 0 || threads > max_threads) {
    throw InputError(
        fmt::format("--threads {} is out of range. Give 1 to {}.", threads, max_threads));
  }
  const std::vector<std::string> targets = vector_targets();
  const char* wish = std::getenv("WARPSTEP_VECTOR_TARGET");
  const std::string target = wish != nullptr && *wish != '\0' ? wish : targets.front();
  if (std::ranges::count(targets, target) == 0) {
    throw InputError(fmt::format(
        "WARPSTEP_VECTOR_TARGET={} is not a target of this build and processor. Use one of {}.",
        target, fmt::join(targets, ", ")));
  }
  return {.target = target, .threads = threads == 0 ? usable_cores() : threads};
}

ChosenDevice on_cpu(const CpuDevice& cpu) {
  const std::string detail =
      fmt::format("{}, {} thread{}", cpu.target, cpu.threads, cpu.threads == 1 ? "" : "s");
  return {.device = cpu,
          .label = fmt::format("cpu ({})", detail),
          .identity = fmt::format("{}, {}", tune::query_cpu().name, detail),
          .host_threads = cpu.threads};
}

std::string ChosenDevice::tuning_identity() const {
  return ranks != nullptr ? fmt::format("{}, {} ranks", identity, ranks->size()) : identity;
}

std::string kind_of_device(const ChosenDevice& device) {
  if (const auto* cpu = std::get_if<CpuDevice>(&device.device)) {
    return fmt::format("cpu ({}, {})",
                       device.identity.substr(0, device.identity.find_first_of(" ,")), cpu->target);
  }
  const auto card = std::ranges::find(gpu::survey().cards, std::get<GpuDevice>(device.device).index,
                                      &gpu::Card::index);
  return fmt::format("gpu (sm_{})", card->compute_capability);
}

ChosenDevice choose_device(const RunOptions& options, Observer& observer) {
  if (options.ranks != nullptr) return call_the_roll(options, observer);
  return choose_device_at({}, options, observer);
}

ChosenDevice choose_device_at(const parallel::Seat& seat, const RunOptions& options,
                              Observer& observer) {
  const int share = share_of_cores(seat);
  const std::string& wish = options.device;
  if (wish == "cpu") return on_cores(options.threads, share, observer);
  if (wish.starts_with("cpu:") && std::ranges::count(vector_targets(), wish.substr(4)) > 0) {
    return on_cores(options.threads, share, observer, wish.substr(4));
  }
  const bool numbered = wish.starts_with("gpu:") && wish.size() > 4 &&
                        wish.find_first_not_of("0123456789", 4) == std::string::npos;
  if (wish != "auto" && wish != "gpu" && !numbered) {
    throw InputError(fmt::format("--device {} is unknown. Use auto, cpu, gpu or gpu:N.", wish));
  }

  const gpu::Survey& survey = gpu::survey();
  std::string obstacle = survey.obstacle.empty() ? "There is no such card." : survey.obstacle;
  std::vector<const gpu::Card*> usable;
  for (const gpu::Card& card : survey.cards) {
    if (numbered && wish != fmt::format("gpu:{}", card.index)) continue;
    if (card.obstacle.empty()) usable.push_back(&card);
    if (numbered) obstacle = card.obstacle;
  }
  if (!usable.empty()) {
    return on_gpu(*usable[seat.place % usable.size()], options.threads, share, observer);
  }
  if (!obstacle.ends_with('.')) obstacle += '.';
  if (wish != "auto") {
    throw InputError(
        fmt::format("--device {} cannot be used: {} See `warpstep devices`, or use --device cpu.",
                    wish, obstacle));
  }
  observer.note("Using the CPU, because no GPU can be used: " + obstacle);
  return on_cores(options.threads, share, observer);
}

}  // namespace warpstep::run
