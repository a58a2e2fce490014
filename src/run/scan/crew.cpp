#include "run/scan/crew.hpp"

#include <fmt/format.h>
#include <omp.h>
#include <sched.h>

#include <algorithm>
#include <future>
#include <system_error>
#include <thread>
#include <utility>

namespace warpstep::run {
namespace {

/// Under OMP_PROC_BIND or OMP_PLACES, OpenMP would pin every job to the same first cores. It pins a
/// thread only once, so the threads that this one will use are made here and set free.
void unpin_threads(int threads) {
  if (omp_get_proc_bind() == omp_proc_bind_false) return;
  cpu_set_t everywhere{};
  for (int place = 0; place < omp_get_num_places(); ++place) {
    std::vector<int> cores(omp_get_place_num_procs(place));
    omp_get_place_proc_ids(place, cores.data());
    for (const int core : cores) CPU_SET(core, &everywhere);
  }
#pragma omp parallel num_threads(threads)
  sched_setaffinity(0, sizeof everywhere, &everywhere);
}

}  // namespace

class Crew::Hand : public Observer {
 public:
  /// The job waits for `go`, and is dropped if that is false.
  Hand(Crew& crew, std::size_t job, int threads, const std::shared_future<bool>& go)
      : crew_(crew),
        threads_(threads),
        earlier_checkpoints_(crew.checkpoints_),
        report_{.job = job},
        thread_([this, job, go] {
          if (go.get()) work(job);
        }) {}

  [[nodiscard]] int threads() const { return threads_; }

  Report report() {
    const std::scoped_lock lock(mutex_);
    Report report = report_;
    report_.warnings.clear();
    return report;
  }

  void warn(std::string_view text) override {
    const std::scoped_lock lock(mutex_);
    report_.warnings.emplace_back(text);
  }

  void progress(const Progress& progress) override {
    const std::scoped_lock lock(mutex_);
    if (!report_.progress) report_.first_done = progress.done;
    report_.stage = progress.stage;
    report_.progress.emplace(progress).stage = {};
  }

  [[nodiscard]] bool stop_requested() const override { return crew_.stop_; }
  [[nodiscard]] int checkpoints_requested() const override {
    return crew_.checkpoints_ - earlier_checkpoints_;
  }

 private:
  void work(std::size_t job) {
    parallel::Message result;
    std::optional<JobFailure> failure;
    try {
      unpin_threads(threads_);
      result = crew_.work_(job, threads_, *this);
    } catch (...) {
      failure = describe_failure(std::current_exception());
    }
    const std::scoped_lock lock(mutex_, crew_.mutex_);
    report_.result = std::move(result);
    report_.failure = std::move(failure);
    report_.ended = crew_.any_ended_ = true;
    crew_.ended_.notify_one();
  }

  Crew& crew_;
  int threads_;
  int earlier_checkpoints_;
  std::mutex mutex_;
  Report report_;
  std::jthread thread_;
};

Crew::Crew(std::size_t places, int cores, Work work)
    : places_(places), free_cores_(cores), work_(std::move(work)) {}

Crew::~Crew() { stop_ = true; }

void Crew::direct(const parallel::Wishes& wishes, std::span<const Party> parties) {
  stop_ = stop_ || wishes.stop;
  checkpoints_ = wishes.checkpoints;
  waiting_.insert(waiting_.end(), parties.begin(), parties.end());
  std::size_t jobs = 0;
  for (const Party& party : waiting_) jobs += party.size();
  for (; !stop_ && !waiting_.empty() && start(waiting_.front(), jobs); waiting_.pop_front()) {
    jobs -= waiting_.front().size();
  }
}

/// `waiting` counts the party's jobs and those behind it, which are to share the free cores.
bool Crew::start(const Party& party, std::size_t waiting) {
  const std::size_t busy = hands_.size();
  if (!has_room(places_, busy, party)) return false;
  const std::size_t sharers = std::max(party.size(), std::min(places_ - busy, waiting));
  const int threads = std::max(1, free_cores_ / static_cast<int>(sharers));

  std::list<Hand> fresh;
  std::promise<bool> go;
  const std::shared_future<bool> signal = go.get_future().share();
  try {
    for (const std::size_t job : party) fresh.emplace_back(*this, job, threads, signal);
  } catch (const std::exception& error) {
    go.set_value(false);
    if (busy == 0) {
      throw RunError(fmt::format(
          "The system refuses {} more threads ({}). Raise the limits of ulimit -u and ulimit -v.",
          party.size(), error.what()));
    }
    // The jobs need some of what has run out.
    places_ = std::max<std::size_t>(1, busy / 2);
    return false;
  }
  go.set_value(true);
  free_cores_ -= threads * static_cast<int>(party.size());
  hands_.splice(hands_.end(), fresh);
  return true;
}

bool Crew::wait(std::chrono::milliseconds longest) {
  std::unique_lock lock(mutex_);
  ended_.wait_for(lock, longest, [&] { return any_ended_; });
  return std::exchange(any_ended_, false);
}

std::vector<Crew::Report> Crew::reports() {
  std::vector<Report> reports;
  reports.reserve(hands_.size());
  hands_.remove_if([&](Hand& hand) {
    const bool ended = reports.emplace_back(hand.report()).ended;
    if (ended) free_cores_ += hand.threads();
    return ended;
  });
  const auto failure = stop_ ? std::optional(JobFailure{JobFailure::Cause::stop}) : std::nullopt;
  for (const Party& party : waiting_) {
    for (const std::size_t job : party) {
      reports.push_back({.job = job, .ended = stop_, .failure = failure});
    }
  }
  if (stop_) waiting_.clear();
  return reports;
}

}  // namespace warpstep::run
