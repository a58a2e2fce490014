#include "cluster/ranks.hpp"

#include <array>
#include <cstdint>
#include <deque>
#include <utility>
#include <vector>

#include "core/stopwatch.hpp"
#include "core/take_oldest.hpp"
#include "parallel/equal_share.hpp"
#include "warpstep/error.hpp"

namespace warpstep::cluster {
namespace {

using parallel::Communicator;
using parallel::Message;

enum class Errand : std::uint8_t { start, advance, store, sum };

/// Ends when the slowest rank has. Each has kept its own copy of the bodies, so they compare
/// clocks.
tune::Cost advance_together(Engine& engine, Communicator& ranks, std::int64_t work,
                            std::int64_t limit, const tune::Plan& plan) {
  engine.advance(work, limit, plan);
  const tune::Cost cost = engine.collect(true).value();
  const Clock& clock = engine.clock();
  std::array bounds = {clock.next, -clock.next, clock.particle_steps, -clock.particle_steps};
  ranks.reduce(bounds, parallel::Reduction::max);
  if (bounds[0] != -bounds[1] || bounds[2] != -bounds[3]) {
    throw RunError(
        "The ranks have made different steps from the same bodies. Check that all run the same "
        "build, with the same libraries.");
  }
  return cost;
}

std::span<const Force> sum_own_share(ForceSum& sum, const Communicator& ranks, std::size_t slots,
                                     double time, double softening_squared,
                                     std::span<const Target> targets, Watch watch) {
  const auto [first, end] = parallel::equal_share(targets.size(), ranks.rank(), ranks.size());
  sum.begin(slots, time, softening_squared, targets.subspan(first, end - first), watch);
  return sum.finish();
}

class LeadingEngine final : public Engine {
 public:
  LeadingEngine(const Outset& outset, const Device& device)
      : own_(make_engine(outset, device)), crew_(*outset.ranks, parallel::Trade::cluster) {
    const Scheme& scheme = outset.scheme;
    crew_.order(
        Message::of(Errand::start, outset.state.bodies, outset.state.levels, outset.state.bends,
                    scheme, std::vector(scheme.fields, scheme.fields + scheme.field_count),
                    outset.clock, outset.tariff, outset.precision),
        [] {});
  }

  void advance(std::int64_t work, std::int64_t limit, const tune::Plan& plan) override {
    const Stopwatch stopwatch;
    tune::Cost cost = crew_.order(Message::of(Errand::advance, work, limit, plan), [&] {
      return advance_together(*own_, crew_.ranks(), work, limit, plan);
    });
    cost.seconds = stopwatch.seconds();
    costs_.push_back(cost);
  }

  std::optional<tune::Cost> collect(bool /*wait*/) override { return take_oldest(costs_); }
  [[nodiscard]] const Clock& clock() const override { return own_->clock(); }
  void read(State& state) override { own_->read(state); }
  std::vector<Incident> take_incidents() override { return own_->take_incidents(); }
  [[nodiscard]] std::size_t memory() const override { return own_->memory(); }

 private:
  std::unique_ptr<Engine> own_;
  parallel::Crew crew_;
  std::deque<tune::Cost> costs_;
};

class LeadingSum final : public ForceSum {
 public:
  LeadingSum(const Device& device, Communicator& ranks)
      : own_(make_force_sum(device, Precision::full)), crew_(ranks, parallel::Trade::cluster) {}

  void store(std::span<const Source> sources) override {
    crew_.order(Message::of(Errand::store, std::vector(sources.begin(), sources.end())),
                [&] { own_->store(sources); });
  }

  void begin(std::size_t slots, double time, double softening_squared,
             std::span<const Target> targets, Watch watch) override {
    Communicator& ranks = crew_.ranks();
    forces_.resize(targets.size());
    std::vector<parallel::Incoming> shares;
    for (int rank = 0; rank < ranks.size(); ++rank) {
      const auto [first, end] = parallel::equal_share(targets.size(), rank, ranks.size());
      shares.push_back({rank, forces_.data() + first, (end - first) * sizeof(Force)});
    }
    const Message order = Message::of(Errand::sum, slots, time, softening_squared,
                                      std::vector(targets.begin(), targets.end()), watch);
    crew_.order(order, [&] {
      const auto own = sum_own_share(*own_, ranks, slots, time, softening_squared, targets, watch);
      ranks.exchange(std::array{parallel::Outgoing{parallel::leader, own.data(), own.size_bytes()}},
                     shares);
    });
  }

  std::span<const Force> finish() override { return forces_; }
  [[nodiscard]] std::size_t memory() const override { return own_->memory(); }

 private:
  std::unique_ptr<ForceSum> own_;
  parallel::Crew crew_;
  std::vector<Force> forces_;
};

class ClusterServant final : public parallel::Servant {
 public:
  ClusterServant(Device device, Communicator& ranks) : device_(std::move(device)), ranks_(ranks) {}

  void obey(Message& order) override {
    switch (order.take<Errand>()) {
      case Errand::start:
        return start(order);
      case Errand::advance:
        return advance(order);
      case Errand::store:
        return force_sum().store(order.take<std::vector<Source>>());
      case Errand::sum:
        return sum(order);
    }
  }

 private:
  void start(Message& order) {
    State state;
    Scheme scheme{};
    Outset outset{state, scheme, {}, {}, {}, &ranks_};
    order.take(state.bodies, state.levels, state.bends, scheme, fields_, outset.clock,
               outset.tariff, outset.precision);
    scheme.fields = fields_.data();
    engine_ = make_engine(outset, device_);
  }

  void advance(Message& order) {
    const auto [work, limit, plan] =
        order.take<std::tuple<std::int64_t, std::int64_t, tune::Plan>>();
    advance_together(*engine_, ranks_, work, limit, plan);
  }

  void sum(Message& order) {
    const auto [slots, time, softening_squared, targets, watch] =
        order.take<std::tuple<std::size_t, double, double, std::vector<Target>, Watch>>();
    const auto own =
        sum_own_share(force_sum(), ranks_, slots, time, softening_squared, targets, watch);
    ranks_.exchange(std::array{parallel::Outgoing{parallel::leader, own.data(), own.size_bytes()}},
                    {});
  }

  ForceSum& force_sum() {
    if (!sum_) sum_ = make_force_sum(device_, Precision::full);
    return *sum_;
  }

  Device device_;
  Communicator& ranks_;
  std::vector<Field> fields_;
  std::unique_ptr<Engine> engine_;
  std::unique_ptr<ForceSum> sum_;
};

}  // namespace

std::unique_ptr<Engine> lead_engines(const Outset& outset, const Device& device) {
  return std::make_unique<LeadingEngine>(outset, device);
}

std::unique_ptr<ForceSum> lead_sums(const Device& device, Communicator& ranks) {
  return std::make_unique<LeadingSum>(device, ranks);
}

std::unique_ptr<parallel::Servant> make_servant(const Device& device, Communicator& ranks) {
  return std::make_unique<ClusterServant>(device, ranks);
}

}  // namespace warpstep::cluster
