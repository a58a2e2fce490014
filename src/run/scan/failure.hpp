#pragma once

#include <cstdint>
#include <exception>
#include <string>
#include <tuple>

namespace warpstep::run {

/// Why a job of a scan threw, in a form that can go to another rank.
struct JobFailure {
  enum class Cause : std::uint8_t {
    input,
    stop,   ///< It came before the job had written anything.
    fault,  ///< Of the disk or the card, which would strike other jobs too.
    other,
  };

  Cause cause = Cause::other;
  std::string reason{};
};

inline auto fields(JobFailure& failure) {
  auto& [cause, reason] = failure;
  return std::tie(cause, reason);
}

JobFailure describe_failure(const std::exception_ptr& failure);

/// The cause of a failure if that is the disk or the card, and null if it is the run.
std::exception_ptr common_fault(const std::exception_ptr& failure);

}  // namespace warpstep::run
