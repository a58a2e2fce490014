#include "parallel/depot.hpp"

#include <algorithm>
#include <vector>

#include "parallel/equal_share.hpp"

namespace warpstep::parallel {
namespace {

/// It is given its piece at the first order, and returns it at the second.
class Keeper final : public Servant {
 public:
  explicit Keeper(Communicator& ranks) : ranks_(ranks) {}

  void obey(Message& order) override {
    const auto [first, end] = equal_share(order.take<std::size_t>(), ranks_.rank(), ranks_.size());
    if (!std::exchange(holds_, true)) {
      piece_.resize(end - first);
      ranks_.exchange({}, std::vector{Incoming{leader, piece_.data(), piece_.size()}});
    } else {
      ranks_.exchange(std::vector{Outgoing{leader, piece_.data(), piece_.size()}}, {});
    }
  }

 private:
  Communicator& ranks_;
  bool holds_ = false;
  std::vector<std::byte> piece_;
};

template <class Parcel>
std::vector<Parcel> followers_pieces(std::vector<std::byte>& whole, int ranks) {
  std::vector<Parcel> pieces;
  for (int rank = 1; rank < ranks; ++rank) {
    const auto [first, end] = equal_share(whole.size(), rank, ranks);
    pieces.push_back({rank, whole.data() + first, end - first});
  }
  return pieces;
}

}  // namespace

Depot::Depot(Communicator& ranks, Message contents)
    : crew_(ranks, Trade::depot), size_(contents.bytes().size()) {
  crew_.order(Message::of(size_), [&] {
    ranks.exchange(followers_pieces<Outgoing>(contents.bytes(), ranks.size()), {});
  });
  const std::byte* first = contents.bytes().data();
  own_.bytes().assign(first, first + equal_share(size_, leader, ranks.size()).second);
}

Message Depot::take() {
  Communicator& ranks = crew_.ranks();
  own_.bytes().resize(size_);
  crew_.order(Message::of(size_),
              [&] { ranks.exchange({}, followers_pieces<Incoming>(own_.bytes(), ranks.size())); });
  return std::move(own_);
}

std::unique_ptr<Servant> make_keeper(Communicator& ranks) {
  return std::make_unique<Keeper>(ranks);
}

}  // namespace warpstep::parallel
