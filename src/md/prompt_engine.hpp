#pragma once

#include <deque>
#include <optional>

#include "md/engine.hpp"

namespace warpstep::md {

/// An engine whose batches have ended by the time that `advance` returns.
class PromptEngine : public Engine {
 public:
  void advance(std::int64_t steps, const tune::Plan& plan) final {
    outcomes_.push_back(run_batch(steps, plan));
  }

  std::optional<Outcome> collect(bool /*wait*/) final {
    if (outcomes_.empty()) return std::nullopt;
    const Outcome oldest = outcomes_.front();
    outcomes_.pop_front();
    return oldest;
  }

 private:
  virtual Outcome run_batch(std::int64_t steps, const tune::Plan& plan) = 0;

  std::deque<Outcome> outcomes_;
};

}  // namespace warpstep::md
