#pragma once

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <string_view>

#include "core/stopwatch.hpp"
#include "warpstep/run.hpp"

namespace warpstep::run {

/// An observer that also asks for a stop, early enough to leave a checkpoint within `seconds`. It
/// lets the run make some progress first, so that a job that is repeated comes to an end.
class TimeLimit final : public Observer {
 public:
  TimeLimit(Observer& observer, double seconds)
      : observer_(observer), stop_at_(seconds - std::min(seconds / 10, longest_margin)) {
    if (!(seconds > 0))
      throw InputError("--max-seconds is not a positive number. Give one, like 3600.");
  }

  void note(std::string_view text) override { observer_.note(text); }
  void warn(std::string_view text) override { observer_.warn(text); }
  void progress(const Progress& progress) override {
    // A run may report once before its first step.
    ++reports_;
    observer_.progress(progress);
  }
  [[nodiscard]] bool stop_requested() const override {
    return observer_.stop_requested() || (reports_ > 1 && clock_.seconds() >= stop_at_);
  }
  [[nodiscard]] int checkpoints_requested() const override {
    return observer_.checkpoints_requested();
  }

 private:
  static constexpr double longest_margin = 60;

  Observer& observer_;
  double stop_at_;
  Stopwatch clock_;
  std::atomic<std::int64_t> reports_ = 0;
};

}  // namespace warpstep::run
