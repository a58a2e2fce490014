#include <algorithm>
#include <optional>
#include <vector>

#include "cluster/cpu/source_table.hpp"
#include "cluster/engine.hpp"
#include "cpu/team.hpp"

namespace warpstep::cluster::cpu {
namespace {

/// Fewer take less time than it takes to wake a thread.
constexpr std::size_t pairs_for_a_thread = 1 << 16;

template <class Real>
class CpuForceSum final : public ForceSum {
 public:
  explicit CpuForceSum(const CpuDevice& device) : table_(device.target), threads_(device.threads) {}

  void store(std::span<const Source> sources) override {
    for (const Source& source : sources) {
      if (source.slot >= stored_.size()) stored_.resize(source.slot + std::size_t{1});
      stored_[source.slot] = source;
      if (source.slot < table_.size()) table_.store(source.slot, source);
      predicted_to_.reset();
    }
  }

  void begin(std::size_t slots, double time, double softening_squared,
             std::span<const Target> targets, Watch watch) override {
    if (slots != table_.size()) use_slots(slots);
    const SumRequest request{targets.size(), time, softening_squared, watch, predicted_to_ != time};
    predicted_to_ = time;
    forces_.resize(targets.size());

    const auto probe_of = [&](std::size_t number) {
      const Target& target = targets[number];
      return make_probe<Real>(target.position, target.velocity, target.label, target.look_back,
                              target.radius);
    };
    const auto take = [&](std::size_t number, const Force& force) { forces_[number] = force; };
    const auto threads = static_cast<int>(
        std::clamp<std::size_t>(slots * (targets.size() + 3) / pairs_for_a_thread, 1, threads_));
    Team team;
#pragma omp parallel num_threads(threads)
    table_.sum(team, request, probe_of, take);
  }

  std::span<const Force> finish() override { return forces_; }

  [[nodiscard]] std::size_t memory() const override {
    return table_.bytes() + stored_.size() * sizeof(Source) + forces_.size() * sizeof(Force);
  }

 private:
  void use_slots(std::size_t slots) {
    const std::size_t known = table_.size();
    table_.resize(slots);
    for (std::size_t slot = known; slot < std::min(slots, stored_.size()); ++slot) {
      table_.store(slot, stored_[slot]);
    }
    predicted_to_.reset();
  }

  SourceTable<Real> table_;
  std::size_t threads_;
  std::vector<Source> stored_;  ///< Slots that one sum leaves out may come back in the next.
  std::optional<double> predicted_to_;
  std::vector<Force> forces_;
};

}  // namespace

std::unique_ptr<ForceSum> make_force_sum(const CpuDevice& device, Precision precision) {
  if (precision == Precision::mixed) return std::make_unique<CpuForceSum<float>>(device);
  return std::make_unique<CpuForceSum<double>>(device);
}

}  // namespace warpstep::cluster::cpu
