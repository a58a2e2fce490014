#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>

namespace warpstep::parallel {

inline constexpr int leader = 0;

/// A rank among those that share its machine.
struct Seat {
  int place = 0;
  int ranks = 1;
  int cores = 1;  ///< That they may use between them.
};

struct Outgoing {
  int rank;
  const void* data;
  std::size_t bytes;
};

struct Incoming {
  int rank;
  void* data;
  std::size_t bytes;
};

/// Between two ranks, what is sent on a channel arrives in order.
enum class Channel : std::uint8_t { data, letter, notice };

enum class Reduction : std::uint8_t { sum, max };

/// Something under way. Asking about it is what moves it on.
class Transfer {
 public:
  virtual ~Transfer() = default;
  virtual bool done() = 0;
};

/// All that Warpstep asks of MPI. Nothing here waits, so that `Communicator` can listen for a rank
/// that has failed while it does.
class Transport {
 public:
  Transport() = default;
  Transport(const Transport&) = delete;
  Transport& operator=(const Transport&) = delete;
  virtual ~Transport() = default;

  [[nodiscard]] virtual int rank() const = 0;
  [[nodiscard]] virtual int size() const = 0;
  [[nodiscard]] virtual Seat seat() const = 0;
  /// Whether `exchange` takes addresses on a card.
  [[nodiscard]] virtual bool takes_device_memory() const = 0;

  /// Both ends give the same size, and may leave out what has none.
  virtual std::unique_ptr<Transfer> exchange(Channel channel, std::span<const Outgoing> sends,
                                             std::span<const Incoming> receives) = 0;
  /// A rank that has sent something that is not yet received.
  virtual std::optional<int> sender(Channel channel) = 0;

  // Every rank makes each of these calls, in the same order.
  /// From the leader.
  virtual std::unique_ptr<Transfer> broadcast(std::span<std::byte> bytes) = 0;
  virtual std::unique_ptr<Transfer> reduce(std::span<std::int64_t> values, Reduction reduction) = 0;
  /// Rank r's `given[s]` becomes rank s's `taken[r]`.
  virtual std::unique_ptr<Transfer> transpose(std::span<const std::int64_t> given,
                                              std::span<std::int64_t> taken) = 0;

  /// For a follower that has told the leader of its failure. A process waits here to be ended.
  virtual void await_end() = 0;
};

}  // namespace warpstep::parallel
