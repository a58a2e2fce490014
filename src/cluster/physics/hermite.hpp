#pragma once

#include <cmath>

#include "cluster/body.hpp"
#include "cluster/physics.hpp"

/// The fourth-order Hermite scheme (Makino and Aarseth 1992, PASJ 44, 141).
namespace warpstep::cluster {

WARPSTEP_INLINE Orbit predicted(const Orbit& orbit, double elapsed) {
  const auto& [r, v, a, j] = orbit;
  const auto x = physics::predict(r.x, v.x, a.x, j.x, elapsed);
  const auto y = physics::predict(r.y, v.y, a.y, j.y, elapsed);
  const auto z = physics::predict(r.z, v.z, a.z, j.z, elapsed);
  return {{x.position, y.position, z.position},
          {x.velocity, y.velocity, z.velocity},
          a + elapsed * j,
          j};
}

/// The snap and the crackle at the end of a step, times its square and its cube.
struct HigherTerms {
  Vec3d snap, crackle;
};

/// `end` comes with its predicted position and velocity, and the force there.
WARPSTEP_INLINE HigherTerms correct(const Orbit& start, Orbit& end, double step) {
  const Vec3d fall = start.acceleration - end.acceleration;
  const Vec3d snap = -6 * fall - step * (4 * start.jerk + 2 * end.jerk);
  const Vec3d crackle = 12 * fall + 6 * step * (start.jerk + end.jerk);
  end.position = end.position + step * step * (1.0 / 24 * snap + 1.0 / 120 * crackle);
  end.velocity = end.velocity + step * (1.0 / 6 * snap + 1.0 / 24 * crackle);
  return {snap + crackle, crackle};
}

/// Aarseth's criterion, which bounds the square of the next step over the last one.
class StepLimit {
 public:
  /// `jerk` is times the step; `acceleration` and `noise` are squares. What the rounding of the
  /// force can explain is taken out of the higher terms, which else would hold down the steps under
  /// a small `eta`, and at a centre of symmetry shorten them without end.
  WARPSTEP_INLINE StepLimit(double acceleration, Vec3d jerk, const HigherTerms& higher,
                            double noise, double eta) {
    const double snap = dot(higher.snap, higher.snap);
    const double crackle = dot(higher.crackle, higher.crackle);
    above_ = eta * (std::sqrt(acceleration * snap) + dot(jerk, jerk));
    below_ = std::sqrt(dot(jerk, jerk) * scalar::max(crackle - noise, 0.0)) +
             scalar::max(snap - noise, 0.0);
  }

  /// Whether `next` may follow `last`. Nothing may if the force was not finite.
  [[nodiscard]] WARPSTEP_INLINE bool allows(double next, double last) const {
    return next * next * below_ - last * last * above_ <= 0 && std::isfinite(above_);
  }

 private:
  double above_, below_;
};

}  // namespace warpstep::cluster
