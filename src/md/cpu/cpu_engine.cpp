#include "md/cpu/cpu_engine.hpp"

#include <utility>

#include "md/cpu/stepper.hpp"
#include "md/prompt_engine.hpp"

namespace warpstep::md::cpu {
namespace {

/// A list that has lasted this many steps, as a solid's may, is rebuilt if the threads' shares of
/// it are uneven.
constexpr std::int64_t patience_with_uneven_shares = 256;

/// A whole batch is one parallel region.
template <class Real>
class CpuEngine final : public PromptEngine {
 public:
  CpuEngine(const Setting& setting, const std::string& target, int threads)
      : stepper_(setting, target, threads) {
    if (setting.state.step == setting.state.stage_start) {
      stepper_.in_parallel([this](Progress<Real>& own) { stepper_.run_gauge(own.moment); });
    }
  }

  Outcome run_batch(std::int64_t steps, const tune::Plan& plan) override {
    const double start = omp_get_wtime();
    Progress<Real>& progress = stepper_.progress;
    progress.outcome.cost = {};
    const double skin = stepper_.skin_of(plan);
    if (progress.planned_skin != skin ||
        (progress.moment.step - progress.listed_at >= patience_with_uneven_shares &&
         shares_are_uneven<Real>(stepper_.domains()))) {
      progress.stale = true;
    }
    stepper_.in_parallel([&](Progress<Real>& own) {
      while (own.outcome.cost.work < steps && !own.outcome.stopped()) {
        if (own.stale && !stepper_.rebuild(own, skin)) return;
        stepper_.set_step_rule(own);
        stepper_.sum_forces(own.instant, stepper_.domains());
        const bool arrived = stepper_.arrive(own, stepper_.move(own.instant));
        if (arrived && own.moment.step % gauge::interval == 0) stepper_.run_gauge(own.moment);
      }
    });
    progress.outcome.cost.seconds = omp_get_wtime() - start;
    return progress.outcome;
  }

  Measurement measure(const tune::Plan& plan) override {
    return stepper_.measure(stepper_.skin_of(plan));
  }

  [[nodiscard]] Moment moment() const override { return stepper_.progress.moment; }

  void read(State& state) override { stepper_.read(state); }

  std::function<Sighting()> sight(const tune::Plan& plan, bool with_forces) override {
    return [copy = stepper_.sight(stepper_.skin_of(plan), with_forces)]() mutable {
      return std::move(copy);
    };
  }

  void set_interactions(const Setting& setting) override {
    if (stepper_.system.set_interactions(setting)) stepper_.progress.stale = true;
  }

  void set_state(const Setting& setting) override {
    stepper_.system.set_state(setting);
    stepper_.start_from(setting.state);
  }

  [[nodiscard]] std::size_t memory() const override { return stepper_.memory(); }

 private:
  Stepper<Real> stepper_;
};

}  // namespace

std::unique_ptr<Engine> make_engine(const Setting& setting, const std::string& target,
                                    int threads) {
  if (setting.state.precision == Precision::mixed) {
    return std::make_unique<CpuEngine<float>>(setting, target, threads);
  }
  return std::make_unique<CpuEngine<double>>(setting, target, threads);
}

}  // namespace warpstep::md::cpu
