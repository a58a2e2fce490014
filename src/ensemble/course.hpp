#pragma once

#include <cstddef>
#include <span>

#include "ensemble/model.hpp"
#include "ensemble/record.hpp"

namespace warpstep::ensemble {

/// In which the quickest pair turns by a radian; infinite if no pair has any mass.
double timescale_of(std::span<const Body> bodies, double gravity);

/// Jacobi coordinates suit planets that are listed outwards, and catalogues list them as they were
/// found. So a planet moves ahead of any massive one whose orbit wholly encloses its own.
void order_outwards(std::span<Body> bodies, double gravity);

/// How a stage applies to one system.
struct Course {
  double period;    ///< The innermost; see `Span`.
  double duration;  ///< Negative backwards.
  double step;      ///< Zero if adaptive.
  /// Why it cannot be run, in the user's words; null if it can.
  const char* obstacle;
};

/// `last_period` is that of the last stage that took the system, or zero.
Course course_of(std::span<const Body> bodies, double gravity, double time, const Stage& stage,
                 double last_period);

/// A body of the input, which is number `number` in its system.
Body body_of(const Ensemble& ensemble, std::size_t system, std::size_t number);

/// Throws BadSystem if the stage cannot run it.
void check_system(const Ensemble& ensemble, std::size_t system, const Stage& stage);

}  // namespace warpstep::ensemble
