#pragma once

#include <cstdint>
#include <string>

#include "md/model.hpp"
#include "run/md/methods.hpp"
#include "run/md/stages.hpp"

namespace warpstep::run {

/// Where a run stands.
struct Instant {
  std::int64_t step = 0;
  double time = 0;
  double strain = 0;  ///< The xy strain that steps, ramps and shear have added up to.
};

/// One repetition of one stage, under way. Only a run knows where it starts, since a minimisation
/// before it may end early.
class Leg {
 public:
  Leg(const MdStage& stage, std::int64_t repetition, const Instant& start)
      : stage_(&stage),
        method_(&stage.method_in(repetition)),
        label_(stage.label_in(repetition)),
        start_(start) {
    if (method_->jump) start_.strain += method_->jump->strain[xy];
  }

  [[nodiscard]] const MdStage& stage() const { return *stage_; }
  [[nodiscard]] const md::Stage& method() const { return *method_; }
  [[nodiscard]] const Sampling& sampling() const { return stage_->sampling; }
  [[nodiscard]] const std::string& label() const { return label_; }
  [[nodiscard]] std::int64_t first_step() const { return start_.step; }
  /// A minimisation may not get so far.
  [[nodiscard]] std::int64_t last_step() const { return start_.step + method_->steps; }

  [[nodiscard]] Instant at(std::int64_t step) const {
    const auto steps = static_cast<double>(step - start_.step);
    const double time = steps * time_step(*method_);
    double strain = method_->shear_rate * time;
    if (method_->box_ramp && steps > 0) {
      strain = method_->box_ramp->strain[xy] * (steps / static_cast<double>(method_->steps));
    }
    return {.step = step, .time = start_.time + time, .strain = start_.strain + strain};
  }

  /// Whether a stage adds to `Instant::strain`.
  static bool shears(const md::Stage& method) {
    return method.shear_rate != 0 || (method.jump && method.jump->strain[xy] != 0) ||
           (method.box_ramp && method.box_ramp->strain[xy] != 0);
  }

 private:
  static constexpr int xy = 3;  ///< Its place in a tensor.

  const MdStage* stage_;
  const md::Stage* method_;
  std::string label_;
  Instant start_;
};

}  // namespace warpstep::run
