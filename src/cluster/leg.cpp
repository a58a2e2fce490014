#include "cluster/leg.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <tuple>
#include <utility>

#include "cluster/conversion.hpp"
#include "cluster/host_steps.hpp"
#include "cluster/ranks.hpp"
#include "warpstep/error.hpp"

namespace warpstep::cluster {
namespace {

Event::Kind kind_of(Fate fate) {
  if (fate == Fate::hit) return Event::Kind::hit;
  if (fate == Fate::escape) return Event::Kind::escape;
  return fate == Fate::collision ? Event::Kind::collision : Event::Kind::min_dt;
}

Tariff tariff_on(const Device& device, const Workload& workload) {
  return std::holds_alternative<CpuDevice>(device) ? cpu::tariff(workload) : cuda::tariff(workload);
}

}  // namespace

Leg::Leg(Snapshot start, const System& system, const Stage& stage, const Device& device,
         parallel::Communicator* ranks, ForceSum& sum)
    : start_(std::move(start)),
      system_(system),
      stage_(stage),
      sum_(sum),
      state_(to_state(start_, system, stage)),
      fields_(to_frame(stage.fields, state_.frame)),
      scheme_(make_scheme(state_, system, stage, fields_)),
      workload_(describe(state_, system, stage)),
      tariff_(tariff_on(device, workload_)) {
  state_.tick = scheme_.tick;
  Beginning beginning = start_steps(state_, scheme_, sum_);
  incidents_ = std::move(beginning.incidents);
  first_potentials_ = std::move(beginning.potentials);
  if (beginning.needs_double) workload_.precision = Precision::full;
  for (const Incident& incident : incidents_) {
    if (incident.halts() && incident.other == nobody) {
      throw InputError(
          fmt::format("Star {} is at the centre of an external field, where its force is infinite. "
                      "Move it, or give the field a core.",
                      name_of(incident.body)));
    }
    if (incident.halts()) {
      throw InputError(
          fmt::format("Stars {} and {} are at the same point, where their force is infinite. Move "
                      "one, or set a softening.",
                      name_of(incident.body), name_of(incident.other)));
    }
    start_.gone[state_.rows[incident.body]] = true;
  }

  Level lowest = scheme_.max_level;
  for (const Level level : state_.levels) lowest = std::min(lowest, level);
  Clock clock{};
  clock.next = std::int64_t{1} << lowest;
  start_engine(clock, device, ranks);
}

Leg::Leg(LegRecord record, const System& system, const Stage& stage, const Device& device,
         parallel::Communicator* ranks, ForceSum& sum)
    : start_(std::move(record.start)),
      system_(system),
      stage_(stage),
      sum_(sum),
      state_(std::move(record.state)),
      fields_(to_frame(stage.fields, state_.frame)),
      scheme_(make_scheme(state_, system, stage, fields_)),
      workload_(describe(state_, system, stage)),
      tariff_(tariff_on(device, workload_)),
      collisions_(std::move(record.collisions)) {
  const auto fits = [&](Level level) { return level <= scheme_.max_level || level == removed; };
  if (state_.tick != scheme_.tick || !std::ranges::all_of(state_.levels, fits) ||
      state_.bends.size() != (scheme_.watch == Watch::none ? 0 : state_.stars)) {
    throw InputError("The stored steps do not belong to this stage.");
  }
  // These two were settled by the bodies as they were at tick 0.
  scheme_.stars_velocity = record.stars_velocity;
  workload_.precision = record.precision;
  start_engine(record.clock, device, ranks);
}

void Leg::start_engine(const Clock& clock, const Device& device, parallel::Communicator* ranks) {
  scheme_.rounding = workload_.precision == Precision::mixed ? 0x1p-18 : 0x1p-40;
  workload_.ranks = ranks != nullptr ? ranks->size() : 1;
  const Outset outset{state_, scheme_, clock, tariff_, workload_.precision, ranks};
  engine_ = ranks != nullptr ? lead_engines(outset, device) : make_engine(outset, device);
}

Scheme Leg::scheme_for(const Stage& stage) const {
  Scheme scheme = scheme_;
  set_levels(scheme, state_.frame, stage);
  return scheme;
}

std::int64_t Leg::tick_of(double time) const {
  const double ticks = (time - state_.epoch) / state_.frame.time / scheme_.tick;
  return static_cast<std::int64_t>(std::clamp(ticks, -0x1p62, 0x1p62));
}

double Leg::time() const {
  return state_.epoch +
         state_.frame.time * scheme_.tick * static_cast<double>(engine_->clock().now);
}

std::int64_t Leg::expected_work(double duration) const {
  // First steps are shorter than later ones, and guessing high would let trials waste time.
  const double span = std::abs(duration / state_.frame.time) / (state_.now == 0 ? 4 : 1);
  double blocks = 1;
  double steps = 0;
  for (const Level level : state_.levels) {
    if (level == removed) continue;
    blocks = std::max(blocks, span / scheme_.step(level));
    steps += span / scheme_.step(level);
  }
  const auto work = static_cast<double>(tariff_.work(std::llround(steps / blocks)));
  return static_cast<std::int64_t>(std::min(blocks * work, 0x1p60));
}

void Leg::fetch() {
  if (state_.now == engine_->clock().now) return;
  state_.now = engine_->clock().now;
  engine_->read(state_);
  for (const Incident& incident : engine_->take_incidents()) {
    (incident.halts() ? collisions_ : incidents_).push_back(incident);
    if (incident.halts()) continue;
    to_snapshot(state_, incident.body, state_.bodies[incident.body], incident.time, start_);
    start_.gone[state_.rows[incident.body]] = true;
  }
}

const State& Leg::state() {
  fetch();
  return state_;
}

LegRecord Leg::record() {
  fetch();
  return {start_,     state_, engine_->clock(), scheme_.stars_velocity, workload_.precision,
          collisions_};
}

std::vector<Event> Leg::collisions() {
  fetch();
  return to_events(collisions_);
}

std::vector<Event> Leg::take_events() {
  if (scheme_.watch != Watch::none) fetch();  // Else there are none, and a card is spared a copy.
  return to_events(std::exchange(incidents_, {}));
}

std::vector<Event> Leg::to_events(std::vector<Incident> incidents) const {
  // By the step that found them, since one found later may have happened earlier.
  std::ranges::sort(incidents, {},
                    [](const Incident& one) { return std::tuple(one.time, one.body); });
  std::vector<Event> events;
  for (const Incident& incident : incidents) {
    Event& event = events.emplace_back();
    event.kind = kind_of(incident.fate);
    event.time = state_.epoch + state_.frame.time * (incident.time - incident.ago);
    event.body = state_.rows[incident.body];
    if (incident.other != nobody) event.other = state_.rows[incident.other];
  }
  return events;
}

void Leg::check_steps() {
  fetch();
  const std::span bodies = std::span(state_.bodies).first(state_.stars);
  const auto stalled = std::ranges::find_if(
      bodies, [](const Body& body) { return body.short_steps >= stall_steps; });
  if (stalled == bodies.end()) return;
  const auto star = static_cast<std::size_t>(stalled - bodies.begin());

  // Its partner is the star or the field that pulls on it the most unevenly.
  const auto distance_to = [&](Vec3d point) {
    return std::sqrt(dot(point - stalled->orbit.position, point - stalled->orbit.position));
  };
  std::string who =
      fmt::format("star {}, near the centre of an external field, needs", name_of(star));
  std::string_view advice = "Give the field a core, or set a shorter min_dt and wait.";
  double strongest = 0;
  for (const Field& field : fields_) {
    const Vec3d pull = pull_of(field, stalled->orbit.position, {}).acceleration;
    strongest = std::max(strongest, std::sqrt(dot(pull, pull)) / distance_to(field.center));
  }
  const std::vector<Body> now = predict_all(state_, scheme_);
  for (std::size_t other = 0; other < state_.stars; ++other) {
    const double distance = distance_to(now[other].orbit.position);
    const double tide = bodies[other].mass / (distance * distance * distance);
    if (other == star || tide <= strongest) continue;
    strongest = tide;
    who = fmt::format("stars {} and {}, which are {:.3g} apart, need", name_of(star),
                      name_of(other), distance * state_.frame.length);
    advice =
        "Hard binaries are not regularised: set a softening, give radii so that they merge, or set "
        "a shorter min_dt and wait.";
  }
  const double unit = std::abs(state_.frame.time);
  const Level level = state_.levels[star];
  const std::string trouble =
      level == 0
          ? fmt::format("a step below min_dt = {:.3g}", scheme_.min_step * unit)
          : fmt::format("steps of {:.3g} again and again, so the run would all but stand still",
                        scheme_.step(level) * unit);
  throw RunError(fmt::format("At time {}, {} {}. {}", time(), who, trouble, advice));
}

Leg::Look Leg::look_at(double time) {
  return look_after((time - state_.epoch) / state_.frame.time, time);
}

Leg::Look Leg::look() {
  return look_after(scheme_.tick * static_cast<double>(engine_->clock().now), time());
}

Leg::Look Leg::look_after(double elapsed, double time) {
  fetch();
  Instant instant = step_to(elapsed, state_, scheme_, sum_);
  Look look{to_rows(instant.bodies, elapsed, time), to_events(std::move(instant.incidents))};
  const bool known = elapsed == 0 && !first_potentials_.empty();
  add_energies(known ? first_potentials_ : star_potentials(instant.bodies, scheme_, sum_),
               look.snapshot);
  return look;
}

Snapshot Leg::sketch() {
  fetch();
  return to_rows(predict_all(state_, scheme_), scheme_.tick * static_cast<double>(state_.now),
                 time());
}

Snapshot Leg::to_rows(const std::vector<Body>& bodies, double elapsed, double time) const {
  Snapshot snapshot = start_;
  snapshot.time = time;
  for (std::size_t place = 0; place < bodies.size(); ++place) {
    const bool gone = state_.levels[place] == removed;
    to_snapshot(state_, place, bodies[place], gone ? 0 : elapsed, snapshot);
  }
  return snapshot;
}

void Leg::add_energies(const std::vector<double>& potentials, Snapshot& snapshot) const {
  snapshot.potentials.assign(snapshot.bodies.size(), 0);
  snapshot.field_potentials.assign(snapshot.bodies.size(), 0);
  snapshot.kinetic_energy = snapshot.potential_energy = snapshot.field_energy = 0;
  for (std::size_t star = 0; star < state_.stars; ++star) {
    const std::uint32_t row = state_.rows[star];
    const double mass = snapshot.bodies.masses[row];
    const Vec3d velocity = snapshot.bodies.velocities[row];
    snapshot.potentials[row] = potentials[star] * state_.frame.potential();
    for (const Field& field : stage_.fields) {
      snapshot.field_potentials[row] +=
          pull_of(field, snapshot.bodies.positions[row], velocity).potential;
    }
    snapshot.kinetic_energy += mass / 2 * dot(velocity, velocity);
    snapshot.potential_energy += mass / 2 * snapshot.potentials[row];
    snapshot.field_energy += mass * snapshot.field_potentials[row];
  }
}

std::string Leg::name_of(std::size_t place) const {
  const std::uint32_t row = state_.rows[place];
  return fmt::to_string(system_.ids.empty() ? row : system_.ids[row]);
}

}  // namespace warpstep::cluster
