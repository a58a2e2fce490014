#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>

#include "gpu/buffer.hpp"
#include "md/cuda/cell_layout.hpp"
#include "md/cuda/gpu_plan.hpp"
#include "md/cuda/propose.hpp"
#include "md/cuda/views.hpp"

namespace warpstep::md::cuda {

/// Owns the neighbour list and the cell grid, and sizes them for a plan.
template <class Real>
class ListStore {
 public:
  /// `workload` is for the engine's own frame and cutoff.
  ListStore(gpu::Stream& stream, const Workload& workload)
      : workload_(workload),
        particles_(static_cast<std::uint32_t>(workload.particles)),
        counts_(stream, particles_),
        cell_counts_(stream, max_cells(particles_)),
        cell_starts_(stream, std::size_t{max_cells(particles_)} + 1),
        chunk_totals_(stream, CellGrid::max_scan_chunks),
        places_(stream, particles_) {}

  /// Points a job at storage for a list that its next kernel will build.
  void lay_out(gpu::Stream& stream, const ListPlan& plan, Job<Real>& job) {
    const double skin =
        fitted_skin(plan.skin / workload_.length_unit, workload_.frame, workload_.max_cutoff);
    const double range = (workload_.max_cutoff + skin) * rounding_margin;
    const bool listed = plan.method != ListMethod::none;
    // With no list, anchors are still needed to count images.
    const double leash = listed ? skin / 2 : smallest_width(workload_.frame) / 4;

    const std::uint32_t round = 4U << plan.lane_bits;
    const auto longest = static_cast<std::uint32_t>(
        std::clamp(crowding_ * usual_longest(range), 1.0, std::max(1.0, 1.0 * particles_)));
    const std::uint32_t capacity = listed ? (longest + round - 1) / round * round : 0;
    entries_.reserve(stream, (std::size_t{particles_} + warp_size) * capacity);

    job.list = {.method = plan.method,
                .half = plan.third_law,
                .key = ++last_key_,
                .lane_bits = plan.lane_bits,
                .build_bits = plan.build_bits,
                .capacity = capacity,
                .range2 = static_cast<Real>(range * range),
                .stale2 = static_cast<Real>(leash * leash),
                .entries = entries_.data(),
                .counts = counts_.data()};
    job.grid.counts = cell_counts_.data();
    job.grid.starts = cell_starts_.data();
    job.grid.chunk_totals = chunk_totals_.data();
    job.grid.places = places_.data();
    lay_out_cells(job.grid, workload_.frame, range, particles_);
  }

  /// Later lists get room for this one, which overflowed, and a margin.
  void learn_overflow(std::uint32_t longest, double range2) {
    crowding_ = std::max(crowding_, 1.15 * longest / usual_longest(std::sqrt(range2)));
  }

  [[nodiscard]] std::size_t bytes() const {
    return entries_.bytes() + counts_.bytes() + cell_counts_.bytes() + cell_starts_.bytes() +
           chunk_totals_.bytes() + places_.bytes();
  }

 private:
  /// Covers the rounding of both the range test and the test for staleness.
  static constexpr double rounding_margin = 1 + 1e-5;

  /// The longest list among millions in a liquid or a gas of this density.
  [[nodiscard]] double usual_longest(double range) const {
    const double mean = expected_neighbors(workload_, range);
    return mean + 2.5 * std::sqrt(mean) + 8;
  }

  Workload workload_;
  std::uint32_t particles_;
  double crowding_ = 1;
  std::uint32_t last_key_ = 0;
  gpu::Buffer<std::uint32_t> entries_, counts_;
  gpu::Buffer<std::uint32_t> cell_counts_, cell_starts_, chunk_totals_;
  gpu::Buffer<CellPlace> places_;
};

}  // namespace warpstep::md::cuda
