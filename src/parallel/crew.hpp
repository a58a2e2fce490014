#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <type_traits>

#include "parallel/communicator.hpp"
#include "parallel/message.hpp"

/// One rank leads: it alone reads the input, tunes, decides and writes, as a lone process would.
/// The others follow its orders, so no decision can split them.
namespace warpstep::parallel {

/// What followers can be hired for.
enum class Trade : std::uint8_t { roll_call, depot, md, cluster, ensemble, scan };

/// A follower's side of a `Crew`.
class Servant {
 public:
  Servant() = default;
  Servant(const Servant&) = delete;
  Servant& operator=(const Servant&) = delete;
  virtual ~Servant() = default;

  /// Whatever it throws ends the run, with that message.
  virtual void obey(Message& order) = 0;
};

/// A servant on every follower, for as long as it lives. Only the leader makes one.
class Crew {
 public:
  Crew(Communicator& ranks, Trade trade);
  Crew(const Crew&) = delete;
  Crew& operator=(const Crew&) = delete;
  ~Crew();

  [[nodiscard]] Communicator& ranks() const { return ranks_; }

  /// Each servant obeys, while the leader does its `own_part`, whose result is returned. The ranks
  /// may talk meanwhile. If `own_part` throws, they are broken and the run ends: an error that can
  /// be survived is agreed on, returned, and thrown afterwards.
  template <class Work>
  std::invoke_result_t<Work> order(const Message& message, Work own_part) {
    announce(message);
    try {
      return own_part();
    } catch (...) {
      ranks_.abandon();
      throw;
    }
  }

 private:
  void announce(const Message& message);

  Communicator& ranks_;
};

using Hire = std::function<std::unique_ptr<Servant>(Trade)>;

/// A follower serves the leader's crews until `release`, and returns the message given to that.
Message follow(Communicator& ranks, const Hire& hire);
void release(Communicator& ranks, const Message& farewell);

}  // namespace warpstep::parallel
