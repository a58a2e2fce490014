#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "gpu/buffer.hpp"
#include "md/cuda/gpu_plan.hpp"
#include "md/cuda/list_views.hpp"
#include "md/cuda/tiers.hpp"
#include "md/engine.hpp"

namespace warpstep::md::cuda {

/// Owns the neighbour list and the cell table, and sizes them for a plan.
class ListStore {
 public:
  ListStore(gpu::Queue& queue, const Setting& setting, Tiering tiering);

  /// For a rank, whose particles come and go, and are in one tier.
  void resize(gpu::Queue& queue, std::uint32_t particles);

  /// Storage for a list that the next kernel will build.
  NeighborList lay_out(gpu::Queue& queue, const ListPlan& plan, const ExclusionList& exclusions);

  /// Later lists get room for this one, which overflowed, and a margin.
  void learn_overflow(gpu::Queue& queue, const ListClock& list);

  /// Follows new cutoffs or diameters, and says whether the list must be laid out anew.
  bool retarget(gpu::Queue& queue, const Setting& setting);
  bool retarget(gpu::Queue& queue, Tiering tiering);

  [[nodiscard]] std::size_t bytes() const;
  /// About what a list with no skin takes.
  static double least_bytes(const Workload& workload);

 private:
  void reserve(gpu::Queue& queue, std::size_t particles);
  void upload_tiering(gpu::Queue& queue);
  [[nodiscard]] double usual_longest(std::size_t tier, double skin) const;

  Workload workload_;
  std::vector<Reach> reaches_;
  Tiering tiering_;
  std::array<double, max_tiers> crowding_{};  ///< The longest list met, over `usual_longest`.
  std::uint32_t last_key_ = 0;
  bool resized_ = false;

  gpu::Buffer<std::uint32_t> entries_, counts_, longest_, strays_;
  gpu::Buffer<std::uint32_t> cell_counts_, chunk_counts_, cell_starts_, marks_;
  gpu::Buffer<CellPlace> places_;
  gpu::Buffer<Cutoff> pair_cutoffs_, tier_cutoffs_;
  gpu::Buffer<std::uint8_t> tier_of_;
};

}  // namespace warpstep::md::cuda
