#include "md/cpu/stepper.hpp"

#include <algorithm>
#include <cmath>
#include <new>
#include <utility>

#include "md/cpu/list_memory.hpp"
#include "md/cpu/looks.hpp"

namespace warpstep::md::cpu {
namespace {

/// With fewer particles than this, a thread costs more at the barriers than it saves.
constexpr std::size_t smallest_domain = 192;

/// Clusters loosen as their particles wander. They are sorted afresh once the distances of the
/// farthest particle, added up over the lists since the last sort, pass this. In the melt the list
/// is then 2% longer than fresh, and sorting takes as much. Beside a shorter list a sort is dearer.
double wander_between_sorts(double usual_reach) { return std::max(0.6 * usual_reach, 1.5); }

void merge(Measurement& whole, const Measurement& part) {
  const auto merge_each = [](auto& sums, const auto& others) {
    for (std::size_t sum = 0; sum < sums.size(); ++sum) sums[sum].merge(others[sum]);
  };
  whole.totals.energy.merge(part.totals.energy);
  merge_each(whole.totals.virial, part.totals.virial);
  merge_each(whole.totals.kinetic, part.totals.kinetic);
  merge_each(whole.totals.others, part.totals.others);
  whole.max_force2 = std::max(whole.max_force2, part.max_force2);
  whole.overlapping = std::min(whole.overlapping, part.overlapping);
}

}  // namespace

template <class Real>
Stepper<Real>::Stepper(const Setting& setting, const std::string& target, int threads,
                       int processes)
    : kernels_(kernels_for<Real>(target, setting.pairs, setting.integrator.sums_virial())),
      threads_(std::max(threads, 1)),
      length_unit_(setting.state.units.length),
      most_skin_(
          skin_that_fits(setting.workload, kernels_.row_size, kernels_.cluster_size, processes)),
      system(setting, kernels_.row_size * kernels_.cluster_size) {
  fit_to_particles();
  start_from(setting.state);
}

template <class Real>
void Stepper<Real>::fit_to_particles() {
  const IndexRange own = real_particles(), ghosts = system.particles.ghosts;
  order_ = {own, ghosts, std::max<std::size_t>(kernels_.row_size, 2)};
  tree_ = {own, kernels_.cluster_size};
  const std::size_t count = std::clamp<std::size_t>(own.size() / smallest_domain, 1, threads_);
  ghost_domain_count_ = own.size() > 0 && ghosts.size() > 0 ? count : 0;
  if (ghost_domain_count_ > 0) ghost_tree_ = {ghosts, kernels_.cluster_size};
  domains_.resize(ghost_domain_count_ + count);
  for (Domain<Real>& domain : domains_) {
    domain.near = {};  // Its idle lanes hold indices.
    domain.seconds = std::numeric_limits<double>::infinity();
  }
  share_particles();
  progress.wander = std::numeric_limits<double>::infinity();
  progress.stale = true;
}

template <class Real>
void Stepper<Real>::share_particles() {
  share_equally(domains(), system.particles.size);
  share_equally(ghost_domains(), system.particles.size);
  for (Domain<Real>& domain : domains()) domain.with_ghosts = false;
  for (Domain<Real>& domain : ghost_domains()) domain.with_ghosts = true;
}

template <class Real>
void Stepper<Real>::start_from(const State& state) {
  if (with_edges(frame_, progress.moment.frame) != state.frame) {
    progress.wander = std::numeric_limits<double>::infinity();
  }
  frame_ = state.frame;
  progress.moment = moment_of(state);
  progress.stale = true;
  progress.outcome.outgrown = false;
}

template <class Real>
void Stepper<Real>::face_moment(Progress<Real>& own) const {
  own.instant.step = own.moment.step;
  own.instant.geometry = system.integrator.template geometry<Real>(own.moment);
}

/// If a list did not fit in memory, frees it, and the next one has a thinner skin.
template <class Real>
bool Stepper<Real>::needs_leaner_list() {
  try {
    failure_.rethrow();
    return false;
  } catch (const std::bad_alloc&) {
    if (progress.skin == 0) throw;
  }
  most_skin_ = thinner_skin(progress.skin, system.rules->table.max_cutoff);
  for (Domain<Real>& domain : domains_) domain = Domain<Real>();
  share_particles();
  return true;
}

template <class Real>
bool Stepper<Real>::rebuild(Progress<Real>& own, double planned_skin) {
  const double start = omp_get_wtime();
  const std::int64_t step = own.moment.step;
  Particles<Real>& particles = system.particles;
  const Columns<Fixed<Real>>& coordinates = particles.motion(step).coordinates;
  const Box frame = with_edges(frame_, own.moment.frame);
  own.list_frame = own.moment.frame;
  own.planned_skin = planned_skin;
  own.skin = fitted_skin(std::min(planned_skin, most_skin_), frame, system.rules->table.max_cutoff);

  own.wander += std::exchange(own.farthest, 0);
  if (own.wander > wander_between_sorts(system.usual_reach)) {
    particles.reorder(team_, step, order_.sort(team_, frame, coordinates));
    own.wander = 0;
  }
  // The barriers of the fit come before these are needed.
  if (omp_get_thread_num() == 0) {
    failure_.attempt([&] {
      share_by_time<Real>(domains());
      share_by_time<Real>(ghost_domains());
      system.set_list(own.list_frame, own.skin);
    });
  }
  tree_.fit(team_, frame, coordinates, particles.overhangs);
  if (ghost_domain_count_ > 0) ghost_tree_.fit(team_, frame, coordinates, particles.overhangs);
  for_each(ghost_domains(), [&](Domain<Real>& domain) {
    failure_.attempt([&] { kernels_.list_pairs(system, step, tree_, ghost_tree_, domain); });
  });
  for_each(domains(), [&](Domain<Real>& domain) {
    particles.drop_anchors(step, domain.particles);
    failure_.attempt([&] { kernels_.list_pairs(system, step, tree_, tree_, domain); });
  });
  if (failure_.failed()) return false;

  own.stale = false;
  own.listed_at = step;
  own.outcome.cost.upkeeps += 1;
  own.outcome.cost.upkeep_seconds += omp_get_wtime() - start;
  return true;
}

template <class Real>
void Stepper<Real>::set_step_rule(Progress<Real>& own) const {
  const Integrator& integrator = system.integrator;
  Instant<Real>& now = own.instant;
  if (!integrator.plain)
    return integrator.set_step_rule(now.rule, own.moment, system.force_exponent);
  now.rule.kicks[0] = integrator.kick<Real>(now.step, own.moment.control.baths[0],
                                            force_quantum<Real>(system.force_exponent));
  now.rule.sums = integrator.sums_kinetic() ? 1U << step_sum::bath : 0U;
}

template <class Real>
void Stepper<Real>::sum_forces(const Instant<Real>& now, std::span<Domain<Real>> which) {
  for_each(which, [&](Domain<Real>& domain) {
    const double start = omp_get_wtime();
    kernels_.sum_forces(system, now, domain);
    domain.seconds = std::min(domain.seconds, omp_get_wtime() - start);
  });
}

template <class Real>
void Stepper<Real>::collect_forces(Domain<Real>& domain) {
  kernels_.collect_forces(system, {domains_.data(), &domain}, domain);
}

template <class Real>
Moves Stepper<Real>::move(const Instant<Real>& now) {
  const auto update = system.integrator.plain ? kernels_.kick_and_drift : kernels_.move_particles;
  for_each(domains(), [&](Domain<Real>& domain) {
    collect_forces(domain);
    update(system, now, domain);
  });
  Moves moves;
  for (const Domain<Real>& domain : domains()) moves.merge(domain.moves, now.rule.sums);
  return moves;
}

template <class Real>
StepTotals Stepper<Real>::totals_of(const Moves& moves, const StepRule<Real>& rule) const {
  const Integrator& integrator = system.integrator;
  const double quantum = integrator.plain ? integrator.thermostat_quantum() : kinetic_quantum;
  StepTotals totals{};
  for (int sum = 0; sum < step_sum::count; ++sum) {
    if (rule.wants(sum)) totals.sums[sum] = moves.sums[sum].value() * quantum;
  }
  for (int axis = 0; axis < 3 && integrator.sums_virial(); ++axis) {
    totals.pair_virial[axis] = moves.virial[axis].value() * rule.force_quantum;
  }
  return totals;
}

template <class Real>
bool Stepper<Real>::arrive(Progress<Real>& own, const Moves& moves) const {
  Moment& moment = own.moment;
  Outcome& outcome = own.outcome;
  outcome.blown_up = moves.blown_up;
  if (moves.blown_up != no_particle) return false;
  const Verdict verdict = system.integrator.arrive(moment, totals_of(moves, own.instant.rule));
  outcome.converged = verdict == Verdict::converged;
  if (outcome.converged) return false;
  outcome.outgrown = moves.outgrown || verdict == Verdict::outgrown;

  own.instant.step = moment.step;
  double slack = own.skin / 2;
  if (system.integrator.deforms()) {
    face_moment(own);
    slack = leash(own.list_frame, moment.frame, own.skin, system.rules->table.max_cutoff);
  }
  own.farthest = std::sqrt(moves.farthest2);
  own.stale = own.farthest > slack;

  outcome.cost.work += 1;
  if (own.stale) {
    outcome.cost.cycles += 1;
    outcome.cost.cycle_work += moment.step - own.listed_at;
  }
  return true;
}

template <class Real>
void Stepper<Real>::read_gauge(const Moment& now, std::size_t population) {
  const IndexRange particles = real_particles();
  const auto stride = static_cast<std::uint32_t>(gauge::stride(population));
  team_.once([&] { readings.fill(gauge::no_reading); });
  team_.for_each(particles.size(), [&](std::size_t number) {
    const std::size_t index = particles.begin + number;
    const auto name = static_cast<std::uint32_t>(system.particles.noise_ids()[index]);
    if (name % stride == 0) readings[name / stride] = system.gauge_reading(now, index);
  });
}

template <class Real>
void Stepper<Real>::run_gauge(const Moment& now) {
  read_gauge(now, real_particles().size());
  team_.once([&] { system.set_force_exponent(gauge::force_exponent(readings)); });
}

/// Sees every particle, and leaves the list fresh. Returns what each domain has found so far.
template <class Real>
std::vector<Measurement> Stepper<Real>::look(double skin, std::span<Vec3d> forces_by_id) {
  const Integrator& integrator = system.integrator;
  StepRule<Real>& rule = progress.instant.rule;
  integrator.set_look_rule(rule, progress.moment, system.force_exponent);
  const bool needs_forces =
      rule.free_kick.impulse != 0 || integrator.minimizes || !forces_by_id.empty();
  std::vector<Measurement> parts(domains_.size());
  in_parallel([&](Progress<Real>& own) {
    if (own.stale && !rebuild(own, skin)) return;
    if (needs_forces) sum_forces(own.instant, ghost_domains()), sum_forces(own.instant, domains());
    for_each(domains(), [&](Domain<Real>& domain) {
      if (needs_forces) collect_forces(domain);
      const double max_force2 = see_particles(system, own.instant, domain, forces_by_id);
      if (integrator.minimizes) parts[&domain - domains_.data()].max_force2 = max_force2;
    });
  });
  for (std::size_t number = 0; number < parts.size() && needs_forces; ++number) {
    parts[number].overlapping = domains_[number].unsummable;
  }
  return parts;
}

template <class Real>
Measurement Stepper<Real>::measure(double skin, Totals* with_ghosts) {
  std::vector<Measurement> parts = look(skin, {});
  const Triangular<double> metric = make_metric<double>(progress.moment.frame, fixed_bits<Real>);
  in_parallel([&](const Progress<Real>& own) {
    const Instant<Real>& now = own.instant;
    for_each(ghost_domains(), [&](Domain<Real>& domain) {
      kernels_.measure_pairs(system, now, metric, domain, parts[&domain - domains_.data()]);
    });
    for_each(domains(), [&](Domain<Real>& domain) {
      Measurement& part = parts[&domain - domains_.data()];
      kernels_.measure_pairs(system, now, metric, domain, part);
      kernels_.measure_motion(system.particles, seen_velocities(), domain.particles, part);
      if (!system.integrator.plain) tally_particles(system, now, metric, domain.particles, part);
    });
  });
  Measurement whole{.force_exponent = system.force_exponent};
  for (const Measurement& part : std::span(parts).first(ghost_domain_count_)) merge(whole, part);
  if (with_ghosts != nullptr) *with_ghosts = std::exchange(whole.totals, {});
  for (const Measurement& part : std::span(parts).subspan(ghost_domain_count_)) merge(whole, part);
  return whole;
}

template <class Real>
Sighting Stepper<Real>::sight(double skin, bool with_forces) {
  Sighting seen = Sighting::sized(system.particles.count(), with_forces);
  const std::vector<Measurement> parts = look(skin, seen.forces);
  system.particles.read(progress.moment.step, seen.coordinates, seen.images);
  system.particles.read(seen_velocities(), seen.velocities);
  for (const Measurement& part : parts) {
    if (part.overlapping == no_particle) continue;
    seen.velocities[part.overlapping].x = std::numeric_limits<double>::quiet_NaN();
  }
  return seen;
}

template <class Real>
void Stepper<Real>::read(State& state) const {
  const std::int64_t step = progress.moment.step;
  state.force_exponent = system.force_exponent;
  system.particles.read(step, state.coordinates, state.images);
  system.particles.read(system.particles.motion(step).velocities, state.velocities);
  if (const Vec3<Real>* headings = system.wiring.headings[step & 1]) {
    std::transform(headings, headings + state.size(), state.headings.begin(),
                   vec_cast<double, Real>);
  }
}

template <class Real>
std::size_t Stepper<Real>::memory() const {
  std::size_t bytes = system.memory() + order_.memory() + tree_.memory() + ghost_tree_.memory();
  for (const Domain<Real>& domain : domains_) bytes += domain.memory();
  return bytes;
}

template class Stepper<float>;
template class Stepper<double>;

}  // namespace warpstep::md::cpu
