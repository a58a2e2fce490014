#pragma once

#include <array>
#include <cmath>
#include <cstdint>

#include "md/control.hpp"
#include "md/geometry.hpp"
#include "md/methods/barostat.hpp"
#include "md/methods/fire.hpp"
#include "md/methods/thermostat.hpp"
#include "md/quanta.hpp"
#include "md/step_rule.hpp"

namespace warpstep::md {

/// Where the system as a whole stands.
struct Moment {
  std::int64_t step = 0;
  Edges frame{};
  Control control{};
};

enum class Verdict : std::uint8_t {
  accepted,
  outgrown,   ///< Accepted, but the frame has left its limits.
  converged,  ///< Not made: the forces that it began with meet FIRE's tolerance.
};

/// Leapfrog, in internal units, and what the methods do between two steps:
///
///   v(t + dt/2) = v(t - dt/2) + dt f(t) / m,  x(t + dt) = x(t) + dt v(t + dt/2)
///
/// Velocities stay half a step behind from the step after `synchronized_step` on. What each
/// particle does is in update.hpp.
struct Integrator {
  /// Only pair forces, a fixed frame, and at most one bath that scales all velocities alike. An
  /// engine then needs no more than the members down to `advance_bath`.
  bool plain = true;
  double dt = 0;
  std::int64_t first_step = 0, synchronized_step = 0, steps = 0;
  int dimensions = 3;
  FrameLimits limits{};
  Vec3d frame_centre{};
  Vec3d inverse_reach{};  ///< Of a frame that stays fixed.

  int bath_count = 1;
  std::array<BathRule, max_baths> baths{};
  double friction_cutoff = 0;  ///< Above zero under dissipative particle dynamics.
  BarostatRule barostat{};
  double tail_virial = 0;  ///< Times the volume.
  bool follows_goal = false;
  Edges frame_goal{};
  double shear_rate = 0;
  bool minimizes = false;
  double tolerance = 0;
  double max_move = 0;  ///< Zero is no cap.
  std::int64_t zero_momentum_every = 0;
  Vec3d mobile_mass{};

  RandomStream bath_noise{0, Purpose::bath_noise};
  RandomStream particle_noise{0, Purpose::particle_noise};
  RandomStream pair_noise{0, Purpose::pair_noise};
  RandomStream propulsion_noise{0, Purpose::propulsion_noise};

  [[nodiscard]] WARPSTEP_INLINE bool sums_kinetic() const { return baths[0].sums_kinetic(); }

  /// The quantum of m v^2 in a plain step's sum. The floor keeps any velocity's term summable.
  [[nodiscard]] WARPSTEP_INLINE double thermostat_quantum() const {
    const double highest = std::fmax(baths[0].temperature.from, baths[0].temperature.to);
    return power_of_two(exponent_of(std::fmax(highest, 0x1p-60)) - 36);
  }

  /// The kick of the step that leaves `step`, for forces in units of `quantum`.
  template <class Real>
  [[nodiscard]] WARPSTEP_INLINE Kick<Real> kick(std::int64_t step, const BathState& bath,
                                                double quantum) const {
    const auto [before, after] = BathRule::scaling(bath, dt);
    const double impulse = (1 + after) * dt * quantum;
    if (step == synchronized_step)
      return {static_cast<Real>(after), static_cast<Real>(impulse / 2)};
    return {static_cast<Real>(before + after + before * after), static_cast<Real>(impulse)};
  }

  /// Brings velocities that are half a step behind to the instant of the positions.
  template <class Real>
  [[nodiscard]] WARPSTEP_INLINE Kick<Real> closing_kick(const BathState& bath,
                                                        double quantum) const {
    return {static_cast<Real>(BathRule::scaling(bath, dt).before),
            static_cast<Real>(dt / 2 * quantum)};
  }

  template <class Real>
  [[nodiscard]] WARPSTEP_INLINE Geometry<Real> geometry(const Moment& now) const {
    const Edges midway = follows_goal ? between(now.frame, next_frame(now), 0.5) : now.frame;
    return make_geometry<Real>(now.frame, midway, limits, plain ? dt : 1.0);
  }

  /// Tells a bath its sum, in internal units, from the step that left `step`.
  WARPSTEP_INLINE void advance_bath(int number, std::int64_t step, BathState& state,
                                    double sum) const {
    const BathRule& bath = baths[number];
    const double target = bath.temperature.at(progress(step));
    if (bath.thermostat == Thermostat::nose_hoover) {
      bath.nose_hoover(state, sum, target, dt);
    } else if (bath.thermostat == Thermostat::langevin) {
      state.heat += sum / 2;
    } else {
      BathRule::rescale(state, sum,
                        bath.thermostat == Thermostat::isokinetic
                            ? bath.freedom * target
                            : bath.relaxed(sum, target, dt, bath_noise, step, number));
    }
  }

  [[nodiscard]] WARPSTEP_INLINE bool sums_virial() const { return barostat.pistons > 0; }
  /// If so, the geometry is new at each step, and lists keep to `leash`.
  [[nodiscard]] WARPSTEP_INLINE bool deforms() const { return follows_goal || sums_virial(); }

  /// For the step that leaves `now`. It fills in place, since a card keeps it in shared memory.
  template <class Real>
  WARPSTEP_INLINE void set_step_rule(StepRule<Real>& rule, const Moment& now,
                                     int force_exponent) const {
    set_common(rule, now, force_exponent);
    rule.sums = sums_at(now.step);
    rule.shear_after = static_cast<Real>(shear_rate * dt / 2);
    rule.duration = static_cast<Real>(dt);
    rule.free_kick = kick<Real>(now.step, {}, 1);
    for (int bath = 0; bath < bath_count; ++bath) {
      rule.kicks[bath] = kick<Real>(now.step, now.control.baths[bath], 1);
    }
    if (!minimizes) return;
    const FireState& state = now.control.fire;
    rule.kicks[0] = {static_cast<Real>(-state.mixing), static_cast<Real>(state.dt)};
    rule.steering = static_cast<Real>(state.steering);
    rule.duration = static_cast<Real>(state.retreat != 0 ? -state.retreat : state.dt);
  }

  /// For the velocities at the instant of `now`. A minimisation has none.
  template <class Real>
  WARPSTEP_INLINE void set_look_rule(StepRule<Real>& rule, const Moment& now,
                                     int force_exponent) const {
    set_common(rule, now, force_exponent);
    const bool lags = now.step != synchronized_step && baths[0].thermostat != Thermostat::brownian;
    rule.free_kick = lags ? closing_kick<Real>({}, 1) : Kick<Real>{};
    for (int bath = 0; bath < bath_count; ++bath) {
      rule.kicks[bath] = lags ? closing_kick<Real>(now.control.baths[bath], 1) : Kick<Real>{};
    }
    if (!lags) rule.shear_before = 0;
    if (minimizes) rule.free_kick = rule.kicks[0] = {-1, 0};
  }

  /// Takes `now` through a step that no particle objected to.
  WARPSTEP_INLINE Verdict arrive(Moment& now, const StepTotals& totals) const {
    Control& control = now.control;
    const auto& sums = totals.sums;
    if (minimizes) {
      if (sums[step_sum::unsettled] == 0) return Verdict::converged;
      control.fire = fire::next(control.fire, sums[step_sum::power], sums[step_sum::speed2],
                                sums[step_sum::force2], dt);
    }
    hear(control, now.step, totals, sums_virial() ? move_pistons(now, totals) : 0.0);
    if (follows_goal) now.frame = next_frame(now);
    now.step += 1;
    return deforms() && !limits.admit(now.frame) ? Verdict::outgrown : Verdict::accepted;
  }

  /// The part of `arrive` that concerns the baths and the momentum, for the step that left `step`.
  /// `shared` adds to the sum of the stage's bath.
  WARPSTEP_INLINE void hear(Control& control, std::int64_t step, const StepTotals& totals,
                            double shared) const {
    for (int bath = 0; bath < bath_count; ++bath) {
      if (!baths[bath].sums()) continue;
      advance_bath(bath, step, control.baths[bath],
                   totals.sums[step_sum::bath + bath] + (bath == 0 ? shared : 0.0));
    }
    for (int axis = 0; axis < 3; ++axis) {
      const bool due = zeroes_momentum(step) && mobile_mass[axis] > 0;
      control.drift[axis] = due ? totals.sums[step_sum::momentum + axis] / mobile_mass[axis] : 0.0;
    }
  }

  /// Bit k is set if the step that leaves `step` wants `step_sum` k.
  [[nodiscard]] WARPSTEP_INLINE std::uint32_t sums_at(std::int64_t step) const {
    std::uint32_t sums = 0;
    for (int bath = 0; bath < bath_count; ++bath) {
      if (baths[bath].sums()) sums |= 1U << (step_sum::bath + bath);
    }
    if (sums_virial()) sums |= 0b111U << step_sum::push;
    if (zeroes_momentum(step)) sums |= 0b111U << step_sum::momentum;
    if (minimizes) sums |= 0b1111U << step_sum::power;
    return sums;
  }

 private:
  /// The share of the stage that is past halfway through the step that leaves `step`.
  [[nodiscard]] WARPSTEP_INLINE double progress(std::int64_t step) const {
    return std::fmin((static_cast<double>(step - first_step) + 0.5) / static_cast<double>(steps),
                     1);
  }

  /// An equal share of what is left, which lands on the goal exactly.
  [[nodiscard]] WARPSTEP_INLINE Edges next_frame(const Moment& now) const {
    const std::int64_t left = first_step + steps - now.step;
    return left > 0 ? between(now.frame, frame_goal, 1 / static_cast<double>(left)) : now.frame;
  }

  [[nodiscard]] WARPSTEP_INLINE bool zeroes_momentum(std::int64_t step) const {
    return zero_momentum_every > 0 && (step + 1 - first_step) % zero_momentum_every == 0;
  }

  template <class Real>
  WARPSTEP_INLINE void set_common(StepRule<Real>& rule, const Moment& now,
                                  int force_exponent) const {
    rule.step = now.step;
    rule.sums = 0;
    rule.force_quantum = static_cast<Real>(force_quantum<Real>(force_exponent));
    rule.drift = vec_cast<Real>(now.control.drift);
    rule.rescaling = vec_cast<Real>(now.control.piston.rescaling);
    rule.shear_before = static_cast<Real>(now.step == synchronized_step ? 0 : shear_rate * dt / 2);
    rule.steering = rule.shear_after = rule.duration = 0;
    const double past = progress(now.step);
    for (int bath = 0; bath < bath_count; ++bath) {
      rule.root_temperatures[bath] = std::sqrt(static_cast<Real>(baths[bath].temperature.at(past)));
    }
    rule.pair_friction = {};
    if (friction_cutoff > 0) {
      rule.pair_friction = {
          static_cast<Real>(1 / friction_cutoff),
          static_cast<Real>(std::sqrt(6 * baths[0].temperature.at(past) / dt) * 0x1p-31),
          static_cast<Real>(shear_rate)};
    }
    rule.inverse_reach =
        vec_cast<Real>(deforms() ? limits.inverse_reach(now.frame) : inverse_reach);
  }

  /// Returns the pistons' part in the sum of the stage's bath.
  WARPSTEP_INLINE double move_pistons(Moment& now, const StepTotals& totals) const {
    BathState& bath = now.control.baths[0];
    PistonState& state = now.control.piston;
    const bool shares_friction = baths[0].thermostat == Thermostat::nose_hoover;
    const double box_volume = volume(now.frame) * barostat.volume_share;
    Vec3d push = totals.pair_virial;
    for (int axis = 0; axis < 3; ++axis) {
      push[axis] += totals.sums[step_sum::push + axis] + tail_virial / (dimensions * box_volume);
    }
    const double past = progress(now.step);
    bath.heat +=
        barostat.kick(state, push, box_volume, past, dt,
                      {.temperature = baths[0].temperature.at(past),
                       .scaling = shares_friction ? BathRule::scaling(bath, dt) : Scaling{},
                       .noise = shares_friction ? nullptr : &bath_noise,
                       .step = static_cast<std::uint64_t>(now.step)});
    BarostatRule::move(state, now.frame, dt);
    return shares_friction ? barostat.twice_kinetic(state) : 0.0;
  }
};

}  // namespace warpstep::md
