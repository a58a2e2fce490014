#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "cluster/clock.hpp"
#include "cluster/force_sum.hpp"
#include "cluster/state.hpp"
#include "cluster/step.hpp"
#include "cluster/workload.hpp"
#include "warpstep/tune/cost.hpp"

namespace warpstep::cluster {

/// Block steps on one device, from where the outset's clock stands.
class Engine {
 public:
  virtual ~Engine() = default;

  /// Enqueues block steps up to the tick `limit`, until they make up this much work.
  virtual void advance(std::int64_t work, std::int64_t limit, const tune::Plan& plan) = 0;
  /// As `tune::Engine` asks.
  virtual std::optional<tune::Cost> collect(bool wait) = 0;
  /// After the last batch collected, or a later one.
  [[nodiscard]] virtual const Clock& clock() const = 0;

  // These need all batches collected.
  /// Its bodies, levels and bends.
  virtual void read(State& state) = 0;
  /// Those since the last call, in any order.
  virtual std::vector<Incident> take_incidents() = 0;

  [[nodiscard]] virtual std::size_t memory() const = 0;
};

/// All that an engine starts from. It keeps a copy, except that the CPU's reads the fields in
/// place.
struct Outset {
  const State& state;
  const Scheme& scheme;
  Clock clock;
  Tariff tariff;
  Precision precision;
  /// If not null, each has such an engine, and all are asked for the same batches.
  parallel::Communicator* ranks = nullptr;
};

namespace cpu {
Tariff tariff(const Workload& workload);
std::unique_ptr<Engine> make_engine(const Outset& outset, const CpuDevice& device);
std::unique_ptr<ForceSum> make_force_sum(const CpuDevice& device, Precision precision);
}  // namespace cpu

namespace cuda {
Tariff tariff(const Workload& workload);
std::unique_ptr<Engine> make_engine(const Outset& outset, GpuDevice device);
std::unique_ptr<ForceSum> make_force_sum(GpuDevice device, Precision precision);
}  // namespace cuda

inline std::unique_ptr<Engine> make_engine(const Outset& outset, const Device& device) {
  const auto* processor = std::get_if<CpuDevice>(&device);
  return processor != nullptr ? cpu::make_engine(outset, *processor)
                              : cuda::make_engine(outset, std::get<GpuDevice>(device));
}

}  // namespace warpstep::cluster
