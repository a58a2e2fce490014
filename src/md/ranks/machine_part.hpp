#pragma once

#include <cstdint>
#include <utility>
#include <vector>

#include "md/ranks/part.hpp"
#include "md/ranks/territory.hpp"

namespace warpstep::md::ranks {

/// How far a particle is from its home along each axis.
template <class Integer>
WARPSTEP_INLINE Vec3<std::uint32_t> distance_from(const Spot& home, const Vec3<Integer>& at) {
  Spot apart = spot_of(at);
  for (int axis = 0; axis < 3; ++axis) {
    const std::uint32_t ahead = apart[axis] - home[axis];
    apart[axis] = ahead < whole_frame ? ahead : -ahead;
  }
  return apart;
}

/// What a `Part` does alike on any machine.
template <class Machine, class Real>
class MachinePart : public Part {
 public:
  template <class... Arguments>
  explicit MachinePart(parallel::Communicator& ranks, Arguments&&... arguments)
      : ranks_(ranks),
        machine_(std::forward<Arguments>(arguments)...),
        territory_(machine_, ranks) {}

  std::vector<Spot> disband(std::size_t sample_size) final {
    territory_.take_back(store(), standing().moment.step);
    return territory_.sample(sample_size);
  }

  void regroup(const std::vector<Cut>& cuts, const Halo& halo) final {
    load(territory_.regroup(cuts, halo, standing().moment.step).data());
  }

  [[nodiscard]] Holding holding() const final {
    const Indices& slots = territory_.owned();
    return {machine_.download(pick(machine_, territory_.roster().names.data(), slots)),
            machine_.download(slots)};
  }

  [[nodiscard]] std::size_t owned() const final { return territory_.owned().size(); }

  /// The engine's particles, by slot.
  virtual Array<Record<Real>> store() = 0;
  /// Gives the engine the territory's particles.
  virtual void load(const Record<Real>* records) = 0;

 protected:
  [[nodiscard]] std::size_t slots() const { return territory_.roster().names.size(); }

  /// Gives a state the columns that `read` fills.
  void make_room(State& state) const {
    state.coordinates.resize(slots());
    state.images.resize(slots());
    state.velocities.resize(slots());
    state.headings.resize(territory_.roster().headings.size());
  }

  parallel::Communicator& ranks_;
  mutable Machine machine_;
  Territory<Machine, Real> territory_;
};

}  // namespace warpstep::md::ranks
