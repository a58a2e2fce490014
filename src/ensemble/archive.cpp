#include "ensemble/archive.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <new>
#include <tuple>
#include <utility>

#include "ensemble/course.hpp"
#include "ensemble/settle.hpp"

namespace warpstep::ensemble {
namespace {

using physics::operator-;

/// Below this, threads cost more to wake than they save.
constexpr std::size_t few_records = 2048;

Range<double> to_range(const Extremes& extremes) {
  if (extremes == Extremes{}) return {infinity, -infinity, infinity, 0};
  return {1 / extremes.max_a, 1 / extremes.min_a, extremes.min_e * extremes.min_e,
          extremes.max_e * extremes.max_e};
}

Extremes to_extremes(const Range<double>& range) {
  if (range.min_e_squared == infinity) return {};
  const auto axis = [](double inverse) { return inverse > 0 ? 1 / inverse : infinity; };
  return {axis(range.max_inverse_a), axis(range.min_inverse_a), std::sqrt(range.min_e_squared),
          std::sqrt(range.max_e_squared)};
}

/// Takes in a planet's orbit as last seen.
void widen(Range<double>& range, Record record, int row, double gravity) {
  const double mass = gravity * (record[0].mass + record[row].mass);
  const physics::Shape shape = physics::shape_of(record[row].seen - record[0].seen, mass);
  physics::widen_range(range, shape.inverse_a, shape.e_squared, true);
}

double energy_scale_of(double energy, const Job& job) {
  return energy != 0 ? std::abs(energy) : job.gravity;
}

/// A stage with a stop rule may be endless on purpose. Its steps are then only too short if they
/// are so for the system as a whole.
double patience_for(Record record, const Job& job) {
  const double duration = record.terms().duration;
  if (!(job.collision.on || job.close_encounter.on || job.ejection.on || job.crossing.on))
    return duration;
  double mass = 0;
  double size = 0;
  for (int row = 0; row < record.size(); ++row) {
    mass += job.gravity * record[row].mass;
    size = std::max(size, std::sqrt(dot(record[row].seen.position, record[row].seen.position)));
  }
  return std::fmin(duration, 1024 * size * std::sqrt(size / mass));
}

/// The first pair with any mass that is at one point.
std::optional<physics::Culprits> overlap_in(Record record) {
  for (int i = 1; i < record.size(); ++i) {
    for (int j = 0; j < i; ++j) {
      const bool together = record[i].seen.position == record[j].seen.position;
      if (together && record[i].mass + record[j].mass > 0) return physics::Culprits{i, j};
    }
  }
  return std::nullopt;
}

/// The first body that is at the barycentre of those before it, where `wh` has no orbit for it.
std::optional<physics::Culprits> jacobi_singularity_in(Record record) {
  Vec3d centre = record[0].seen.position;
  double mass = record[0].mass;
  for (int i = 1; i < record.size(); ++i) {
    const Vec3d jacobi = record[i].seen.position - centre;
    const Vec3d from_star = record[i].seen.position - record[0].seen.position;
    if (dot(jacobi, jacobi) < 1e-12 * dot(from_star, from_star)) return physics::Culprits{i, i};
    mass += record[i].mass;
    centre = centre + record[i].mass / mass * jacobi;
  }
  return std::nullopt;
}

std::optional<physics::Culprits> singularity_in(Record record, Method method) {
  const std::optional<physics::Culprits> pair = overlap_in(record);
  return pair || method != Method::wh ? pair : jacobi_singularity_in(record);
}

Status status_of(const Ledger& ledger) {
  if (ledger.need != Need::nothing) return Status::active;
  return ledger.reason == Reason::none ? Status::inactive : Status::disabled;
}

std::int64_t& count_of(Status status, Counts& counts) {
  if (status == Status::active) return counts.active;
  return status == Status::inactive ? counts.inactive : counts.disabled;
}

}  // namespace

Counts count_statuses(const Ensemble& ensemble) {
  Counts counts{.systems = static_cast<std::int64_t>(ensemble.size())};
  for (const Status status : ensemble.statuses) ++count_of(status, counts);
  return counts;
}

bool takes(const Stage& stage, Status status, Reason reason) {
  if (status != Status::disabled) return stage.run_inactive;
  return reason != Reason::none && std::ranges::count(stage.take_up, reason) > 0;
}

Brief::Brief(const Ensemble& ensemble, const Stage& stage)
    : job(make_job(ensemble, stage)), epochs(stage.rv_times) {
  if (!epochs.empty()) epochs.insert(epochs.end(), {-infinity, infinity});
  std::ranges::sort(epochs);
}

Archive::Archive(Snapshot& snapshot, History& history, const Brief& brief, const Stage& stage,
                 int threads)
    : snapshot_(snapshot),
      history_(history),
      threads_(threads),
      job_(brief.job),
      epochs_(brief.epochs) {
  const Ensemble& ensemble = snapshot.ensemble;
  history.accounts.resize(ensemble.size());
  if (stage.megno) snapshot.megnos.resize(ensemble.size());
  if (stage.extremes) snapshot.extremes.resize(ensemble.bodies.size());
  if (stage.transits) history.transits.resize(ensemble.bodies.size());
  if (!epochs_.empty()) history.epochs.resize(ensemble.size());

  choose_systems(stage);
  resize_data(offsets_.back());
#pragma omp parallel for num_threads(threads_) if (size() > few_records)
  for (std::size_t index = 0; index < size(); ++index) write_record(index, stage);
  for (std::size_t index = 0; index < size(); ++index) clear_singularities(index);
  survey();
}

Archive::Archive(Snapshot& snapshot, History& history, const Brief& brief, const StageState& state,
                 int threads)
    : snapshot_(snapshot),
      history_(history),
      threads_(threads),
      job_(brief.job),
      epochs_(brief.epochs),
      entries_(state.entries),
      notes_(state.notes.begin(), state.notes.end()) {
  add_records(state.records);
  survey();
}

void Archive::resize_data(std::size_t doubles) {
  // NOLINTNEXTLINE(*-no-malloc)
  void* resized = std::realloc(data(), std::max<std::size_t>(doubles, 1) * sizeof(double));
  if (resized == nullptr) throw std::bad_alloc();
  std::ignore = data_.release();
  data_.reset(static_cast<double*>(resized));
}

void Archive::add_records(std::span<const double> records) {
  const std::size_t end = offsets_.back() + records.size();
  resize_data(end);
  std::ranges::copy(records, data() + offsets_.back());
  while (offsets_.back() < end) {
    offsets_.push_back(offsets_.back() + job_.layout.row((*this)[size()].ledger().rows));
  }
}

StageState Archive::state() const {
  return {entries_, {data(), offsets_.back()}, {notes_.begin(), notes_.end()}};
}

Counts Archive::counts() const {
  Counts counts = count_statuses(snapshot_.ensemble);
  for (std::size_t index = 0; index < size(); ++index) {
    --count_of(snapshot_.ensemble.statuses[entries_[index].system], counts);
    ++count_of(status_of((*this)[index].ledger()), counts);
  }
  return counts;
}

void Archive::survey() {
  expected_steps_ = longest_time_ = most_periods_ = 0;
  for (std::size_t index = 0; index < size(); ++index) {
    const Record record = (*this)[index];
    const Terms<double>& terms = record.terms();
    if (terms.duration == 0) continue;
    const double step = job_.pace == 0 ? record.clock().step : job_.pace * terms.timescale;
    expected_steps_ += std::ceil(terms.duration / step);
    longest_time_ = std::max(longest_time_, terms.duration);
    most_periods_ = std::max(most_periods_, terms.duration / terms.period);
  }
}

void Archive::choose_systems(const Stage& stage) {
  Ensemble& ensemble = snapshot_.ensemble;
  for (std::size_t system = 0; system < ensemble.size(); ++system) {
    Status& status = ensemble.statuses[system];
    if (!takes(stage, status, snapshot_.reasons[system])) {
      if (status == Status::active) status = Status::inactive;
      continue;
    }
    int bodies = 0;
    for (std::size_t i = ensemble.starts[system]; i < ensemble.starts[system + 1]; ++i) {
      if (!snapshot_.gone[i]) ++bodies;
    }
    entries_.push_back({system, ensemble.times[system], 1, 0});
    offsets_.push_back(offsets_.back() + job_.layout.row(bodies));
  }
}

/// A record that cannot start as it is comes out in need of a look.
void Archive::write_record(std::size_t index, const Stage& stage) {
  const Ensemble& ensemble = snapshot_.ensemble;
  Entry& entry = entries_[index];
  std::array<Body, max_bodies> bodies;
  std::uint8_t count = 0;
  for (std::size_t number = 0; number < ensemble.bodies_in(entry.system); ++number) {
    if (snapshot_.gone[ensemble.starts[entry.system] + number]) continue;
    bodies[count++] = body_of(ensemble, entry.system, number);
  }
  if (stage.method == Method::wh) order_outwards({bodies.data(), count}, ensemble.gravity);
  double& period = history_.accounts[entry.system].period;
  const Course course =
      course_of({bodies.data(), count}, ensemble.gravity, entry.origin, stage, period);
  period = course.period;
  const double duration = course.obstacle == nullptr ? std::abs(course.duration) : 0;
  entry.direction = course.duration < 0 ? -1 : 1;
  entry.end_time = stage.until.value_or(entry.origin + course.duration);

  std::fill(data() + offsets_[index], data() + offsets_[index + 1], 0.0);
  const Record record = (*this)[index];
  const auto finite = [&](double time) { return std::isfinite(time) ? time : duration; };
  record.terms() = {.origin = entry.origin,
                    .direction = entry.direction,
                    .since = 0,
                    .duration = duration,
                    .period = finite(course.period),
                    .timescale = finite(timescale_of({bodies.data(), count}, ensemble.gravity)),
                    .patience = 0,
                    .energy = 0,
                    .energy_scale = 0};
  record.clock().step = course.step;
  record.clock().cause = no_cause;
  record.clock().audit_time = -infinity;
  Ledger& ledger = record.ledger();
  ledger = {.centre = {},
            .seen_time = 0,
            .counted_steps = 0,
            .bodies = count,
            .rows = count,
            .need = Need::start,
            .reason = Reason::none};
  for (int row = 0; row < count; ++row) {
    record[row] = bodies[row];
    record[row].seen.velocity = entry.direction * bodies[row].seen.velocity;
  }
  carry_over(index);

  if (course.obstacle != nullptr) ledger.reason = Reason::blow_up;
  if (duration == 0 || count == 0) ledger.need = Need::nothing;
  if (course.obstacle != nullptr ||
      (duration > 0 && count > 0 && singularity_in(record, stage.method)))
    ledger.need = Need::look;
}

/// Centres a new record, and gives it what earlier stages have found.
void Archive::carry_over(std::size_t index) {
  const Entry& entry = entries_[index];
  const Record record = (*this)[index];
  Terms<double>& terms = record.terms();
  History::Account& account = history_.accounts[entry.system];
  physics::restart(record, job_);
  terms.energy = physics::energy_of(record, job_) - account.energy_change;
  if (account.energy_scale == 0) account.energy_scale = energy_scale_of(terms.energy, job_);
  terms.patience = patience_for(record, job_);
  terms.energy_scale = account.energy_scale;

  // What the last stage reported as it ended is not reported again as this one starts.
  if (!epochs_.empty()) {
    const History::Epoch& last = history_.epochs[entry.system];
    const bool done = last.reached == entry.origin;
    const double from = done ? last.asked : entry.origin;
    const auto next = done == (entry.direction > 0) ? std::ranges::upper_bound(epochs_, from)
                                                    : std::ranges::lower_bound(epochs_, from);
    record.clock().next_epoch =
        static_cast<double>(next - epochs_.begin() - (entry.direction < 0 ? 1 : 0));
  }
  for (int row = 0; row < record.size(); ++row) {
    const std::size_t body =
        snapshot_.ensemble.starts[entry.system] + static_cast<std::size_t>(record[row].number);
    if (job_.layout.sky != 0) {
      const double age = std::abs(history_.transits[body].last - entry.origin);
      record.sky(row).last_transit = age < 1e-4 * terms.timescale ? 0 : -infinity;
    }
    if (job_.layout.range != 0) {
      record.range(row) = to_range(snapshot_.extremes[body]);
      if (row > 0) widen(record.range(row), record, row, job_.gravity);
    }
  }
}

/// Bodies at one point have collided, if a rule says what that means, and have else blown up. A
/// system that ends before any device has seen it is left with no duration.
void Archive::clear_singularities(std::size_t index) {
  const Record record = (*this)[index];
  Ledger& ledger = record.ledger();
  const auto keep_note = [&](const Note& note) { keep({&note, 1}, index); };
  if (ledger.reason != Reason::none) keep_note(physics::abandon(record));
  const bool is_singular = ledger.need == Need::look;
  if (is_singular) ledger.need = Need::start;

  while (is_singular && ledger.need == Need::start) {
    const std::optional<physics::Culprits> pair = singularity_in(record, job_.method);
    if (!pair) break;
    const bool collides = job_.collision.on && pair->later != pair->earlier;
    const Reason reason = collides ? Reason::collision : Reason::blow_up;
    keep_note(physics::apply_rule(record, job_, reason, *pair));
    if (ledger.need != Need::start || record[record.size()].mass == 0) continue;
    // The pair's energy was infinite, so the account opens after the merger.
    record.terms().energy = physics::energy_of(record, job_);
    record.terms().energy_scale = energy_scale_of(record.terms().energy, job_);
  }
  if (ledger.need == Need::nothing) record.terms().duration = 0;
}

bool Archive::move_end(const Stage& stage) {
  for (std::size_t index = 0; index < size(); ++index) {
    const Entry& entry = entries_[index];
    const Record record = (*this)[index];
    const Course course = course_after(history_.accounts[entry.system].period, entry.origin, stage);
    const double before = record.terms().duration;
    const double after = entry.direction * course.duration;
    if (after == before || (before == 0 && record.ledger().reason != Reason::none)) continue;
    if (course.obstacle != nullptr) return false;
    if (before > 0 && (after <= 0 || after < record.ledger().seen_time)) return false;
  }
  for (std::size_t index = 0; index < size(); ++index) move_end_of(index, stage);
  survey();
  return true;
}

/// A system that has ended is parked before its last step, so it only has to be woken.
void Archive::move_end_of(std::size_t index, const Stage& stage) {
  Entry& entry = entries_[index];
  const Record record = (*this)[index];
  Terms<double>& terms = record.terms();
  Clock<double>& clock = record.clock();
  Ledger& ledger = record.ledger();
  const Course course = course_after(history_.accounts[entry.system].period, entry.origin, stage);
  if (terms.duration == 0) {
    if (course.duration == 0 || ledger.reason != Reason::none || ledger.bodies < ledger.rows)
      return;
    write_record(index, stage);
    return clear_singularities(index);
  }
  entry.end_time = stage.until.value_or(entry.origin + course.duration);
  const double before = std::exchange(terms.duration, std::abs(course.duration));
  if (terms.duration == before || ledger.reason != Reason::none || ledger.bodies == 0) return;

  if (terms.patience == before) terms.patience = patience_for(record, job_);
  if (job_.pace == 0 && clock.step != course.step) {
    // The step was cut to the length of the stage.
    clock.step = course.step;
    physics::restart(record, job_);
  } else if (ledger.need == Need::nothing) {
    // `settle` took the look at the end for a step.
    if (clock.horizon > (job_.method == Method::wh ? 0.500001 : 0.000001) * clock.step)
      ledger.counted_steps = --clock.steps;
    ledger.need = Need::run;
  }
}

void Archive::publish(Snapshot& snapshot, History& history) const {
#pragma omp parallel for num_threads(threads_) if (size() > few_records)
  for (std::size_t index = 0; index < size(); ++index) read_record(index, snapshot, history);
}

void Archive::read_record(std::size_t index, Snapshot& snapshot, History& history) const {
  const Entry& entry = entries_[index];
  const Record record = (*this)[index];
  const Ledger& ledger = record.ledger();
  Ensemble& ensemble = snapshot.ensemble;
  const std::size_t system = entry.system;

  const Status status = ensemble.statuses[system] = status_of(ledger);
  snapshot.reasons[system] = ledger.reason;
  ensemble.times[system] = status == Status::inactive
                               ? entry.end_time
                               : entry.origin + entry.direction * ledger.seen_time;
  if (job_.layout.range != 0) read_extremes(index, snapshot);
  // A system that has not moved keeps the very bits that it came with.
  if (ledger.seen_time == 0 && ledger.bodies == ledger.rows) return;
  if (!physics::is_seen_finite(record)) return;

  for (int row = 0; row < ledger.rows; ++row) {
    const Body& body = record[row];
    const std::size_t i = ensemble.starts[system] + static_cast<std::size_t>(body.number);
    const bool gone = row >= ledger.bodies;
    const Motion<double> motion = gone ? body.seen : physics::in_users_frame(record, row);
    ensemble.bodies.masses[i] = body.mass;
    ensemble.bodies.radii[i] = body.radius;
    ensemble.bodies.positions[i] = motion.position;
    ensemble.bodies.velocities[i] = motion.velocity;
    if (!gone) continue;
#pragma omp critical(gone_bits)
    snapshot.gone[i] = true;
  }

  const Terms<double>& terms = record.terms();
  const double change = physics::energy_of(record, job_) - terms.energy;
  history.accounts[system].energy_scale = terms.energy_scale;
  history.accounts[system].energy_change = change;
  snapshot.energy_errors[system] =
      std::fmin(std::abs(change) / terms.energy_scale, std::numeric_limits<double>::max());
  const Megno<double>& megno = record.clock().megno;
  if (job_.megno && megno.time > 0) snapshot.megnos[system] = megno.integral / megno.time;
}

void Archive::read_extremes(std::size_t index, Snapshot& snapshot) const {
  const Record record = (*this)[index];
  const std::size_t start = snapshot.ensemble.starts[entries_[index].system];
  for (int row = 0; row < record.ledger().rows; ++row) {
    Range<double> range = record.range(row);
    if (row > 0 && row < record.size()) widen(range, record, row, job_.gravity);
    snapshot.extremes[start + static_cast<std::size_t>(record[row].number)] = to_extremes(range);
  }
}

}  // namespace warpstep::ensemble
