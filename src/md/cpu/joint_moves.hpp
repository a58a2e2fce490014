#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <vector>

#include "md/cpu/domain.hpp"
#include "parallel/communicator.hpp"

namespace warpstep::md::cpu {

/// A pair across a cut is computed on both its ranks. So each rank gives twice its other pairs, and
/// the total is halved, which is exact.
void count_in_halves(Total& own, const Total& with_ghosts);
void halve(Total& even);

/// One rank's moves on their way to being those of all ranks.
class JointMoves {
 public:
  /// `blown_up` is a name, and `wanted` has a bit for each of the sums. The virial is joined if
  /// there is one `with_ghosts`.
  JointMoves(parallel::Communicator& ranks, const Moves& own, double skin, std::uint32_t wanted,
             const Vec3<Total>* with_ghosts);
  JointMoves(const JointMoves&) = delete;
  JointMoves& operator=(const JointMoves&) = delete;

  void move_on();
  Moves finish();
  /// After that. A rank that is short of memory has less, and all lists must go stale together.
  [[nodiscard]] double thinnest_skin() const;

 private:
  parallel::Communicator& ranks_;
  std::array<std::int64_t, 4> most_;
  int virial_axes_;
  std::vector<Total> sums_;  ///< The virial's, and then the step's.
  std::vector<std::unique_ptr<parallel::Transfer>> transfers_;
};

}  // namespace warpstep::md::cpu
