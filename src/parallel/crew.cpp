#include "parallel/crew.hpp"

#include <exception>
#include <map>

namespace warpstep::parallel {
namespace {

enum class Summons : std::uint8_t { hire, order, dismiss, release };

/// A crew is known by its address on the leader.
std::uintptr_t name_of(const Crew* crew) { return reinterpret_cast<std::uintptr_t>(crew); }

void summon(Communicator& ranks, Summons summons, const Crew* crew, const Message& rest) {
  Message message = Message::of(summons, name_of(crew));
  message.bytes().insert(message.bytes().end(), rest.bytes().begin(), rest.bytes().end());
  ranks.broadcast(message);
}

}  // namespace

Crew::Crew(Communicator& ranks, Trade trade) : ranks_(ranks) {
  summon(ranks_, Summons::hire, this, Message::of(trade));
}

Crew::~Crew() {
  try {
    summon(ranks_, Summons::dismiss, this, {});
  } catch (const std::exception&) {
    ranks_.abandon();  // The next call throws.
  }
}

void Crew::announce(const Message& message) { summon(ranks_, Summons::order, this, message); }

Message follow(Communicator& ranks, const Hire& hire) {
  std::map<std::uintptr_t, std::unique_ptr<Servant>> servants;
  for (;;) {
    Message message;
    ranks.broadcast(message);
    const auto summons = message.take<Summons>();
    const auto crew = message.take<std::uintptr_t>();
    if (summons == Summons::release) return message;
    if (summons == Summons::hire) servants[crew] = hire(message.take<Trade>());
    if (summons == Summons::order) servants.at(crew)->obey(message);
    if (summons == Summons::dismiss) servants.erase(crew);
  }
}

void release(Communicator& ranks, const Message& farewell) {
  summon(ranks, Summons::release, nullptr, farewell);
}

}  // namespace warpstep::parallel
