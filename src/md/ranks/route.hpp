#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <vector>

#include "md/ranks/arrays.hpp"
#include "parallel/communicator.hpp"

/// Sending entries of an array to other ranks. Every rank makes each of these calls.
namespace warpstep::md::ranks {

/// Where each rank's entries begin in an array, and then their end.
using Shares = std::vector<std::uint32_t>;

/// The shares that a rank receives, when each sends these.
Shares answer_to(const Shares& sent, parallel::Communicator& ranks);

/// Between boxes that hold entries of `size` bytes for, and from, all ranks but this one.
std::unique_ptr<parallel::Transfer> post(parallel::Communicator& ranks, std::size_t size,
                                         const Boxes& boxes, const Shares& sent,
                                         const Shares& received);

/// A rank's own run of entries, which does not pass through the boxes.
struct OwnShare {
  std::uint32_t first, size;

  OwnShare(const Shares& shares, int rank) : first(shares[rank]), size(shares[rank + 1] - first) {}

  /// From a place in a box to that among all entries.
  [[nodiscard]] WARPSTEP_INLINE std::uint32_t skip(std::uint32_t place) const {
    return place < first ? place : place + size;
  }
};

/// The entries `picks` go to the ranks that `sent` says.
struct Route {
  Indices picks;
  Shares sent, received;
};

/// What arrives, in the order of the ranks that sent it.
template <class Machine, class T>
Array<T> ship(Machine& machine, parallel::Communicator& ranks, const Route& route, const T* from) {
  const OwnShare kept(route.sent, ranks.rank()), back(route.received, ranks.rank());
  const std::size_t leaving = route.sent.back() - kept.size;
  const std::size_t coming = route.received.back() - back.size;
  Array<T> arrived = machine.template make<T>(route.received.back());
  T* to = arrived.data();
  const Boxes boxes = machine.boxes(leaving * sizeof(T), coming * sizeof(T));
  T *outbox = static_cast<T*>(boxes.out), *inbox = static_cast<T*>(boxes.in);
  const std::uint32_t* picks = route.picks.data();

  machine.for_each(leaving, [=] WARPSTEP_EACH(std::uint32_t place) {
    outbox[place] = from[picks[kept.skip(place)]];
  });
  machine.send();
  machine.for_each(kept.size, [=] WARPSTEP_EACH(std::uint32_t place) {
    to[back.first + place] = from[picks[kept.first + place]];
  });
  machine.await_sent();
  ranks.wait(*post(ranks, sizeof(T), boxes, route.sent, route.received));
  machine.receive();
  machine.for_each(coming,
                   [=] WARPSTEP_EACH(std::uint32_t place) { to[back.skip(place)] = inbox[place]; });
  return arrived;
}

/// Replaces a column by what arrives along the route, in this `order`.
template <class Machine, class T>
void carry(Machine& machine, parallel::Communicator& ranks, const Route& route,
           const Indices& order, Array<T>& column) {
  if (!column.in_use()) return;
  column = ship(machine, ranks, route, column.data());
  column = pick(machine, column.data(), order);
}

template <class Machine, class Item>
void carry(Machine& machine, parallel::Communicator& ranks, const Route& route,
           const Indices& order, Lists<Item>& lists) {
  if (!lists.items.in_use()) return;
  const std::size_t rows = lists.starts.size() - 1;
  Array<std::size_t> lengths = machine.template make<std::size_t>(rows);
  const std::size_t* starts = lists.starts.data();
  std::size_t* length = lengths.data();
  machine.for_each(
      rows, [=] WARPSTEP_EACH(std::uint32_t row) { length[row] = starts[row + 1] - starts[row]; });
  lengths = ship(machine, ranks, route, length);

  const std::size_t count = lengths.size();
  Lists<Item> arrived{machine.template make<std::size_t>(count + 1), {}};
  std::size_t* new_starts = arrived.starts.data();
  const std::size_t* new_lengths = lengths.data();
  machine.for_each(count + 1, [=] WARPSTEP_EACH(std::uint32_t row) {
    new_starts[row] = row < count ? new_lengths[row] : 0;
  });
  machine.scan(arrived.starts);

  Lists<std::uint32_t> places =
      pick_rows<std::uint32_t>(machine, starts, route.picks, PlaceItself{});
  const std::vector<std::size_t> sent = look_up(machine, places.starts, route.sent);
  const std::vector<std::size_t> received = look_up(machine, arrived.starts, route.received);
  const Route of_items{
      std::move(places.items), {sent.begin(), sent.end()}, {received.begin(), received.end()}};
  arrived.items = ship(machine, ranks, of_items, lists.items.data());
  lists = pick(machine, arrived.view(), order);
}

}  // namespace warpstep::md::ranks
