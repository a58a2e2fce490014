#pragma once

#include <atomic>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "parallel/message.hpp"
#include "parallel/transport.hpp"
#include "warpstep/error.hpp"

namespace warpstep::parallel {

/// What the user has asked of a rank, as by a signal.
struct Wishes {
  bool stop = false;
  int checkpoints = 0;  ///< Counted from the start.

  bool operator==(const Wishes&) const = default;
};

/// What a rank has sent, and how long it has waited, since it started.
struct Traffic {
  std::int64_t messages = 0;
  std::int64_t bytes = 0;
  std::int64_t collectives = 0;
  double waiting_seconds = 0;
};

/// Another rank has failed. The ranks can do nothing more together.
class RankFailure : public RunError {
 public:
  using RunError::RunError;
};

/// The ranks of a run, as one of them sees it. One thread at a time may use it.
///
/// While a rank waits, it passes its wishes on to the leader, and the leader listens for those and
/// for failures: any call that waits may throw RankFailure. A long wait leaves the core to others.
class Communicator {
 public:
  explicit Communicator(std::unique_ptr<Transport> transport);

  [[nodiscard]] int rank() const { return rank_; }
  [[nodiscard]] int size() const { return size_; }
  [[nodiscard]] bool leads() const { return rank_ == leader; }
  [[nodiscard]] Seat seat() const { return transport_->seat(); }
  [[nodiscard]] bool takes_device_memory() const { return transport_->takes_device_memory(); }
  [[nodiscard]] const Traffic& traffic() const { return traffic_; }

  // Between some ranks.
  /// The memory must stay until `wait` has returned. A rank may be among its own partners.
  [[nodiscard]] std::unique_ptr<Transfer> begin_exchange(std::span<const Outgoing> sends,
                                                         std::span<const Incoming> receives);
  void wait(Transfer& transfer);
  void exchange(std::span<const Outgoing> sends, std::span<const Incoming> receives) {
    wait(*begin_exchange(sends, receives));
  }

  /// It may wait for the `receive`, so two ranks must not send to each other at once.
  void send(int to, const Message& message) { send(Channel::letter, to, message); }
  Message receive(int from) { return receive(Channel::letter, from); }
  /// A rank whose message is there to be received. It listens as a wait does.
  std::optional<int> sender();

  // Every rank makes each of these calls, in the same order.
  /// The leader's message replaces the others'.
  void broadcast(Message& message);
  [[nodiscard]] std::unique_ptr<Transfer> begin_reduce(std::span<std::int64_t> values,
                                                       Reduction reduction);
  void reduce(std::span<std::int64_t> values, Reduction reduction) {
    wait(*begin_reduce(values, reduction));
  }
  std::int64_t reduce(std::int64_t value, Reduction reduction) {
    reduce({&value, 1}, reduction);
    return value;
  }
  /// Whether it is so on every rank.
  bool on_all(bool own) { return reduce(own ? 0 : 1, Reduction::max) == 0; }
  /// Takes a number for each rank, and returns each rank's number for this one.
  std::vector<std::int64_t> transpose(std::span<const std::int64_t> given);
  /// All ranks' messages on the leader, and none elsewhere.
  std::vector<Message> gather(Message own);

  /// On a follower: where to look for its wishes. Empty for nowhere.
  void watch(std::function<Wishes()> wishes) { watched_ = std::move(wishes); }
  /// On the leader, from any thread: all that the followers have wished for.
  [[nodiscard]] Wishes heard() const { return {heard_stop_, heard_checkpoints_}; }
  void forget_stop() { heard_stop_ = false; }

  /// On a follower: tells the leader, which then ends the run with this message.
  void fail(const std::string& cause);
  /// On the leader, when it has left the others in the middle of something.
  void abandon();
  /// After either of those, or a RankFailure. Every call then throws.
  [[nodiscard]] bool broken() const { return failure_.has_value(); }

 private:
  using Clock = std::chrono::steady_clock;

  Transport& transport();
  void send(Channel channel, int to, const Message& message);
  Message receive(Channel channel, int from);
  void listen();

  std::unique_ptr<Transport> transport_;
  int rank_, size_;
  Traffic traffic_;

  Clock::time_point listened_{};
  bool listening_ = false;
  std::function<Wishes()> watched_;
  Wishes told_;
  std::atomic<bool> heard_stop_ = false;
  std::atomic<int> heard_checkpoints_ = 0;
  std::optional<std::string> failure_;
};

}  // namespace warpstep::parallel
