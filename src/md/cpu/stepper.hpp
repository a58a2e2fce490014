#pragma once

#include <omp.h>

#include <cstdint>
#include <limits>
#include <span>
#include <string>
#include <vector>

#include "core/first_failure.hpp"
#include "cpu/team.hpp"
#include "md/cpu/kernels.hpp"
#include "md/cpu/spatial_order.hpp"

namespace warpstep::md::cpu {

/// What changes from step to step, apart from the particles. Each thread works out its own copy,
/// which saves the barrier that sharing one would need.
template <class Real>
struct Progress {
  Moment moment;
  Instant<Real> instant;

  Edges list_frame{};
  double planned_skin = 0;
  double skin = 0;  ///< As much of it as the list's frame and memory had room for.
  bool stale = true;
  std::int64_t listed_at = 0;  ///< The step of the last rebuild.
  double farthest = 0;         ///< How far from its anchor any particle is.
  double wander = std::numeric_limits<double>::infinity();  ///< See `wander_between_sorts`.

  Outcome outcome;
};

/// The phases of a step on a process's cores, for a whole system or for one rank's part of it.
/// Members marked "team" are called by every thread of `in_parallel`, and end in a barrier.
template <class Real>
class Stepper {
 public:
  /// So many `processes` like this one share the memory.
  Stepper(const Setting& setting, const std::string& target, int threads, int processes = 1);

  template <class Work>
  void in_parallel(Work work) {
    face_moment(progress);
    do {
      Progress<Real> own = progress;
#pragma omp parallel num_threads(domains().size()) firstprivate(own)
      {
        work(own);
        if (omp_get_thread_num() == 0) progress = own;
      }
    } while (needs_leaner_list());
  }

  /// Once the system has other particles.
  void fit_to_particles();
  /// Once it has another state.
  void start_from(const State& state);

  /// Team. Returns false if memory ran out.
  bool rebuild(Progress<Real>& own, double planned_skin);

  void set_step_rule(Progress<Real>& own) const;
  /// Team.
  void sum_forces(const Instant<Real>& now, std::span<Domain<Real>> which);
  /// Team, once all forces are summed. Returns what the update of its own particles found.
  Moves move(const Instant<Real>& now);
  /// Accepts the step unless it blew up or converged, and says whether it did.
  bool arrive(Progress<Real>& own, const Moves& moves) const;

  /// Team. Of the samples that it owns, in a system of so many particles.
  void read_gauge(const Moment& now, std::size_t population);
  /// Team.
  void run_gauge(const Moment& now);

  // These rebuild a stale list.
  /// Apart, since another rank has them too: the pairs with a ghost.
  Measurement measure(double skin, Totals* with_ghosts = nullptr);
  Sighting sight(double skin, bool with_forces);

  void read(State& state) const;
  [[nodiscard]] std::size_t memory() const;

  [[nodiscard]] double skin_of(const tune::Plan& plan) const {
    return std::get<double>(plan.at("skin")) / length_unit_;
  }
  std::span<Domain<Real>> ghost_domains() { return std::span(domains_).first(ghost_domain_count_); }
  std::span<Domain<Real>> domains() { return std::span(domains_).subspan(ghost_domain_count_); }

 private:
  [[nodiscard]] IndexRange real_particles() const {
    return {system.particles.first, system.particles.size};
  }
  [[nodiscard]] const Columns<Real>& seen_velocities() const {
    return system.particles.motion(progress.moment.step + 1).velocities;
  }

  /// Team. A domain always goes to the same thread, in whose cache it stays.
  template <class Work>
  void for_each(std::span<Domain<Real>> which, Work work) {
    if (which.empty()) return;
    team_.for_each(which.size(), [&](std::size_t number) { work(which[number]); });
  }

  void face_moment(Progress<Real>& own) const;
  void share_particles();
  bool needs_leaner_list();
  void collect_forces(Domain<Real>& domain);
  [[nodiscard]] StepTotals totals_of(const Moves& moves, const StepRule<Real>& rule) const;
  std::vector<Measurement> look(double skin, std::span<Vec3d> forces_by_id);

  Team team_;
  Kernels<Real> kernels_;
  int threads_;
  Box frame_;  ///< Its edges are those of `Progress::moment`.
  double length_unit_;
  double most_skin_;  ///< That memory allows.
  SpatialOrder<Real> order_;
  BoxTree<Real> tree_, ghost_tree_;
  std::vector<Domain<Real>> domains_;  ///< Those with ghosts come first.
  std::size_t ghost_domain_count_ = 0;
  FirstFailure failure_;

 public:
  System<Real> system;
  Progress<Real> progress;
  gauge::Readings readings{};
};

}  // namespace warpstep::md::cpu
