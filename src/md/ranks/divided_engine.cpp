#include "md/ranks/divided_engine.hpp"

#include <utility>

#include "core/host_limits.hpp"
#include "md/prompt_engine.hpp"
#include "md/ranks/deal.hpp"
#include "md/ranks/member.hpp"
#include "warpstep/error.hpp"

namespace warpstep::md::ranks {
namespace {

using parallel::Message;

/// The calls of `Member`.
enum class Call : std::uint8_t {
  start,
  set_state,
  set_interactions,
  advance,
  measure,
  sight,
  read,
  memory
};

class Follower final : public parallel::Servant {
 public:
  Follower(const Device& device, parallel::Communicator& ranks)
      : ranks_(ranks), member_(ranks, device) {}

  void obey(Message& order) override {
    const auto call = order.take<Call>();
    make(call, order);
    if (call == Call::set_state || call == Call::sight || call == Call::read) release_free_memory();
  }

 private:
  void make(Call call, Message& order) {
    switch (call) {
      case Call::start:
        member_.start(order.take<Charter>());
        return;
      case Call::set_state: {
        auto [charter, cuts] = order.take<std::pair<Charter, std::vector<Cut>>>();
        return member_.set_state(std::move(charter), std::move(cuts),
                                 ranks_.receive(parallel::leader));
      }
      case Call::set_interactions:
        return member_.set_interactions(order.take<Charter>());
      case Call::advance: {
        const auto steps = order.take<std::int64_t>();
        member_.advance(steps, order.take<tune::Plan>());
        return;
      }
      case Call::measure:
        member_.measure(order.take<tune::Plan>());
        return;
      case Call::sight: {
        const auto plan = order.take<tune::Plan>();
        Sighting none;
        return member_.sight(plan, order.take<bool>(), none);
      }
      case Call::read: {
        State none;
        return member_.read(none);
      }
      case Call::memory:
        member_.memory();
    }
  }

  parallel::Communicator& ranks_;
  Member member_;
};

/// The ranks meet at every step, so the leader's time for a batch is the slowest rank's.
class DividedEngine final : public PromptEngine {
 public:
  DividedEngine(const Setting& setting, const Device& device, parallel::Communicator& ranks)
      : ranks_(ranks), crew_(ranks, parallel::Trade::md), member_(ranks, device) {
    const Charter charter(setting, ranks.size());
    const auto refusal =
        crew_.order(Message::of(Call::start, charter), [&] { return member_.start(charter); });
    if (refusal) throw InputError(*refusal);
    set_state(setting);
  }

  Outcome run_batch(std::int64_t steps, const tune::Plan& plan) override {
    return crew_.order(Message::of(Call::advance, steps, plan),
                       [&] { return member_.advance(steps, plan); });
  }

  Measurement measure(const tune::Plan& plan) override {
    return crew_.order(Message::of(Call::measure, plan), [&] { return member_.measure(plan); });
  }

  [[nodiscard]] Moment moment() const override { return member_.standing().moment; }

  void read(State& state) override {
    crew_.order(Message::of(Call::read), [&] { member_.read(state); });
  }

  std::function<Sighting()> sight(const tune::Plan& plan, bool with_forces) override {
    Sighting seen = Sighting::sized(population_, with_forces);
    crew_.order(Message::of(Call::sight, plan, with_forces),
                [&] { member_.sight(plan, with_forces, seen); });
    return [copy = std::move(seen)]() mutable { return std::move(copy); };
  }

  void set_interactions(const Setting& setting) override {
    Charter charter(setting, ranks_.size());
    crew_.order(Message::of(Call::set_interactions, charter),
                [&] { member_.set_interactions(std::move(charter)); });
  }

  void set_state(const Setting& setting) override {
    population_ = setting.state.size();
    Charter charter(setting, ranks_.size());
    const std::vector<Cut> cuts = first_cuts(setting.state, ranks_.size());
    crew_.order(Message::of(Call::set_state, charter, cuts), [&] {
      Message own;
      deal(setting, ranks_.size(), [&](int rank, Message share) {
        if (rank != parallel::leader) return ranks_.send(rank, share);
        own = std::move(share);
      });
      member_.set_state(std::move(charter), cuts, std::move(own));
    });
  }

  [[nodiscard]] std::size_t memory() const override {
    return crew_.order(Message::of(Call::memory), [&] { return member_.memory(); });
  }

 private:
  parallel::Communicator& ranks_;
  mutable parallel::Crew crew_;
  mutable Member member_;
  std::size_t population_ = 0;
};

}  // namespace

std::unique_ptr<Engine> make_engine(const Setting& setting, const Device& device,
                                    parallel::Communicator& ranks) {
  return std::make_unique<DividedEngine>(setting, device, ranks);
}

std::unique_ptr<parallel::Servant> make_servant(const Device& device,
                                                parallel::Communicator& ranks) {
  return std::make_unique<Follower>(device, ranks);
}

}  // namespace warpstep::md::ranks
