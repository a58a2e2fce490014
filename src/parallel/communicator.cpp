#include "parallel/communicator.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <thread>

namespace warpstep::parallel {
namespace {

using namespace std::chrono_literals;

constexpr auto time_between_listens = 2ms;

/// Most orders fit in one of these, and so need one broadcast.
struct Envelope {
  std::size_t size;
  std::array<std::byte, 248> first;
};

/// Its memory is about to be freed, and a rank that has not failed may be reading that.
void let_finish(Transfer& transfer) {
  const auto end = std::chrono::steady_clock::now() + 500ms;
  while (!transfer.done() && std::chrono::steady_clock::now() < end) std::this_thread::yield();
}

/// For ranks that outnumber their cores. To yield is quickest, unless another program is there to
/// take a whole time slice each time. A nap then gets the core back sooner.
void make_way() {
  thread_local std::chrono::steady_clock::time_point crowded_until{};
  const auto start = std::chrono::steady_clock::now();
  if (start < crowded_until) return std::this_thread::sleep_for(1us);
  std::this_thread::yield();
  if (std::chrono::steady_clock::now() - start > 1500us) crowded_until = start + 100ms;
}

}  // namespace

Communicator::Communicator(std::unique_ptr<Transport> transport)
    : transport_(std::move(transport)), rank_(transport_->rank()), size_(transport_->size()) {}

Transport& Communicator::transport() {
  if (failure_) throw RankFailure(*failure_);
  return *transport_;
}

std::unique_ptr<Transfer> Communicator::begin_exchange(std::span<const Outgoing> sends,
                                                       std::span<const Incoming> receives) {
  for (const Outgoing& each : sends) {
    if (each.rank == rank_ || each.bytes == 0) continue;
    traffic_.messages += 1;
    traffic_.bytes += static_cast<std::int64_t>(each.bytes);
  }
  return transport().exchange(Channel::data, sends, receives);
}

void Communicator::wait(Transfer& transfer) {
  const Clock::time_point start = Clock::now();
  const Seat shared = seat();
  // A nap is short beside the wait so far, and comes early only if another rank wants the core.
  const auto patience = shared.ranks > shared.cores ? 2ms : 20ms;
  Clock::time_point now = start;
  for (; !transfer.done(); now = Clock::now()) {
    try {
      listen();
    } catch (const RankFailure&) {
      let_finish(transfer);
      throw;
    }
    if (now - start > patience) {
      std::this_thread::sleep_for(std::min<Clock::duration>((now - start) / 64, 500us));
    } else if (shared.ranks > shared.cores) {
      make_way();
    } else if (now - start > 200us) {
      std::this_thread::yield();
    }
  }
  traffic_.waiting_seconds += std::chrono::duration<double>(now - start).count();
}

void Communicator::listen() {
  if (listening_ || Clock::now() - listened_ < time_between_listens) return;
  listened_ = Clock::now();
  listening_ = true;
  while (const auto from = leads() ? transport().sender(Channel::notice) : std::nullopt) {
    Message notice = receive(Channel::notice, *from);
    const auto [stop, checkpoints] = notice.take<Wishes>();
    heard_stop_ = heard_stop_ || stop;
    heard_checkpoints_ += checkpoints;
    if (const auto cause = notice.take<std::optional<std::string>>()) {
      throw RankFailure(failure_.emplace(fmt::format("On rank {}: {}", *from, *cause)));
    }
  }
  if (const Wishes wishes = watched_ ? watched_() : told_; wishes != told_) {
    const Wishes news{wishes.stop, wishes.checkpoints - std::exchange(told_, wishes).checkpoints};
    send(Channel::notice, leader, Message::of(news, std::optional<std::string>()));
  }
  listening_ = false;
}

void Communicator::send(Channel channel, int to, const Message& message) {
  const std::size_t size = message.bytes().size();
  const std::array parts = {Outgoing{to, &size, sizeof size},
                            Outgoing{to, message.bytes().data(), size}};
  traffic_.messages += 1;
  traffic_.bytes += static_cast<std::int64_t>(size);
  wait(*transport().exchange(channel, parts, {}));
}

Message Communicator::receive(Channel channel, int from) {
  const auto fill = [&](void* data, std::size_t bytes) {
    wait(*transport().exchange(channel, {}, std::array{Incoming{from, data, bytes}}));
  };
  std::size_t size = 0;
  fill(&size, sizeof size);
  Message message;
  message.bytes().resize(size);
  fill(message.bytes().data(), size);
  return message;
}

std::optional<int> Communicator::sender() {
  listen();
  return transport().sender(Channel::letter);
}

void Communicator::broadcast(Message& message) {
  const auto spread = [this](std::span<std::byte> part) {
    traffic_.collectives += 1;
    wait(*transport().broadcast(part));
  };
  std::vector<std::byte>& bytes = message.bytes();
  Envelope envelope{.size = bytes.size(), .first = {}};
  constexpr std::size_t room = sizeof envelope.first;
  std::copy_n(bytes.begin(), std::min(envelope.size, room), envelope.first.begin());
  spread(std::as_writable_bytes(std::span(&envelope, 1)));
  if (!leads()) message = {};
  bytes.resize(envelope.size);
  std::copy_n(envelope.first.begin(), std::min(envelope.size, room), bytes.begin());
  if (envelope.size > room) spread(std::span(bytes).subspan(room));
}

std::unique_ptr<Transfer> Communicator::begin_reduce(std::span<std::int64_t> values,
                                                     Reduction reduction) {
  traffic_.collectives += 1;
  return transport().reduce(values, reduction);
}

std::vector<std::int64_t> Communicator::transpose(std::span<const std::int64_t> given) {
  std::vector<std::int64_t> taken(size_);
  traffic_.collectives += 1;
  wait(*transport().transpose(given, taken));
  return taken;
}

std::vector<Message> Communicator::gather(Message own) {
  std::vector<Message> all;
  if (!leads()) {
    send(leader, own);
    return all;
  }
  all.push_back(std::move(own));
  for (int from = 1; from < size_; ++from) all.push_back(receive(from));
  return all;
}

void Communicator::fail(const std::string& cause) {
  if (failure_) return;
  listening_ = true;
  send(Channel::notice, leader, Message::of(Wishes{}, std::optional(cause)));
  failure_ = cause;
  transport_->await_end();
}

void Communicator::abandon() {
  if (!failure_) failure_ = "An earlier error has left the ranks out of step.";
}

}  // namespace warpstep::parallel
