#include <algorithm>
#include <deque>
#include <optional>

#include "cluster/cuda/card_engine.hpp"
#include "core/take_oldest.hpp"
#include "gpu/survey.hpp"
#include "parallel/all_gather.hpp"

namespace warpstep::cluster::cuda {
namespace {

/// One of several cards, each with all bodies. Every card makes the small blocks for itself. Of a
/// large one it sums a share of the targets and returns to the host, where the ranks pool the
/// forces; the next launch corrects the whole block and goes on.
template <class Real>
class DividedEngine final : public CardEngine<Real> {
  using Base = CardEngine<Real>;
  using Base::blocks_, Base::card_, Base::clock_, Base::job_, Base::kernels_, Base::stream_,
      Base::threads_;

 public:
  DividedEngine(const Outset& outset, GpuDevice device)
      : Base(outset, device),
        ranks_(*outset.ranks),
        block_counts_(stream_, gpu::survey().cards.at(device.index).multiprocessors),
        own_(stream_, 1),
        places_(stream_, job_.body_count),
        forces_(stream_, job_.body_count) {
    if (!ranks_.takes_device_memory()) host_forces_.reserve(job_.body_count);
    division_ = {.rank = ranks_.rank(),
                 .ranks = ranks_.size(),
                 .least_targets = 0,
                 .block_counts = block_counts_.data(),
                 .own = own_.data(),
                 .places = places_.data(),
                 .forces = forces_.data(),
                 .host_forces = host_forces_.data()};
  }

  /// It waits for the batch, and leaves the timing to the leader.
  void advance(std::int64_t work, std::int64_t limit, const tune::Plan& plan) override {
    gpu::use_card(card_);
    if (plan != plan_ && !adopt_together(plan)) return costs_.push_back({.failed = true});
    Force* const pool = division_.host_forces != nullptr ? division_.host_forces : division_.forces;
    const std::int64_t before = clock_.work;
    for (std::uint32_t shared = run({limit, work}, false); shared > 0;
         shared = run({limit, work - (clock_.work - before)}, true)) {
      parallel::all_gather(ranks_, pool, shared, sizeof(Force));
    }
    costs_.push_back({.work = clock_.work - before});
  }

  std::optional<tune::Cost> collect(bool /*wait*/) override { return take_oldest(costs_); }

  [[nodiscard]] std::size_t memory() const override {
    return Base::memory() + places_.bytes() + forces_.bytes();
  }

 private:
  /// Returns whether it fits every card.
  bool adopt_together(const tune::Plan& plan) {
    bool fits = true;
    try {
      this->adopt_shape(plan);
      // The plan is for the leader's card, and one of the same architecture may be smaller.
      blocks_ = std::min(blocks_, static_cast<unsigned>(block_counts_.size()));
      run({}, false);
    } catch (const gpu::DoesNotFit&) {
      fits = false;
    }
    division_.least_targets =
        1 + std::get<std::int64_t>(plan.at("pooled_pairs")) / (std::int64_t{job_.scheme.stars} + 1);
    fits = ranks_.on_all(fits);
    plan_ = fits ? plan : tune::Plan{};
    return fits;
  }

  /// Returns the size of the block whose forces are to be pooled, or 0 at the batch's end.
  std::uint32_t run(Order order, bool pooled) {
    stream_.launch({kernels_.run_shared_blocks, blocks_, threads_, true}, job_, division_, order,
                   pooled, receipt_.address());
    stream_.launch({kernels_.sum, blocks_, threads_}, job_.sum, &division_.own->count);
    stream_.launch({kernels_.post, blocks_, threads_, true}, job_.sum, division_);
    stream_.wait();
    clock_ = receipt_.address()->clock;
    return receipt_.address()->shared_targets;
  }

  parallel::Communicator& ranks_;
  gpu::Buffer<std::uint32_t> block_counts_;
  gpu::Buffer<Share> own_;
  gpu::Buffer<std::uint32_t> places_;
  gpu::Buffer<Force> forces_;
  gpu::Pinned<Force> host_forces_;
  gpu::Mailbox<Handover> receipt_;
  Division division_{};
  tune::Plan plan_;
  std::deque<tune::Cost> costs_;
};

}  // namespace

std::unique_ptr<Engine> make_divided_engine(const Outset& outset, GpuDevice device) {
  if (outset.precision == Precision::mixed)
    return std::make_unique<DividedEngine<float>>(outset, device);
  return std::make_unique<DividedEngine<double>>(outset, device);
}

}  // namespace warpstep::cluster::cuda
