#pragma once

#include <deque>
#include <optional>

#include "core/take_oldest.hpp"
#include "md/engine.hpp"

namespace warpstep::md {

/// An engine whose batches have ended by the time that `advance` returns.
class PromptEngine : public Engine {
 public:
  void advance(std::int64_t steps, const tune::Plan& plan) final {
    outcomes_.push_back(run_batch(steps, plan));
  }

  std::optional<Outcome> collect(bool /*wait*/) final { return take_oldest(outcomes_); }

 private:
  virtual Outcome run_batch(std::int64_t steps, const tune::Plan& plan) = 0;

  std::deque<Outcome> outcomes_;
};

}  // namespace warpstep::md
