#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "cluster/physics/hermite.hpp"

namespace warpstep::grape6 {

/// A j-particle, in the caller's units.
struct Particle {
  cluster::Orbit orbit{};
  double time = 0;  ///< At which the orbit holds.
  double mass = 0;
  std::int32_t id = 0;

  [[nodiscard]] Particle at(double when) const {
    return {predicted(orbit, when - time), when, mass, id};
  }
};

/// The caller's j-particles, by address. Those in use that have mass are the sources, and fill
/// slots with no gaps. An update costs what it changes, however many particles there are.
class SourceTable {
 public:
  /// Particles of at most this mass are no sources. Empties the slots until the next update.
  void set_test_particle_mass(double mass);

  /// Takes effect at the next update.
  void write(std::size_t address, const Particle& particle);

  /// Applies the writes, puts the first `addresses` addresses in use and, given a time, predicts
  /// them to it. Returns the slots whose `source` changed, each once.
  std::span<const std::uint32_t> update(std::size_t addresses, std::optional<double> time);

  [[nodiscard]] std::size_t slots() const { return slots_.size(); }
  /// The time of the last prediction.
  [[nodiscard]] double time() const { return predictions_.empty() ? 0 : predictions_.back().time; }
  /// What a slot holds: predicted to `time()`, it is where the caller expects it.
  [[nodiscard]] Particle source(std::size_t slot) const;
  [[nodiscard]] std::int32_t id(std::size_t slot) const {
    return entries_[slots_[slot]].particle.id;
  }

 private:
  static constexpr std::uint32_t none = UINT32_MAX;

  struct Entry {
    Particle particle;
    std::uint64_t update = 0;  ///< The one that applied it.
    std::uint32_t slot = none;
    std::uint32_t write = none;  ///< Its place in the queue.
    bool held = false;           ///< Whether it is in `held_`.
  };
  struct Write {
    std::uint32_t address;
    Particle particle;
  };
  struct Prediction {
    std::size_t addresses;
    std::uint64_t update;
    double time;
  };

  void predict(std::size_t addresses, double time);
  /// Gives an address a slot or takes it away, as it now deserves.
  void place(std::size_t address);
  void list_changes();
  /// The time that an address was last predicted to, or else written for.
  [[nodiscard]] double time_shown(std::size_t address) const;

  std::vector<Entry> entries_;
  std::vector<Write> writes_;
  std::vector<std::uint32_t> slots_;  ///< The address in each.
  std::vector<std::uint32_t> changed_;
  /// Addresses of sources that missed the last prediction, and stand still until the next.
  std::vector<std::uint32_t> held_;
  /// Those that are still the last for some address: each is later and shorter than the one before.
  std::vector<Prediction> predictions_;
  std::vector<bool> listed_;  ///< By slot; all false between updates.
  std::size_t in_use_ = 0;
  std::uint64_t updates_ = 0;
  double test_particle_mass_ = 0;
};

}  // namespace warpstep::grape6
