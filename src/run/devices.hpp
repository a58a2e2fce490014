#pragma once

#include <string>

#include "core/device.hpp"
#include "parallel/communicator.hpp"
#include "run/footprint.hpp"
#include "warpstep/run.hpp"

namespace warpstep::run {

struct ChosenDevice {
  Device device;
  /// "gpu:0 (NVIDIA H100)" or "cpu (AVX2, 4 threads)": it starts with what --device takes.
  std::string label;
  /// All that speed depends on, for remembering plans.
  std::string identity;
  int host_threads = 1;  ///< For work on the host, such as output, whichever device steps.
  parallel::Communicator* ranks = nullptr;  ///< Each with a device of this kind. Null for one.

  [[nodiscard]] int rank_count() const { return ranks != nullptr ? ranks->size() : 1; }
  [[nodiscard]] Seating seating() const {
    return ranks != nullptr ? Seating{ranks->size(), ranks->seat().ranks} : Seating{};
  }
  /// `identity`, with the number of ranks.
  [[nodiscard]] std::string tuning_identity() const;
  [[nodiscard]] bool is_cpu() const { return std::holds_alternative<CpuDevice>(device); }
};

/// The best vector target unless $WARPSTEP_VECTOR_TARGET names another. Zero threads stands for the
/// usable cores.
CpuDevice choose_cpu(int threads);

ChosenDevice on_cpu(const CpuDevice& cpu);

/// From `options.device` and `options.threads`. The GPU driver is not touched for "cpu". With
/// `options.ranks`, every rank chooses one.
ChosenDevice choose_device(const RunOptions& options, Observer& observer);
/// For one of the ranks on a machine, which share its cores and take its cards in turn.
ChosenDevice choose_device_at(const parallel::Seat& seat, const RunOptions& options,
                              Observer& observer);

/// A GPU architecture, or a processor's maker and vector target.
std::string kind_of_device(const ChosenDevice& device);

}  // namespace warpstep::run
