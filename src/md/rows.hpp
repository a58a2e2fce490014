#pragma once

#include <cstddef>
#include <cstdint>
#include <numeric>
#include <vector>

#include "core/portable.hpp"
#include "md/shelf.hpp"

namespace warpstep::md {

/// A view of a list for each particle, by id. Both pointers are null if every list is empty.
template <class Item>
struct Rows {
  const std::size_t* starts = nullptr;  ///< One more than there are particles.
  const Item* items = nullptr;

  struct Row {
    const Item *first, *last;

    [[nodiscard]] WARPSTEP_INLINE const Item* begin() const { return first; }
    [[nodiscard]] WARPSTEP_INLINE const Item* end() const { return last; }
  };

  [[nodiscard]] WARPSTEP_INLINE bool any() const { return items != nullptr; }
  /// Only if there are `any`.
  WARPSTEP_INLINE Row operator[](std::uint32_t id) const {
    return {items + starts[id], items + starts[id + 1]};
  }
};

/// `produce(add)` is called twice, and calls `add(id, item)` for each item. A row keeps that order.
template <class Item, class Produce>
Rows<Item> make_rows(std::size_t particles, Shelf& shelf, Produce produce) {
  std::vector<std::size_t> starts(particles + 1);
  produce([&](std::uint32_t id, const Item&) { ++starts.at(id + std::size_t{1}); });
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  if (starts.back() == 0) return {};

  std::vector<Item> items(starts.back());
  std::vector<std::size_t> next = starts;
  produce([&](std::uint32_t id, const Item& item) { items[next[id]++] = item; });
  return {shelf.keep(starts), shelf.keep(items)};
}

}  // namespace warpstep::md
