#include "cluster/force_sum.hpp"

#include <algorithm>
#include <utility>
#include <vector>

#include "cluster/engine.hpp"
#include "cluster/ranks.hpp"

namespace warpstep::cluster {
namespace {

/// About a tenth of a second's worth.
std::size_t pairs_between_questions(const Device& device) {
  const auto* processor = std::get_if<CpuDevice>(&device);
  return processor != nullptr ? static_cast<std::size_t>(processor->threads) << 25
                              : std::size_t{1} << 34;
}

class InterruptibleSum final : public ForceSum {
 public:
  InterruptibleSum(const Device& device, GivesUp gives_up, parallel::Communicator* ranks)
      : sum_(ranks != nullptr ? lead_sums(device, *ranks)
                              : make_force_sum(device, Precision::full)),
        ranks_(ranks != nullptr ? ranks->size() : 1),
        pairs_(pairs_between_questions(device)),
        gives_up_(std::move(gives_up)) {}

  void store(std::span<const Source> sources) override { sum_->store(sources); }

  void begin(std::size_t slots, double time, double softening_squared,
             std::span<const Target> targets, Watch watch) override {
    const std::size_t most = ranks_ * std::max(pairs_ / (slots + 1), least_targets);
    forces_.clear();
    // One part is always summed, or the next `store` would bring its slots a second time.
    do {
      const std::size_t count = std::min(most, targets.size() - forces_.size());
      sum_->begin(slots, time, softening_squared, targets.subspan(forces_.size(), count), watch);
      const std::span<const Force> forces = sum_->finish();
      forces_.insert(forces_.end(), forces.begin(), forces.end());
      if (gives_up_ && gives_up_()) throw Interrupted();
    } while (forces_.size() < targets.size());
  }

  std::span<const Force> finish() override { return forces_; }
  [[nodiscard]] std::size_t memory() const override { return sum_->memory(); }

 private:
  static constexpr std::size_t least_targets = 64;

  std::unique_ptr<ForceSum> sum_;
  std::size_t ranks_;
  std::size_t pairs_;
  GivesUp gives_up_;
  std::vector<Force> forces_;
};

}  // namespace

std::unique_ptr<ForceSum> make_interruptible_sum(const Device& device, GivesUp gives_up,
                                                 parallel::Communicator* ranks) {
  return std::make_unique<InterruptibleSum>(device, std::move(gives_up), ranks);
}

std::unique_ptr<ForceSum> make_force_sum(const Device& device, Precision precision) {
  const auto* processor = std::get_if<CpuDevice>(&device);
  return processor != nullptr ? cpu::make_force_sum(*processor, precision)
                              : cuda::make_force_sum(std::get<GpuDevice>(device), precision);
}

}  // namespace warpstep::cluster
