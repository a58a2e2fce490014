#pragma once

#include <algorithm>
#include <atomic>
#include <cstring>
#include <deque>
#include <exception>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <stdexcept>
#include <thread>
#include <tuple>
#include <utility>
#include <vector>

#include "parallel/crew.hpp"

/// Ranks as threads of one test, which need no mpirun and run under the sanitizers.
namespace warpstep::test {

/// What has been sent and not yet received.
struct PostOffice {
  using Route = std::tuple<int, int, int>;  ///< To, channel, from.

  std::mutex mutex;
  std::map<Route, std::deque<std::vector<std::byte>>> parcels;
  std::atomic<bool> closed = false;
};

class ThreadTransport final : public parallel::Transport {
  using Incoming = parallel::Incoming;
  using Outgoing = parallel::Outgoing;
  using Started = std::unique_ptr<parallel::Transfer>;

 public:
  ThreadTransport(PostOffice& office, int rank, int size)
      : office_(office), rank_(rank), size_(size) {}

  [[nodiscard]] int rank() const override { return rank_; }
  [[nodiscard]] int size() const override { return size_; }
  [[nodiscard]] parallel::Seat seat() const override { return {rank_, size_, 1}; }
  [[nodiscard]] bool takes_device_memory() const override { return false; }

  Started exchange(parallel::Channel channel, std::span<const Outgoing> sends,
                   std::span<const Incoming> receives) override {
    return post(static_cast<int>(channel), sends, {receives.begin(), receives.end()}, [] {});
  }

  std::optional<int> sender(parallel::Channel channel) override {
    const std::scoped_lock lock(office_.mutex);
    for (int from = 0; from < size_; ++from) {
      if (!office_.parcels[{rank_, static_cast<int>(channel), from}].empty()) return from;
    }
    return std::nullopt;
  }

  Started broadcast(std::span<std::byte> bytes) override {
    std::vector<Outgoing> sends;
    for (int to = 0; to < size_ && rank_ == parallel::leader; ++to) {
      sends.push_back({to, bytes.data(), bytes.size()});
    }
    return post(collective, sends, {{parallel::leader, bytes.data(), bytes.size()}}, [] {});
  }

  Started reduce(std::span<std::int64_t> values, parallel::Reduction reduction) override {
    const auto all = std::make_shared<std::vector<std::int64_t>>(values.size() * size_);
    std::vector<Outgoing> sends;
    std::vector<Incoming> receives;
    for (int other = 0; other < size_; ++other) {
      sends.push_back({other, values.data(), values.size_bytes()});
      receives.push_back({other, all->data() + other * values.size(), values.size_bytes()});
    }
    return post(collective, sends, receives, [=] {
      std::copy_n(all->begin(), values.size(), values.begin());
      for (std::size_t place = values.size(); place < all->size(); ++place) {
        std::int64_t& value = values[place % values.size()];
        const std::int64_t other = (*all)[place];
        value = reduction == parallel::Reduction::sum
                    ? static_cast<std::int64_t>(static_cast<std::uint64_t>(value) + other)
                    : std::max(value, other);
      }
    });
  }

  Started transpose(std::span<const std::int64_t> given, std::span<std::int64_t> taken) override {
    std::vector<Outgoing> sends;
    std::vector<Incoming> receives;
    for (int other = 0; other < size_; ++other) {
      sends.push_back({other, &given[other], sizeof(std::int64_t)});
      receives.push_back({other, &taken[other], sizeof(std::int64_t)});
    }
    return post(collective, sends, receives, [] {});
  }

  void await_end() override {}

 private:
  static constexpr int collective = -1;

  struct Polled final : parallel::Transfer {
    std::function<bool()> poll;
    bool finished = false;

    bool done() override { return finished = finished || poll(); }
  };

  Started post(int channel, std::span<const Outgoing> sends, const std::vector<Incoming>& receives,
               std::function<void()> then) {
    const std::scoped_lock lock(office_.mutex);
    for (const auto& [to, data, bytes] : sends) {
      const auto* first = static_cast<const std::byte*>(data);
      if (bytes > 0) office_.parcels[{to, channel, rank_}].emplace_back(first, first + bytes);
    }
    const auto left = std::make_shared<int>(0);
    for (const Incoming& each : receives) {
      if (each.bytes > 0) expected_[{rank_, channel, each.rank}].emplace_back(each, left), ++*left;
    }
    auto transfer = std::make_unique<Polled>();
    transfer->poll = [this, left, finish = std::move(then)] {
      const bool closed = office_.closed;
      deliver();
      if (*left == 0) finish();
      if (*left > 0 && closed) throw parallel::RankFailure("The leader has gone.");
      return *left == 0;
    };
    return transfer;
  }

  /// As in MPI, parcels go to the receives in the order in which those were begun.
  void deliver() {
    const std::scoped_lock lock(office_.mutex);
    for (auto& [route, receives] : expected_) {
      auto& parcels = office_.parcels[route];
      for (; !receives.empty() && !parcels.empty(); receives.pop_front(), parcels.pop_front()) {
        const auto& [incoming, left] = receives.front();
        if (parcels.front().size() != incoming.bytes)
          throw std::logic_error("Two ranks disagree on a size.");
        std::memcpy(incoming.data, parcels.front().data(), incoming.bytes);
        --*left;
      }
    }
  }

  /// Each with the count of receives that its transfer still waits for.
  std::map<PostOffice::Route, std::deque<std::pair<Incoming, std::shared_ptr<int>>>> expected_;
  PostOffice& office_;
  int rank_, size_;
};

/// Calls `work` on so many ranks, the leader's on this thread. What a follower throws reaches the
/// leader as a RankFailure.
inline void on_ranks(int count, const std::function<void(parallel::Communicator&)>& work) {
  PostOffice office;
  std::vector<std::jthread> followers;
  for (int rank = 1; rank < count; ++rank) {
    followers.emplace_back([&, rank] {
      parallel::Communicator ranks(std::make_unique<ThreadTransport>(office, rank, count));
      try {
        work(ranks);
      } catch (const std::exception& error) {
        ranks.fail(error.what());
      }
    });
  }
  parallel::Communicator ranks(std::make_unique<ThreadTransport>(office, 0, count));
  try {
    work(ranks);
  } catch (...) {
    office.closed = true;
    throw;
  }
  if (ranks.broken()) office.closed = true;
}

/// The leader does the `work`, and each follower serves it with what `hire` gives that rank.
inline void with_followers(int count,
                           const std::function<std::unique_ptr<parallel::Servant>(
                               parallel::Communicator&, parallel::Trade)>& hire,
                           const std::function<void(parallel::Communicator&)>& work) {
  on_ranks(count, [&](parallel::Communicator& ranks) {
    if (!ranks.leads()) {
      parallel::follow(ranks, [&](parallel::Trade trade) { return hire(ranks, trade); });
      return;
    }
    work(ranks);
    if (!ranks.broken()) parallel::release(ranks, {});
  });
}

}  // namespace warpstep::test
