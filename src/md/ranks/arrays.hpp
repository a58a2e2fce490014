#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <utility>
#include <vector>

#include "core/portable.hpp"
#include "md/rows.hpp"

/// Marks a lambda that a machine calls.
#ifdef __CUDACC__
#define WARPSTEP_EACH __device__
#else
#define WARPSTEP_EACH
#endif

/// The work of moving particles between ranks is written once, as whole-array operations of a
/// *machine*, so that on a card it never leaves the card. A machine has:
///
///   make<T>(size)               an Array, not initialised and never null
///   upload(vector), download(array)
///   for_each(count, work)       calls `work(index)`, in any order
///   scan(array)                 replaces each count by the sum of those before it
///   sort(keys, values, limit)   stably, by keys below the limit
///   largest(count, measure)     the most of `measure(index)` along each axis, or zero
///   boxes(out, in)              `Boxes` of so many bytes, until the next call
///   send(), await_sent()        around work that goes on while the outbox reaches MPI
///   receive()                   once MPI has filled the inbox
namespace warpstep::md::ranks {

/// In a machine's memory. Value-initialised, it stands for a column that the run has no use for.
template <class T>
class Array {
 public:
  using Memory = std::unique_ptr<void, std::function<void(void*)>>;

  Array() = default;
  Array(Memory memory, std::size_t size) : memory_(std::move(memory)), size_(size) {}

  [[nodiscard]] T* data() const { return static_cast<T*>(memory_.get()); }
  [[nodiscard]] std::size_t size() const { return size_; }
  [[nodiscard]] std::size_t bytes() const { return size_ * sizeof(T); }
  [[nodiscard]] bool in_use() const { return memory_ != nullptr; }
  /// As `Lists` has.
  void for_each_array(auto visit) { visit(*this); }

 private:
  Memory memory_;
  std::size_t size_ = 0;
};

/// What a machine fills and empties, and where MPI finds the same.
struct Boxes {
  void *out, *in;
  void *out_for_mpi, *in_for_mpi;
};

using Indices = Array<std::uint32_t>;

/// Owns what `Rows` views.
template <class Item>
struct Lists {
  Array<std::size_t> starts;
  Array<Item> items;

  [[nodiscard]] Rows<Item> view() const { return {starts.data(), items.data()}; }
  [[nodiscard]] std::size_t bytes() const { return starts.bytes() + items.bytes(); }
  void for_each_array(auto visit) { visit(starts), visit(items); }
};

template <class Machine>
Indices count_to(Machine& machine, std::size_t count) {
  Indices indices = machine.template make<std::uint32_t>(count);
  std::uint32_t* to = indices.data();
  machine.for_each(count, [=] WARPSTEP_EACH(std::uint32_t index) { to[index] = index; });
  return indices;
}

/// `from[index]` for each of the indices. Null gives a column that is not in use.
template <class Machine, class T>
Array<T> pick(Machine& machine, const T* from, const Indices& indices) {
  if (from == nullptr) return {};
  Array<T> picked = machine.template make<T>(indices.size());
  T* to = picked.data();
  const std::uint32_t* which = indices.data();
  machine.for_each(indices.size(),
                   [=] WARPSTEP_EACH(std::uint32_t index) { to[index] = from[which[index]]; });
  return picked;
}

/// `from[index]` for a few indices, on the host.
template <class Machine, class T>
std::vector<T> look_up(Machine& machine, const Array<T>& from,
                       const std::vector<std::uint32_t>& indices) {
  return machine.download(pick(machine, from.data(), machine.upload(indices)));
}

/// The chosen rows, with `item_at(place)` for the item at each of their places.
template <class Item, class Machine, class ItemAt>
Lists<Item> pick_rows(Machine& machine, const std::size_t* from, const Indices& rows,
                      ItemAt item_at) {
  const auto count = static_cast<std::uint32_t>(rows.size());
  Lists<Item> picked{machine.template make<std::size_t>(count + 1), {}};
  std::size_t* starts = picked.starts.data();
  const std::uint32_t* which = rows.data();
  machine.for_each(count + 1, [=] WARPSTEP_EACH(std::uint32_t row) {
    starts[row] = row < count ? from[which[row] + 1] - from[which[row]] : 0;
  });
  machine.scan(picked.starts);
  picked.items = machine.template make<Item>(look_up(machine, picked.starts, {count})[0]);
  Item* to = picked.items.data();
  machine.for_each(count, [=] WARPSTEP_EACH(std::uint32_t row) {
    std::size_t place = from[which[row]];
    for (std::size_t item = starts[row]; item < starts[row + 1]; ++item)
      to[item] = item_at(place++);
  });
  return picked;
}

/// One rank's places fit 32 bits, though a whole system's may not.
struct PlaceItself {
  WARPSTEP_INLINE std::uint32_t operator()(std::size_t place) const {
    return static_cast<std::uint32_t>(place);
  }
};

template <class Item>
struct ItemOf {
  const Item* items;

  WARPSTEP_INLINE Item operator()(std::size_t place) const { return items[place]; }
};

template <class Machine, class Item>
Lists<Item> pick(Machine& machine, const Rows<Item>& from, const Indices& rows) {
  if (!from.any()) return {};
  return pick_rows<Item>(machine, from.starts, rows, ItemOf<Item>{from.items});
}

/// The first of `count` ascending values that is not below `value`.
WARPSTEP_INLINE std::uint32_t first_from(const std::uint32_t* values, std::uint32_t count,
                                         std::uint32_t value) {
  std::uint32_t first = 0;
  for (; count > 1; count -= count / 2)
    first += values[first + count / 2 - 1] < value ? count / 2 : 0;
  return first + (count == 1 && values[first] < value ? 1 : 0);
}

/// Sorts the values by their keys, and returns where each key's begin, and then their end.
template <class Machine>
std::vector<std::uint32_t> group_by(Machine& machine, Indices keys, Indices& values,
                                    int key_count) {
  machine.sort(keys, values, key_count);
  const Indices starts = machine.template make<std::uint32_t>(key_count + 1);
  std::uint32_t* to = starts.data();
  const std::uint32_t* sorted = keys.data();
  const auto count = static_cast<std::uint32_t>(keys.size());
  machine.for_each(key_count + 1, [=] WARPSTEP_EACH(std::uint32_t key) {
    to[key] = first_from(sorted, count, key);
  });
  return machine.download(starts);
}

}  // namespace warpstep::md::ranks
