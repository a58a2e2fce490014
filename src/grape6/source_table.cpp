#include "grape6/source_table.hpp"

#include <algorithm>
#include <iterator>
#include <utility>

namespace warpstep::grape6 {

void SourceTable::set_test_particle_mass(double mass) {
  test_particle_mass_ = mass;
  for (const std::uint32_t address : slots_) entries_[address].slot = none;
  slots_.clear();
  in_use_ = 0;
}

void SourceTable::write(std::size_t address, const Particle& particle) {
  if (address >= entries_.size()) entries_.resize(address + 1);
  Entry& entry = entries_[address];
  if (entry.write == none) {
    writes_.push_back({static_cast<std::uint32_t>(address), particle});
    entry.write = static_cast<std::uint32_t>(writes_.size() - 1);
  } else {
    writes_[entry.write].particle = particle;
  }
}

std::span<const std::uint32_t> SourceTable::update(std::size_t addresses,
                                                   std::optional<double> time) {
  ++updates_;
  changed_.clear();
  if (time) predict(addresses, *time);
  for (const auto& [address, particle] : writes_) {
    Entry& entry = entries_[address];
    entry.particle = particle;
    entry.update = updates_;
    entry.write = none;
  }

  // Sources join in the order of their addresses, and leave in the opposite one, which moves none.
  const std::size_t before = std::exchange(in_use_, std::min(addresses, entries_.size()));
  for (std::size_t address = before; address > in_use_; --address) place(address - 1);
  for (const Write& write : writes_) {
    if (write.address < std::min(before, in_use_)) place(write.address);
  }
  for (std::size_t address = before; address < in_use_; ++address) place(address);
  writes_.clear();

  list_changes();
  return changed_;
}

Particle SourceTable::source(std::size_t slot) const {
  const Entry& entry = entries_[slots_[slot]];
  if (!entry.held) return entry.particle;
  Particle still = entry.particle.at(time_shown(slots_[slot]));
  still.time = time();
  return still;
}

void SourceTable::predict(std::size_t addresses, double time) {
  while (!predictions_.empty() && predictions_.back().addresses <= addresses) {
    predictions_.pop_back();
  }
  predictions_.push_back({addresses, updates_, time});
  for (const std::uint32_t address : held_) {
    Entry& entry = entries_[address];
    entry.held = false;
    if (entry.slot != none) changed_.push_back(entry.slot);
  }
  held_.clear();
}

void SourceTable::place(std::size_t address) {
  Entry& entry = entries_[address];
  if (address < in_use_ && entry.particle.mass > test_particle_mass_) {
    if (entry.slot == none) {
      entry.slot = static_cast<std::uint32_t>(slots_.size());
      slots_.push_back(static_cast<std::uint32_t>(address));
    }
    changed_.push_back(entry.slot);
    if (!entry.held && time_shown(address) != time()) {
      entry.held = true;
      held_.push_back(static_cast<std::uint32_t>(address));
    }
  } else if (entry.slot != none) {
    const std::uint32_t gap = entry.slot;
    slots_[gap] = slots_.back();
    entries_[slots_[gap]].slot = gap;
    slots_.pop_back();
    entry.slot = none;
    changed_.push_back(gap);
  }
}

void SourceTable::list_changes() {
  listed_.resize(slots_.size());
  std::erase_if(changed_, [this](std::uint32_t slot) {
    if (slot >= slots_.size() || listed_[slot]) return true;
    listed_[slot] = true;
    return false;
  });
  for (const std::uint32_t slot : changed_) listed_[slot] = false;
}

double SourceTable::time_shown(std::size_t address) const {
  const Entry& entry = entries_[address];
  const auto past = std::ranges::partition_point(
      predictions_, [address](const Prediction& each) { return address < each.addresses; });
  const bool predicted = past != predictions_.begin() && std::prev(past)->update >= entry.update;
  return predicted ? std::prev(past)->time : entry.particle.time;
}

}  // namespace warpstep::grape6
