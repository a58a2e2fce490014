#include <algorithm>
#include <deque>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "cluster/cuda/card_engine.hpp"

namespace warpstep::cluster::cuda {
namespace {

constexpr std::int64_t steps_in_graph = 8;
/// Steps enqueued past the end of a batch do nothing but still take time, so batches stay short.
constexpr std::int64_t most_replays = 32;

/// The card schedules, predicts, sums and corrects. The host learns how far it got from a receipt.
template <class Real>
class GpuEngine final : public CardEngine<Real> {
  using Base = CardEngine<Real>;
  using Base::blocks_, Base::card_, Base::clock_, Base::job_, Base::kernels_, Base::stream_,
      Base::threads_;

 public:
  using Base::Base;

  GpuEngine(const GpuEngine&) = delete;
  GpuEngine& operator=(const GpuEngine&) = delete;
  /// Kernels may still be writing to receipts.
  ~GpuEngine() override { cudaStreamSynchronize(stream_.get()); }

  void advance(std::int64_t work, std::int64_t limit, const tune::Plan& plan) override {
    gpu::use_card(card_);
    if (spare_.empty()) spare_.emplace_back();
    Batch& batch = in_flight_.emplace_back(std::move(spare_.back()));
    spare_.pop_back();
    try {
      if (plan != plan_) adopt(plan);
      batch.begin.record(stream_);
      enqueue({limit, work}, batch.receipt.address());
      batch.failed = false;
    } catch (const gpu::DoesNotFit&) {
      plan_.clear();
      batch.failed = true;
    }
    batch.end.record(stream_);
  }

  std::optional<tune::Cost> collect(bool wait) override {
    if (in_flight_.empty()) return std::nullopt;
    if (wait) in_flight_.front().end.wait();
    if (!in_flight_.front().end.reached()) return std::nullopt;
    const Batch& batch = spare_.emplace_back(std::move(in_flight_.front()));
    in_flight_.pop_front();
    if (batch.failed) return tune::Cost{.failed = true};
    const Clock before = std::exchange(clock_, *batch.receipt.address());
    return tune::Cost{.seconds = batch.end.seconds_since(batch.begin),
                      .work = clock_.work - before.work};
  }

 private:
  struct Batch {
    gpu::Event begin, end;
    gpu::Mailbox<Clock> receipt;
    bool failed = false;
  };

  void adopt(const tune::Plan& plan) {
    this->adopt_shape(plan);
    graph_.reset();
    if (std::get<std::string>(plan.at("launch")) == "graph") {
      graph_.emplace(stream_, [&] {
        for (std::int64_t step = 0; step < steps_in_graph; ++step) enqueue_step();
      });
    }
    plan_ = plan;
  }

  void enqueue(Order order, Clock* receipt) {
    if (!graph_) {
      stream_.launch({kernels_.run_blocks, blocks_, threads_, true}, job_, order, receipt);
      return;
    }
    // Only the card knows how many steps the work will take, so a batch may fall short.
    const std::int64_t steps = order.work / (1 + clock_.work / (1 + clock_.block_steps));
    enqueue_turn(Turn::open, order);
    for (auto replays = std::min(1 + steps / steps_in_graph, most_replays); replays > 0; --replays)
      graph_->replay(stream_);
    enqueue_turn(Turn::close, order, receipt);
  }

  void enqueue_step() {
    stream_.launch({kernels_.gather, blocks_, threads_}, job_);
    stream_.launch({kernels_.sum, blocks_, threads_}, job_.sum, &job_.control->boards[0].targets);
    stream_.launch({kernels_.finish, blocks_, threads_}, job_);
    if (job_.scheme.watch != Watch::none) stream_.launch({kernels_.carry, blocks_, threads_}, job_);
    enqueue_turn(Turn::pass);
  }

  void enqueue_turn(Turn what, Order order = {}, Clock* receipt = nullptr) {
    stream_.launch({kernels_.turn, 1, 1}, job_, what, order, receipt);
  }

  tune::Plan plan_;
  std::optional<gpu::Graph> graph_;
  std::deque<Batch> in_flight_;
  std::vector<Batch> spare_;
};

}  // namespace

std::unique_ptr<Engine> make_engine(const Outset& outset, GpuDevice device) {
  gpu::use_card(device.index);
  if (outset.ranks != nullptr) return make_divided_engine(outset, device);
  if (outset.precision == Precision::mixed)
    return std::make_unique<GpuEngine<float>>(outset, device);
  return std::make_unique<GpuEngine<double>>(outset, device);
}

}  // namespace warpstep::cluster::cuda
