#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "core/device.hpp"
#include "md/engine.hpp"
#include "md/ranks/cuts.hpp"
#include "parallel/communicator.hpp"

namespace warpstep::md::ranks {

/// Where the steps have got to. It is the same on every rank.
struct Standing {
  Moment moment;
  int force_exponent = 0;
  bool stale = false;  ///< Whether the list may now miss a pair.
  Outcome outcome;     ///< But its cost.
};

/// The particles that a rank owns, for the leader to put in their places.
struct Holding {
  std::vector<std::uint32_t> names, slots;
};

/// One rank's part of an engine: the phases of a step, on its device. `Member` says when each is
/// due, and every rank makes each call together, unless it is const.
class Part {
 public:
  Part() = default;
  Part(const Part&) = delete;
  Part& operator=(const Part&) = delete;
  virtual ~Part() = default;

  /// As `Engine::set_state`, with the particles in a `share` from `deal`. `regroup` must follow.
  virtual void set_state(const Setting& setting, parallel::Message& share) = 0;
  virtual void set_interactions(const Setting& setting) = 0;

  /// Brings the ghosts to where their owners are. The next three need that.
  virtual void refresh_ghosts() = 0;
  /// Takes the particles off the engine, and returns a sample. `regroup` must follow.
  virtual std::vector<Spot> disband(std::size_t sample_size) = 0;
  virtual void gauge() = 0;
  /// False on all ranks if the plan does not fit some rank's device.
  virtual bool make_list(const tune::Plan& plan) = 0;

  virtual void regroup(const std::vector<Cut>& cuts, const Halo& halo) = 0;
  /// How far any owned particle is from where it was then, along each axis.
  [[nodiscard]] virtual Vec3<std::uint32_t> travel() const = 0;

  /// If the ghosts are not `fresh`, they are fetched while the forces that need none are summed.
  virtual void step(bool fresh) = 0;
  [[nodiscard]] virtual Standing standing() const = 0;

  // The first two need fresh ghosts and a list.
  virtual Measurement measure() = 0;
  /// These are by slot, and right for the slots of the `holding`.
  virtual Sighting sight(bool with_forces) = 0;
  virtual void read(State& state) = 0;

  [[nodiscard]] virtual Holding holding() const = 0;
  [[nodiscard]] virtual std::size_t owned() const = 0;
  [[nodiscard]] virtual std::size_t memory() const = 0;
};

/// Sums are joined by adding these.
inline std::span<std::int64_t> digits_of(std::span<Total> sums) {
  return {reinterpret_cast<std::int64_t*>(sums.data()), sums.size_bytes() / sizeof(std::int64_t)};
}

// These make each rank's findings those of all ranks.
/// `overlapping` is a name.
void join(Measurement& measurement, parallel::Communicator& ranks);
void join(gauge::Readings& readings, parallel::Communicator& ranks);

}  // namespace warpstep::md::ranks
