#pragma once

#include <cstddef>
#include <cstdint>
#include <tuple>
#include <vector>

#include "parallel/message.hpp"
#include "run/scan/crew.hpp"
#include "run/settings.hpp"

/// What passes between a scan's `Dealer` and its servants.
namespace warpstep::run {

/// Each begins an order. The rest of it, and what every rank answers:
enum class ScanOrder : std::uint8_t {
  look,     ///< `SharedFile`s; the first that it does not see.
  set_up,   ///< Whether the scan resumes, and the settings; nothing.
  expect,   ///< The `Demand`; how many runs it takes at once.
  prepare,  ///< The `Rung`s; nothing.
  work,     ///< The `ScanTask`; a `WorkRequest` for each `Assignment`, until one leaves it idle.
  account,  ///< Nothing; its `CardUse`.
};

/// A follower speaks first and then waits, so that two ranks never send to each other at once.
struct WorkRequest {
  std::size_t places = 0;
  std::vector<Crew::Report> reports{};
};

struct Assignment {
  parallel::Wishes wishes;
  std::vector<Party> parties;
};

inline auto fields(WorkRequest& request) {
  auto& [places, reports] = request;
  return std::tie(places, reports);
}

inline auto fields(Assignment& assignment) {
  auto& [wishes, parties] = assignment;
  return std::tie(wishes, parties);
}

/// With the origin of every value, which a run's messages name.
void put_settings(parallel::Message& message, const Settings& settings);
Settings take_settings(parallel::Message& message);

}  // namespace warpstep::run
