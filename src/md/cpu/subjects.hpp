#pragma once

#include <cstddef>
#include <cstdint>

#include "md/cpu/system.hpp"
#include "md/update.hpp"

namespace warpstep::md::cpu {

/// The particles as update.hpp and look.hpp ask for them. It is their `locate` too.
template <class Real>
class Subjects {
 public:
  /// The velocities are those in the buffer of `velocity_step`.
  WARPSTEP_INLINE Subjects(const Particles<Real>& particles, std::int64_t step,
                           std::int64_t velocity_step)
      : particles_(particles),
        coordinates_(particles.motion(step).coordinates),
        velocities_(particles.motion(velocity_step).velocities) {}

  [[nodiscard]] WARPSTEP_INLINE Subject<Real> at(std::size_t index,
                                                 const Vec3<Real>& pair_force) const {
    return {.id = particles_.id(index),
            .type = static_cast<int>(particles_.types[index]),
            .at = element(coordinates_, index),
            .velocity = element(velocities_, index),
            .mass = particles_.masses[index],
            .diameter = particles_.diameters.empty() ? 0 : particles_.diameters[index],
            .pair_force = pair_force};
  }

  WARPSTEP_INLINE Vec3<Fixed<Real>> operator()(std::uint32_t id) const {
    return element(coordinates_, particles_.index_of_id[id]);
  }

 private:
  const Particles<Real>& particles_;
  const Columns<Fixed<Real>>& coordinates_;
  const Columns<Real>& velocities_;
};

template <class Real>
WARPSTEP_INLINE Scene<Real> scene_of(const System<Real>& system, const Instant<Real>& now) {
  return {system.integrator, now.rule, now.geometry.metric, system.wiring,
          system.rules->for_forces.terms};
}

}  // namespace warpstep::md::cpu
