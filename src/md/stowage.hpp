#pragma once

#include <cstddef>
#include <memory>

#include "md/model.hpp"
#include "md/state.hpp"
#include "parallel/depot.hpp"

namespace warpstep::md {

/// Relieves the leader of the whole system while the ranks step. The engine has what moves, and the
/// rest is stowed on all ranks in equal pieces.
class Stowage {
 public:
  /// Leaves the state and the structure without particles, but for what a ramp makes its tables
  /// from.
  void pack(parallel::Communicator& ranks, State& state, Structure& structure, bool ramps);

  // Each of these does nothing unless it is needed.
  /// Brings back what does not move.
  void unpack(State& state, Structure& structure);
  /// Gives the columns that move their sizes again.
  void make_room(State& state);

 private:
  std::unique_ptr<parallel::Depot> depot_;
  bool emptied_ = false;
  std::size_t particles_ = 0;
};

}  // namespace warpstep::md
