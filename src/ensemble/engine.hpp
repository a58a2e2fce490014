#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "ensemble/job.hpp"
#include "warpstep/tune/space.hpp"

namespace warpstep::ensemble {

/// Neighbouring records on the host, and their queues as they stand.
struct Batch {
  std::span<double> records;
  std::vector<std::uint64_t> offsets{};  ///< Of each record in `records`.
  std::vector<std::uint32_t> queues{};   ///< The first few; the others are empty.
  BinStarts bins{};
};

/// A device that serves one job, holds one batch, and runs errands to its systems. What to do when
/// is decided by the `Scheduler`, alike for every device.
class Engine {
 public:
  Engine() = default;
  Engine(const Engine&) = delete;
  Engine& operator=(const Engine&) = delete;
  virtual ~Engine() = default;

  /// Bytes of records that it can hold.
  [[nodiscard]] virtual std::size_t capacity() const = 0;
  /// Bytes that it does hold.
  [[nodiscard]] virtual std::size_t memory() const = 0;
  /// So many systems of this size keep it busy.
  [[nodiscard]] virtual std::int64_t appetite(int bodies, const tune::Plan& plan) const = 0;

  /// Takes a batch in place of the last, whose records it need not have returned.
  virtual void hold(Batch batch) = 0;
  /// Brings the host's copy of the records up to date.
  virtual void return_records() = 0;

  /// Does an errand and waits for it. It adds to `tally`, and returns the first `note_room` notes
  /// that were posted, which last until the next call.
  virtual std::span<const Note> visit(const Errand& errand, std::span<const Slice> slices,
                                      const tune::Plan& plan, Tally& tally,
                                      std::uint32_t note_room) = 0;
};

}  // namespace warpstep::ensemble
