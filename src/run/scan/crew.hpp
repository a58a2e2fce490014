#pragma once

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <cstddef>
#include <deque>
#include <functional>
#include <list>
#include <mutex>
#include <optional>
#include <span>
#include <string>
#include <tuple>
#include <vector>

#include "parallel/communicator.hpp"
#include "parallel/message.hpp"
#include "run/scan/failure.hpp"
#include "run/scan/ladders.hpp"
#include "warpstep/run.hpp"

namespace warpstep::run {

/// Threads that each do one job, such as a run, with an observer of its own. All that they report
/// comes out on the thread that owns the crew.
class Crew {
 public:
  using Work = std::function<parallel::Message(std::size_t job, int threads, Observer&)>;

  /// What a job has said so far.
  struct Report {
    std::size_t job = 0;
    std::vector<std::string> warnings{};  ///< Since its last report.
    std::string stage{};
    std::optional<Progress> progress{};  ///< With no stage.
    std::int64_t first_done = 0;         ///< As of its first progress.
    bool ended = false;
    std::optional<JobFailure> failure{};
    parallel::Message result{};  ///< If it has ended without one.
  };

  /// At most `places` jobs go at once, and share so many cores.
  Crew(std::size_t places, int cores, Work work);
  Crew(const Crew&) = delete;
  Crew& operator=(const Crew&) = delete;
  /// Stops the jobs and waits for them.
  ~Crew();

  /// Passes the wishes on to the jobs, and takes on more. A party starts whole, once it has free
  /// places or the crew is idle. Throws RunError if it can never start.
  void direct(const parallel::Wishes& wishes, std::span<const Party> parties);
  /// Returns early, and true, if a job has ended since the last call.
  bool wait(std::chrono::milliseconds longest);
  /// Of every job, the oldest first. One that has ended is then forgotten.
  std::vector<Report> reports();

  [[nodiscard]] bool idle() const { return hands_.empty() && waiting_.empty(); }
  /// They become fewer if the system refuses a thread.
  [[nodiscard]] std::size_t places() const { return places_; }

 private:
  class Hand;

  bool start(const Party& party, std::size_t waiting);

  std::size_t places_;
  int free_cores_;
  Work work_;
  std::atomic<bool> stop_ = false;
  std::atomic<int> checkpoints_ = 0;
  std::deque<Party> waiting_;

  std::mutex mutex_;
  std::condition_variable ended_;
  bool any_ended_ = false;
  std::list<Hand> hands_;
};

inline auto fields(Crew::Report& report) {
  auto& [job, warnings, stage, progress, first_done, ended, failure, result] = report;
  return std::tie(job, warnings, stage, progress, first_done, ended, failure, result.bytes());
}

/// Whether a party can start beside the `busy` jobs of a crew with so many places.
inline bool has_room(std::size_t places, std::size_t busy, const Party& party) {
  return busy == 0 || busy + party.size() <= places;
}

}  // namespace warpstep::run
