#pragma once

#include <memory>

#include "parallel/crew.hpp"

namespace warpstep::parallel {

/// Keeps a message of the leader's in equal pieces on all ranks, for when it is large and seldom
/// needed.
class Depot {
 public:
  Depot(Communicator& ranks, Message contents);

  /// Once.
  Message take();

 private:
  Crew crew_;
  Message own_;
  std::size_t size_;
};

/// On a follower.
std::unique_ptr<Servant> make_keeper(Communicator& ranks);

}  // namespace warpstep::parallel
