#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <memory>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "gpu/buffer.hpp"
#include "gpu/shared_queue.hpp"
#include "md/convoy.hpp"
#include "md/cuda/courier.hpp"
#include "md/cuda/kernels.hpp"
#include "md/cuda/track.hpp"
#include "warpstep/tune/cuda.hpp"

namespace warpstep::md::cuda {

/// A row of a convoy's launches for one engine.
template <class Real>
class ConvoyTrack final : public Track<Real> {
 public:
  using typename Track<Real>::Arrival;

  ConvoyTrack(int card, std::size_t particles, const Convoy& convoy)
      : gpu_(tune::query_gpu(card)),
        members_(convoy.size()),
        kernel_(tune::kernel_resources(convoy_kernel<Real>())),
        queue_(convoy.dispatcher(), static_cast<double>(particles + 1)),
        tally_receipt_(queue_.pin(sizeof(Tally))) {
    gpu::allow_shared_memory(convoy_kernel<Real>(), gpu_.shared_per_block - kernel_.shared);
  }

  gpu::Queue& queue() override { return queue_; }
  [[nodiscard]] Tally* tally_receipt() const override { return tally_receipt_.address(); }

  void adopt(const Job<Real>& job, const GpuPlan& plan) override {
    const unsigned block = std::min(plan.block_size, max_block_size<Real>);
    order_.job = job;
    Pairs<Real>& pairs = order_.job.pairs;
    if (resident_blocks(block, pairs.shared_pieces * sizeof(Cubic<Real>)) == 0) {
      pairs.shared_pieces = 0;
    }
    const std::uint32_t copies = copies_for(job, block);
    if (copies > 0) packed_quads_.reserve(queue_, job.list.quads() + quads_read_ahead);
    const bool searches =
        copies > 0 && suits_search(job.list) && is_free(block, bytes_of_search(job, block));
    order_.residence = {copies, searches, packed_quads_.data()};
    if (searches) {
      // A warp's lists are then of like length, and its lanes mostly want the same coefficients.
      order_.job.list.by_type = true;
      order_.job.list.table.cells = static_cast<std::uint32_t>(job.pairs.view.types);
    }
    const std::size_t shared =
        std::max({pairs.shared_pieces * sizeof(Cubic<Real>), copies * bytes_of_points(job),
                  searches ? bytes_of_search(job, block) : 0});
    call_ = {.kernel = convoy_kernel<Real>(),
             .threads = block,
             .shared = shared,
             .useful_blocks = useful_blocks(block),
             .resident_blocks = resident_blocks(block, shared)};
  }

  void enqueue_steps(std::int64_t steps, const std::optional<Look<Real>>& look) override {
    gpu::Mailbox<Receipt<Real>> receipt(queue_.pin(sizeof(Receipt<Real>)));
    const std::int64_t number = place_order(steps, receipt.address(), look);
    in_flight_.push_back({number, std::move(receipt)});
  }

  std::optional<Arrival> collect(bool wait) override {
    if (!queue_.ended(in_flight_.front().number, wait)) return std::nullopt;
    const Receipt<Real> receipt = *in_flight_.front().receipt.address();
    in_flight_.pop_front();
    // Some cards' clocks tick only once in a microsecond.
    return Arrival{receipt.clock, std::max(1e-9 * static_cast<double>(receipt.nanoseconds), 1e-6)};
  }

  void enqueue_look(const Look<Real>& look) override { place_order(0, nullptr, look); }

  /// It waits for the download, since the others keep the card busy meanwhile.
  std::function<Sighting()> sight(Look<Real> look, bool with_forces) override {
    const std::size_t particles = order_.job.particles.count;
    const std::size_t forces = with_forces ? particles : 0;
    sighted_.reserve(queue_, particles);
    forces_.reserve(queue_, forces);
    look.sighted = sighted_.data();
    if (with_forces) look.forces = forces_.data();
    enqueue_look(look);
    return [seen = sighted_.download(queue_, particles), felt = forces_.download(queue_, forces)] {
      return to_sighting<Real>(seen, felt);
    };
  }

 private:
  /// More than a warp reads past the end of a short list, and ignores.
  static constexpr std::size_t quads_read_ahead = std::size_t{8} * warp_size;

  struct Batch {
    std::int64_t number;
    gpu::Mailbox<Receipt<Real>> receipt;
  };

  static std::size_t bytes_of_points(const Job<Real>& job) {
    return (job.particles.count + std::size_t{1}) * sizeof(Point<Real>);
  }

  static std::size_t bytes_of_search(const Job<Real>& job, std::size_t block) {
    const std::size_t row = Residence::row_length(job.particles.count);
    const std::size_t words = std::min<std::size_t>(row / warp_size, warp_size);
    return sizeof(std::uint32_t) * (job.pairs.view.types * row + words * block);
  }

  /// Marks alone decide that search, so they must be about as fine along each axis as they can be.
  static bool suits_search(const NeighborList& list) {
    const Tier& tier = list.tiers[0];
    const auto is_fine = [&](float length_of_unit) {
      return length_of_unit * 0x1p24F * tier.grid.marks_per_length < 1.05F;
    };
    return list.method == ListMethod::all_pairs && list.tier_count == 1 && tier.lane_bits == 0 &&
           !list.exclusions.any() && is_fine(list.metric.xx) && is_fine(list.metric.yy) &&
           (tier.grid.mark_folds.z == 0 || is_fine(list.metric.zz));
  }

  [[nodiscard]] unsigned useful_blocks(unsigned block) const {
    return static_cast<unsigned>(
        std::max<std::int64_t>((order_.job.list.force_threads() + block - 1) / block, 1));
  }

  /// Whether so much shared memory leaves room for as many blocks as a convoy of its like can use.
  [[nodiscard]] bool is_free(unsigned block, std::size_t dynamic_shared) const {
    return resident_blocks(block, dynamic_shared) >=
           std::min<std::size_t>(resident_blocks(block, 0), members_ * useful_blocks(block));
  }

  [[nodiscard]] unsigned resident_blocks(unsigned block, std::size_t dynamic_shared) const {
    tune::KernelResources resources = kernel_;
    resources.shared += dynamic_shared;
    return static_cast<unsigned>(
        tune::occupancy(gpu_, resources, static_cast<int>(block)).resident_blocks);
  }

  [[nodiscard]] std::uint32_t copies_for(const Job<Real>& job, unsigned block) const {
    const bool suits =
        may_reside<Real> && job.integrator.plain && job.list.method != ListMethod::none &&
        job.pairs.loop <= Loop::lennard_jones && job.pairs.view.types <= Residence::most_types;
    std::uint32_t copies = suits ? 8 : 0;
    while (!is_free(block, copies * bytes_of_points(job))) copies /= 2;
    return copies;
  }

  std::int64_t place_order(std::int64_t steps, Receipt<Real>* receipt,
                           const std::optional<Look<Real>>& look) {
    order_.steps = steps;
    order_.receipt = receipt;
    order_.looks = look.has_value();
    order_.look = look.value_or(Look<Real>{});
    constexpr double steps_in_overhead = 16;
    call_.work = (static_cast<double>(steps) + steps_in_overhead) * order_.job.particles.count;
    return queue_.call(call_, std::as_bytes(std::span(&order_, 1)));
  }

  tune::GpuDescription gpu_;
  std::size_t members_;
  tune::KernelResources kernel_;
  gpu::SharedQueue queue_;
  gpu::Mailbox<Tally> tally_receipt_;
  gpu::Buffer<Sighted<Real>> sighted_;
  gpu::Buffer<Vec3<Real>> forces_;
  gpu::Buffer<std::uint64_t> packed_quads_;
  Order<Real> order_{};
  gpu::Call call_;
  std::deque<Batch> in_flight_;
};

}  // namespace warpstep::md::cuda
