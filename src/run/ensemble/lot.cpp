#include "run/ensemble/lot.hpp"

#include <algorithm>
#include <numeric>
#include <tuple>
#include <utility>

namespace warpstep::run {
namespace {

// A lot's lists, by what they have an item for. The bindings name every member, so that a new one
// cannot be forgotten.

/// The columns that have equally many values for each system, and those that have for each body.
template <class AnyLot>
auto columns_in(AnyLot& lot) {
  auto& [no_bodies, first, labels, start_times, ids, body_in_row, swarm] = lot.names;
  auto& [states, system_attributes, body_attributes] = swarm;
  auto& [systems, gone, reasons, errors, megnos, extremes] = lot.state.snapshot;
  auto& [gravity, light_speed, bodies, starts, times, statuses] = systems;
  auto& [masses, positions, velocities, radii] = bodies;
  auto& [accounts, transits, epochs] = lot.state.history;
  return std::pair(std::tie(lot.numbers, labels, start_times, states, system_attributes, times,
                            statuses, reasons, errors, megnos, accounts, epochs),
                   std::tie(ids, body_in_row, body_attributes, masses, positions, velocities, radii,
                            gone, extremes, transits));
}

auto lists_in(auto& findings) {
  auto& [events, transits, radial_velocities] = findings;
  return std::tie(events, transits, radial_velocities);
}

/// What a message carries beside the stage.
auto carried_of(Lot& lot) {
  ensemble::Ensemble& systems = lot.state.snapshot.ensemble;
  auto [by_system, by_body] = columns_in(lot);
  return std::tuple_cat(by_system, by_body, lists_in(lot.state.findings),
                        std::tie(lot.names.first, lot.record_starts, lot.own_records,
                                 systems.gravity, systems.light_speed, systems.starts));
}

void for_each_of(auto lists, auto work) {
  std::apply([&](auto&... each) { (work(each), ...); }, lists);
}

void for_each_pair(auto to, auto from, auto work) {
  std::apply(
      [&](auto&... each) { std::apply([&](auto&... other) { (work(each, other), ...); }, from); },
      to);
}

/// Places in a list, from `first` up to `end`.
struct Stretch {
  std::size_t first, end;
};

/// The rows that belong to a stretch of `count` owners.
void append_rows(auto& to, const auto& from, Stretch owners, std::size_t count) {
  if (from.empty()) return;
  const std::size_t width = from.size() == count ? 1 : from.size() / count;
  to.insert(to.end(), from.begin() + owners.first * width, from.begin() + owners.end * width);
}

void append_starts(std::vector<std::size_t>& to, const std::vector<std::size_t>& from,
                   Stretch owners) {
  for (std::size_t owner = owners.first; owner < owners.end; ++owner) {
    to.push_back(to.back() + from[owner + 1] - from[owner]);
  }
}

/// The items of a sorted list that belong to a stretch of owners, who now count from `base`.
/// Returns where they stood.
template <class Item, class Index>
Stretch append_items(std::vector<Item>& to, const std::vector<Item>& from, Index Item::*owner,
                     Stretch owners, std::size_t base) {
  const auto first = std::ranges::lower_bound(from, owners.first, {}, owner);
  auto item = first;
  for (; item != from.end() && (*item).*owner < owners.end; ++item) {
    to.push_back(*item);
    to.back().*owner = static_cast<Index>((*item).*owner - owners.first + base);
  }
  return {static_cast<std::size_t>(first - from.begin()),
          static_cast<std::size_t>(item - from.begin())};
}

}  // namespace

Lot Lot::of(io::Systems names, ensemble::State state) {
  Lot lot;
  lot.numbers.resize(names.size());
  std::iota(lot.numbers.begin(), lot.numbers.end(), std::size_t{0});
  lot.names = std::move(names);
  lot.state = std::move(state);
  return lot;
}

std::span<const double> Lot::records(std::size_t first, std::size_t end) const {
  const std::size_t start = record_starts[first];
  const std::size_t count = record_starts[end] - start;
  return other_records ? other_records(start, count) : std::span(own_records).subspan(start, count);
}

ensemble::State Lot::take_state() {
  if (state.stage) state.stage->records = records(0, state.stage->entries.size());
  return std::exchange(state, {});
}

std::size_t Lot::bytes() const {
  std::size_t sum = record_starts.back() * sizeof(double);
  const auto add = [&](const auto& list) { sum += list.size() * sizeof(list[0]); };
  const auto [by_system, by_body] = columns_in(*this);
  for_each_of(std::tuple_cat(by_system, by_body, lists_in(state.findings)), add);
  if (state.stage) for_each_of(std::tie(state.stage->entries, state.stage->notes), add);
  return sum;
}

void Lot::attach_records(std::vector<std::size_t> starts, ensemble::RecordReader reader) {
  record_starts = std::move(starts);
  other_records = std::move(reader);
  std::ranges::stable_sort(state.stage.value().notes, {}, &ensemble::Note::record);
}

Lot Lot::blank() const {
  Lot lot;
  lot.state.snapshot.ensemble.gravity = state.snapshot.ensemble.gravity;
  lot.state.snapshot.ensemble.light_speed = state.snapshot.ensemble.light_speed;
  if (state.stage) lot.state.stage.emplace();
  return lot;
}

void Lot::append(const Lot& from, std::size_t first, std::size_t end) {
  const std::size_t base = size();
  const Stretch systems{first, end};
  const Stretch bodies{from.names.first[first], from.names.first[end]};
  const auto [by_system, by_body] = columns_in(*this);
  for_each_pair(by_system, columns_in(from).first, [&](auto& to, const auto& column) {
    append_rows(to, column, systems, from.size());
  });
  for_each_pair(by_body, columns_in(from).second, [&](auto& to, const auto& column) {
    append_rows(to, column, bodies, from.names.first.back());
  });
  append_starts(names.first, from.names.first, systems);
  if (from.state.snapshot.ensemble.size() > 0) {
    append_starts(state.snapshot.ensemble.starts, from.names.first, systems);
  }
  for_each_pair(lists_in(state.findings), lists_in(from.state.findings),
                [&]<class Item>(std::vector<Item>& to, const std::vector<Item>& items) {
                  append_items(to, items, &Item::system, systems, base);
                });
  if (!state.stage) return;

  const ensemble::StageState& stage = from.state.stage.value();
  const std::size_t first_entry = state.stage->entries.size();
  const Stretch entries =
      append_items(state.stage->entries, stage.entries, &ensemble::Entry::system, systems, base);
  append_items(state.stage->notes, stage.notes, &ensemble::Note::record, entries, first_entry);
  append_starts(record_starts, from.record_starts, entries);
  const std::span<const double> doubles = from.records(entries.first, entries.end);
  own_records.insert(own_records.end(), doubles.begin(), doubles.end());
}

void Lot::reserve(std::size_t systems, std::size_t bodies) {
  if (size() == 0) return;
  const auto [by_system, by_body] = columns_in(*this);
  const std::size_t present = size();
  for_each_of(by_system, [&](auto& column) { column.reserve(column.size() / present * systems); });
  for_each_of(by_body,
              [&](auto& column) { column.reserve(column.size() / names.first.back() * bodies); });
}

Lot Lot::excerpt(std::size_t first, std::size_t end) const {
  const auto place = [&](std::size_t number) {
    return std::ranges::lower_bound(numbers, number) - numbers.begin();
  };
  Lot lot = blank();
  lot.append(*this, place(first), place(end));
  return lot;
}

Lot Lot::with_findings(ensemble::Findings findings) const {
  std::vector<std::size_t> places;
  for_each_of(lists_in(findings), [&](const auto& items) {
    for (const auto& item : items) {
      if (places.empty() || places.back() != item.system) places.push_back(item.system);
    }
  });
  std::ranges::sort(places);
  places.erase(std::unique(places.begin(), places.end()), places.end());

  Lot lot;
  for (const std::size_t place : places) lot.append(*this, place, place + 1);
  for_each_of(lists_in(findings), [&](auto& items) {
    std::size_t system = 0;
    for (auto& item : items) {
      while (places[system] != item.system) ++system;
      item.system = system;
    }
  });
  lot.state.findings = std::move(findings);
  return lot;
}

Lot join(std::vector<Lot> parts) {
  if (parts.size() == 1) return std::move(parts.front());
  std::vector<std::pair<std::size_t, std::size_t>> order;  // Of numbers, and the parts they are in.
  for (std::size_t part = 0; part < parts.size(); ++part) {
    for (const std::size_t number : parts[part].numbers) order.emplace_back(number, part);
  }
  std::ranges::sort(order);
  Lot lot = parts.front().blank();
  std::vector<std::size_t> taken(parts.size());
  for (const auto& [number, part] : order) {
    lot.append(parts[part], taken[part], taken[part] + 1);
    ++taken[part];
  }
  return lot;
}

parallel::Message pack(Lot lot) {
  auto message = parallel::Message::of(carried_of(lot), lot.state.stage.has_value());
  if (lot.state.stage) message.put(lot.state.stage->entries, lot.state.stage->notes);
  return message;
}

Lot unpack(parallel::Message message) {
  Lot lot;
  auto carried = carried_of(lot);
  message.take(carried);
  if (!message.take<bool>()) return lot;
  ensemble::StageState& stage = lot.state.stage.emplace();
  message.take(stage.entries, stage.notes);
  return lot;
}

}  // namespace warpstep::run
