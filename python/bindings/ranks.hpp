#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "parallel/communicator.hpp"

namespace warpstep::python {

/// The launcher's ranks, as one call of a script meets them. warpstep/_ranks.py decides when it
/// does. Every rank makes each call that waits, without the GIL.
class Company {
 public:
  /// Starts MPI. If it `insists`, ranks with different tasks are an error.
  explicit Company(bool insists);

  /// The ranks if all came with this task, and otherwise null.
  parallel::Communicator* meet(std::string_view task);
  /// Empty until they have met.
  [[nodiscard]] std::optional<bool> agreed() const { return agreed_; }
  [[nodiscard]] bool broken() const { return ranks_.broken(); }

  /// That of the lowest rank whose `own` is not empty, if there is one.
  std::string first_given(const std::string& own);
  /// For a rank whose script has ended: comes to every meeting with no task, until all do.
  void await_the_others();

 private:
  parallel::Communicator& ranks_;
  bool insists_;
  std::optional<bool> agreed_;
};

}  // namespace warpstep::python
