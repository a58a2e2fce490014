#include "md/cpu/cpu_engine.hpp"

#include <omp.h>

#include <algorithm>
#include <cmath>
#include <deque>
#include <exception>
#include <limits>
#include <utility>

#include "cpu/team.hpp"
#include "md/cpu/kernels.hpp"
#include "md/cpu/spatial_order.hpp"

namespace warpstep::md::cpu {
namespace {

/// With fewer particles than this, a thread costs more at the barriers than it saves.
constexpr std::size_t smallest_domain = 192;

/// Clusters loosen as their particles wander. They are sorted afresh once the distances of the
/// farthest particle, added up over the lists since the last sort, pass this many cutoffs. In
/// the melt the list is then 2% longer than fresh, and sorting takes as much.
constexpr double wander_between_sorts = 0.6;

/// A list that has lasted this many steps, as a solid's may, is rebuilt if the threads' shares of
/// it are uneven.
constexpr std::int64_t patience_with_uneven_shares = 256;

/// What changes from step to step, apart from the particles. Each thread works out its own copy,
/// which saves the barrier that sharing one would need.
struct Progress {
  std::int64_t step = 0;
  double friction = 0;

  double skin = 0;  ///< Of the list.
  bool stale = true;
  std::int64_t listed_at = 0;  ///< The step of the last rebuild.
  double farthest = 0;         ///< How far from its anchor any particle is.
  double wander = std::numeric_limits<double>::infinity();  ///< See `wander_between_sorts`.

  Outcome outcome;
};

/// Methods marked "team" are called by every thread of one parallel region, and end in a barrier.
template <class Real>
class CpuEngine final : public Engine {
 public:
  CpuEngine(const State& state, const PairTable& pairs, const Integrator& integrator,
            const std::string& target, int threads)
      : kernels_(kernels_for<Real>(target, pairs.form)),
        integrator_(integrator),
        length_unit_(state.units.length),
        system_(state, pairs, integrator.dt),
        order_(state.frame, real_particles(), std::max<std::size_t>(kernels_.row_size, 2)),
        tree_(state.frame, real_particles(), kernels_.cluster_size),
        domains_(std::clamp<std::size_t>(state.size() / smallest_domain, 1, std::max(threads, 1))) {
    progress_.step = state.step;
    progress_.friction = state.friction;
    share_equally<Real>(domains_, system_.particles.size);
    if (state.step == state.stage_start) {
      in_parallel([this](Progress& progress) { run_gauge(progress); });
    }
  }

  void advance(std::int64_t steps, const tune::Plan& plan) override {
    const double start = omp_get_wtime();
    Outcome& outcome = progress_.outcome;
    outcome.cost = {};
    const double skin = skin_of(plan);
    if (progress_.step - progress_.listed_at >= patience_with_uneven_shares &&
        shares_are_uneven<Real>(domains_)) {
      progress_.stale = true;
    }
    in_parallel([&](Progress& progress) {
      while (progress.outcome.cost.work < steps && !progress.outcome.outgrown &&
             progress.outcome.blown_up == no_particle) {
        if ((progress.stale || progress.skin != skin) && !rebuild(progress, skin)) return;
        take_step(progress);
      }
    });
    outcome.cost.seconds = omp_get_wtime() - start;
    outcomes_.push_back(outcome);
  }

  std::optional<Outcome> collect(bool /*wait*/) override {
    if (outcomes_.empty()) return std::nullopt;
    const Outcome oldest = outcomes_.front();
    outcomes_.pop_front();
    return oldest;
  }

  Measurement measure(const tune::Plan& plan) override {
    std::vector<Measurement> parts(domains_.size());
    const Columns<Real>& velocities = synchronize(plan);
    in_parallel([&](const Progress& progress) {
      for_each_domain([&](const Domain<Real>& domain) {
        Measurement& part = parts[&domain - domains_.data()];
        kernels_.measure_pairs(system_, progress.step, domain, part);
        kernels_.measure_motion(system_.particles, velocities, domain.particles, part);
        part.overlapping = std::min(part.overlapping, domain.unsummable);
      });
    });

    Measurement whole;
    whole.force_exponent = system_.force_exponent;
    for (const Measurement& part : parts) {
      whole.totals.energy.merge(part.totals.energy);
      for (std::size_t term = 0; term < part.totals.virial.size(); ++term) {
        whole.totals.virial[term].merge(part.totals.virial[term]);
        whole.totals.kinetic[term].merge(part.totals.kinetic[term]);
      }
      whole.overlapping = std::min(whole.overlapping, part.overlapping);
    }
    return whole;
  }

  void read(State& state) override {
    state.step = progress_.step;
    state.friction = progress_.friction;
    state.force_exponent = system_.force_exponent;
    system_.particles.read(progress_.step, state);
  }

  void read_synchronized(const tune::Plan& plan, std::vector<Vec3d>& velocities) override {
    const Columns<Real>& synchronized = synchronize(plan);
    const Particles<Real>& particles = system_.particles;
    for (std::size_t index = particles.first; index < particles.size; ++index) {
      velocities[particles.ids[index]] = vec_cast<double>(element(synchronized, index));
    }
  }

  [[nodiscard]] std::size_t memory() const override {
    std::size_t bytes = system_.particles.memory() + order_.memory() + tree_.memory();
    for (const Domain<Real>& domain : domains_) bytes += domain.memory();
    return bytes;
  }

 private:
  [[nodiscard]] Range real_particles() const {
    return {system_.particles.first, system_.particles.size};
  }

  [[nodiscard]] double skin_of(const tune::Plan& plan) const {
    return fitted_skin(std::get<double>(plan.at("skin")) / length_unit_, system_.frame,
                       system_.table.max_cutoff);
  }

  template <class Work>
  void in_parallel(Work work) {
    Progress progress = progress_;
#pragma omp parallel num_threads(domains_.size()) firstprivate(progress)
    {
      work(progress);
      if (omp_get_thread_num() == 0) progress_ = progress;
    }
    if (failure_) std::rethrow_exception(failure_);
  }

  /// Team. A domain always goes to the same thread, in whose cache it stays.
  template <class Work>
  void for_each_domain(Work work) {
    team_.for_each(domains_.size(), [&](std::size_t number) { work(domains_[number]); });
  }

  /// Team. Returns false if memory ran out.
  bool rebuild(Progress& progress, double skin) {
    const double start = omp_get_wtime();
    Particles<Real>& particles = system_.particles;
    const Columns<Fixed<Real>>& coordinates = particles.motion(progress.step).coordinates;
    const double cutoff = system_.table.max_cutoff;

    progress.wander += std::exchange(progress.farthest, 0);
    if (cutoff > 0 && progress.wander > wander_between_sorts * cutoff) {
      particles.reorder(team_, progress.step, order_.sort(team_, coordinates));
      progress.wander = 0;
    }
    // The barriers of the fit come before these are needed.
    if (omp_get_thread_num() == 0) {
      share_by_time<Real>(domains_);
      if (system_.list_ranges.skin != skin) system_.list_ranges = {system_.energy_pairs, skin};
    }
    tree_.fit(team_, coordinates);
    for_each_domain([&](Domain<Real>& domain) {
      particles.drop_anchors(progress.step, domain.particles);
      try {
        kernels_.list_pairs(system_, progress.step, tree_, domain);
      } catch (const std::bad_alloc&) {
#pragma omp critical
        failure_ = std::current_exception();
      }
    });
    if (failure_) return false;

    progress.skin = skin;
    progress.stale = false;
    progress.listed_at = progress.step;
    progress.outcome.cost.upkeeps += 1;
    progress.outcome.cost.upkeep_seconds += omp_get_wtime() - start;
    return true;
  }

  /// Team.
  void sum_forces(std::int64_t step) {
    for_each_domain([&](Domain<Real>& domain) {
      const double start = omp_get_wtime();
      kernels_.sum_forces(system_, step, domain);
      domain.seconds = std::min(domain.seconds, omp_get_wtime() - start);
    });
  }

  void collect_forces(Domain<Real>& domain) {
    kernels_.collect_forces(system_, {domains_.data(), &domain}, domain);
  }

  /// Team.
  void take_step(Progress& progress) {
    const std::int64_t step = progress.step;
    const Kick<Real> kick = integrator_.kick<Real>(step, progress.friction, system_.force_exponent);
    const double quantum = integrator_.sums_kinetic() ? integrator_.thermostat_quantum() : 0;
    sum_forces(step);
    for_each_domain([&](Domain<Real>& domain) {
      collect_forces(domain);
      domain.moves = kernels_.update(system_, step, kick, quantum, domain);
    });

    Moves moves;
    for (const Domain<Real>& domain : domains_) moves.merge(domain.moves);
    progress.outcome.blown_up = moves.blown_up;
    if (moves.blown_up == no_particle) arrive(progress, moves);
  }

  /// Team, when the gauge is due.
  void arrive(Progress& progress, const Moves& moves) {
    if (integrator_.sums_kinetic()) {
      progress.friction =
          integrator_.next_friction(progress.step, progress.friction, moves.twice_kinetic);
    }
    progress.step += 1;
    progress.outcome.outgrown = moves.outgrown;
    progress.farthest = std::sqrt(moves.farthest2);
    progress.stale = progress.farthest > progress.skin / 2;

    tune::Cost& cost = progress.outcome.cost;
    cost.work += 1;
    if (progress.stale) {
      cost.cycles += 1;
      cost.cycle_work += progress.step - progress.listed_at;
    }
    if (progress.step % gauge::interval == 0) run_gauge(progress);
  }

  /// Team.
  void run_gauge(const Progress& progress) {
    const Range particles = real_particles();
    const auto stride = static_cast<std::uint32_t>(gauge::stride(particles.size()));
    team_.once([&] { readings_.fill(gauge::no_reading); });
    team_.for_each(particles.size(), [&](std::size_t number) {
      const std::size_t index = particles.begin + number;
      const std::uint32_t id = system_.particles.ids[index];
      if (id % stride == 0) readings_[id / stride] = system_.gauge_reading(progress.step, index);
    });
    team_.once([&] { system_.set_force_exponent(gauge::force_exponent(readings_)); });
  }

  /// The velocities at the instant of the positions. Leaves the list fresh.
  const Columns<Real>& synchronize(const tune::Plan& plan) {
    const std::int64_t step = progress_.step;
    const bool lagging = step != integrator_.first_step;
    const Kick<Real> kick =
        integrator_.closing_kick<Real>(progress_.friction, system_.force_exponent);
    const double skin = skin_of(plan);
    in_parallel([&](Progress& progress) {
      if ((progress.stale && !rebuild(progress, skin)) || !lagging) return;
      sum_forces(step);
      for_each_domain([&](Domain<Real>& domain) {
        collect_forces(domain);
        kernels_.kick_only(system_, step, kick, domain);
      });
    });
    return system_.particles.motion(lagging ? step + 1 : step).velocities;
  }

  Team team_;
  Kernels<Real> kernels_;
  Integrator integrator_;
  double length_unit_;
  System<Real> system_;
  SpatialOrder<Real> order_;
  BoxTree<Real> tree_;
  std::vector<Domain<Real>> domains_;
  gauge::Readings readings_{};
  Progress progress_;
  std::exception_ptr failure_;  ///< An exception cannot leave a parallel region.
  std::deque<Outcome> outcomes_;
};

}  // namespace

std::unique_ptr<Engine> make_engine(const State& state, const PairTable& pairs,
                                    const Integrator& integrator, const std::string& target,
                                    int threads) {
  if (state.precision == Precision::mixed) {
    return std::make_unique<CpuEngine<float>>(state, pairs, integrator, target, threads);
  }
  return std::make_unique<CpuEngine<double>>(state, pairs, integrator, target, threads);
}

}  // namespace warpstep::md::cpu
