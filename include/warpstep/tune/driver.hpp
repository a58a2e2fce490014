#pragma once

#include <concepts>
#include <cstdint>
#include <functional>
#include <optional>

#include "warpstep/tune/cost.hpp"
#include "warpstep/tune/space.hpp"
#include "warpstep/tune/tuner.hpp"

namespace warpstep::tune {

/// `advance` enqueues up to so much work under a plan, and may return before it ends. `collect`
/// gives the cost of the oldest batch not yet collected, or nothing if it is still running and the
/// caller will not wait.
template <class T>
concept Engine = requires(T& engine, std::int64_t work, const Plan& plan, bool wait) {
  engine.advance(work, plan);
  { engine.collect(wait) } -> std::same_as<std::optional<Cost>>;
};

/// Refers to any engine. Pass the engine itself wherever one of these is wanted.
struct EngineRef {
  template <Engine T>
  requires(!std::same_as<T, EngineRef>)
      EngineRef(T& engine)  // NOLINT(*-explicit-constructor, *-explicit-conversions)
      : advance([&engine](std::int64_t work, const Plan& plan) { engine.advance(work, plan); }),
        collect([&engine](bool wait) { return engine.collect(wait); }) {}

  std::function<void(std::int64_t, const Plan&)> advance;
  std::function<std::optional<Cost>(bool)> collect;
};

/// Hears, after each batch, how much of this call's work is done; batches last a tenth of a second
/// at most, or one unit of work, or in a trial about one cycle. Returns false to stop.
using Progress = std::function<bool(std::int64_t done)>;

/// Does exactly `work` more units under the tuner's plans, with a few batches in flight so that a
/// card never waits for the host, and none in flight at the end. Returns the work done, which is
/// less only if `progress` stopped it. What the engine throws passes through.
std::int64_t drive(const EngineRef& engine, Tuner& tuner, std::int64_t work,
                   const Progress& progress = {});

}  // namespace warpstep::tune
