#include "run/md/session.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <exception>
#include <tuple>
#include <utility>

#include "core/stopwatch.hpp"
#include "md/conversion.hpp"
#include "md/particle_energies.hpp"
#include "md/staging.hpp"
#include "run/keys.hpp"
#include "run/md/columns.hpp"
#include "run/md/methods.hpp"
#include "run/md/model.hpp"
#include "run/md/setup.hpp"
#include "warpstep/tune/driver.hpp"

namespace warpstep::run {
namespace {

/// `every` counts as the stage's length does. Zero is one block.
std::int64_t read_block_steps(const std::optional<Field>& every, const Field& stage, double dt) {
  if (!every) return 0;
  if (!stage.find("time") && !stage.find("until")) return every->count(1);
  const double exact = std::min(every->positive() / dt, static_cast<double>(max_step));
  const double steps = std::round(exact);
  if (steps == 0 || std::abs(steps - exact) > 1e-6 + 1e-12 * steps) {
    every->refuse(fmt::format(
        "is a time, as the length is, and is not a whole number of steps. Give a multiple of {:g}.",
        dt));
  }
  return static_cast<std::int64_t>(steps);
}

/// The same system, with its particles placed.
System populated(System system) {
  System whole;
  whole.box = system.box;
  whole.file = system.file;
  whole.format = system.format;
  whole.masses = system.masses;
  whole.temperature = system.temperature;
  whole.seed = system.seed;
  if (system.copies == Counts{1, 1, 1}) whole.lattice = system.lattice;
  whole.box_follows_cells = system.box_follows_cells;
  whole.start = populate(std::move(system));
  return whole;
}

}  // namespace

double idle_time_step(const Configuration& particles) {
  double speed2 = 0;
  for (const Vec3d& velocity : particles.velocities)
    speed2 = std::max(speed2, dot(velocity, velocity));
  const Box& box = particles.box.value();
  const double room = box.volume() / std::max(1.0, static_cast<double>(particles.size()));
  const double dt = 1e-3 * std::pow(room, 1.0 / box.dimensions) / std::sqrt(speed2);
  return std::isnormal(dt) ? dt : 1;
}

MdSession::MdSession(Settings settings, std::optional<io::Frame> start, const RunOptions& options,
                     Observer& observer)
    : device_(choose_device(options, observer)) {
  WarnsOnce once(observer, warnings_);
  ScriptStage first{.tree = std::move(settings.tree)};
  prepare_script_tables(first.tree, once);
  const Field root(first.tree);
  root.allow({"kind", "precision", "system", "pair", "bond", "angle", "dihedral", "external",
              "group", "output", "plan"});
  if (start) std::ignore = root.get("system", Node::Table{});
  System system = read_md_system(root, {}, device_.is_cpu(), once, std::move(start));
  erase_keys(*first.tree.find("system"), {"file"});
  first.box = system.box;
  first.origin.step = first_step_ = goal_ = system.start.step;
  first.make_idle(false);
  first.read(system, once);

  system_ = populated(std::move(system));
  first.stage.physics.dt = idle_time_step(system_.start);
  std::unique_ptr<md::Simulation> simulation = simulate_start(first, system_, as_drawn_);
  adopt(std::move(first), std::move(simulation), observer);
}

std::unique_ptr<md::Simulation> MdSession::simulate_start(const ScriptStage& first,
                                                          const System& system,
                                                          bool as_drawn) const {
  const bool mixed = first.tree.at<std::string>("precision") == "mixed";
  return std::make_unique<md::Simulation>(
      system.start,
      opening_physics(first.stage.physics, as_drawn ? system.temperature : std::nullopt),
      mixed ? Precision::mixed : Precision::full, device_.device);
}

void MdSession::adopt(ScriptStage next, std::unique_ptr<md::Simulation> simulation,
                      Observer& observer) {
  WarnsOnce once(observer, warnings_);
  Settings pinned{.tree = {.origin = next.tree.origin}, .file = {}};
  if (const Node* plan = next.tree.find("plan")) put_entry(pinned.tree, *plan);
  proposal_ = read_md_pins(pinned, simulation->proposal().space, simulation->workload(),
                           device_.is_cpu(), once)
                  .applied_to(simulation->proposal());

  present_ = std::move(next);
  simulation_ = std::move(simulation);
  wreck_.reset();
  observables_.reset();
  particles_.reset();
  tuner_is_ready_ = false;
  const std::vector<md::Group>& groups = physics().groups;
  for (std::size_t number = 0; number < groups.size(); ++number) {
    if ((simulation_->empty_groups() >> number & 1U) == 0) continue;
    const std::string& name = groups[number].name;
    once.warn(fmt::format("{}: {} has no particles, so nothing acts on it.",
                          present_.tree.origin.text(),
                          name.empty() ? "an external's choice of types" : "group " + name));
  }
}

void MdSession::begin(Node keys, const std::optional<Field>& every, Observer& observer) {
  Node holder = as_script_stage(std::move(keys), observer);
  if (gives_only_a_length(*Field(holder).find("stage"))) {
    go_on(std::move(holder), every, observer);
  } else {
    start_stage(std::move(holder), every, observer);
  }
  call_start_ = simulation_->step();
  if (ended()) conclude(observer);
}

void MdSession::start_stage(Node holder, const std::optional<Field>& every, Observer& observer) {
  ScriptStage next = read_next(std::move(*holder.find("stage")), stages_begun_, observer);
  const std::int64_t block =
      read_block_steps(every, *Field(next.tree).find("stage"), next.stage.physics.dt);
  enter(std::move(next), observer);
  block_ = block;
  goal_ = simulation_->step() + physics().steps;
  at_rest_ = physics().tolerance.has_value();
  has_minimised_ |= at_rest_;
  closes_stage_ = true;
  logged_step_ = -1;
  if (++stages_begun_ > 1) return;
  system_.lattice.reset();
  system_.start.velocities = {};
  system_.start.images = {};
  write_row();
}

ScriptStage MdSession::read_next(Node keys, std::int64_t number, Observer& observer) {
  const Instant here = now();
  ScriptStage next{.tree = present_.tree,
                   .sequel = {.number = number, .time = here.time, .at_rest = at_rest_},
                   .box = box(),
                   .origin = here};
  put_entry(next.tree, std::move(keys));
  WarnsOnce once(observer, warnings_);
  next.read(system_, once);
  return next;
}

void MdSession::enter(ScriptStage next, Observer& observer) {
  std::unique_ptr<md::Simulation> simulation;
  if (stages_begun_ == 0) {
    simulation = simulate_start(next, system_, as_drawn_);
  } else {
    md::State entering = synchronized_state();
    md::enter_stage(entering, next.stage.physics);
    simulation = std::make_unique<md::Simulation>(std::move(entering), simulation_->structure(),
                                                  next.stage.physics, device_.device);
  }
  const md::Workload& workload = simulation->workload();
  check_boxes(std::span(&next.stage, 1), next.box, {workload.max_cutoff * workload.length_unit});
  adopt(std::move(next), std::move(simulation), observer);
}

void MdSession::go_on(Node holder, const std::optional<Field>& every, Observer& observer) {
  const Field table = *Field(holder).find("stage");
  if (present_.idle) {
    table.refuse(fmt::format(
        R"(has no method, and {}. Give one, like method = "nve", dt = 0.005, steps = 1000.)",
        stages_begun_ == 0 ? "none has been run" : "an edit has ended the last"));
  }
  if (wreck_) throw RunError(wreck_->message);
  std::optional<std::int64_t> log_every;
  if (const std::optional<Field> output = table.find("output")) {
    output->allow({"log_every"});
    if (const std::optional<Field> field = output->find("log_every")) log_every = field->count();
  }
  const bool by_time = table.find("time") || table.find("until");
  if (by_time && physics().tolerance)
    table.refuse(R"(goes on under "fire", whose clock stands still. Give steps.)");
  const std::int64_t block = read_block_steps(every, table, physics().dt);

  if (by_time || table.find("steps")) {
    const std::int64_t step = simulation_->step();
    const std::int64_t steps = read_steps(table, physics().dt, now().time, observer);
    if (steps > max_step - step) table.refuse("takes the step count past 2^62. Shorten the stage.");
    const std::int64_t left = present_.origin.step + physics().steps - step;
    if (steps > left && has_ramp(physics())) {
      table.refuse(
          fmt::format("would go on past the end of a ramp, which is {} steps away. Give the keys "
                      "of a new stage.",
                      left));
    }
    if (steps > left && physics().shear_rate != 0) renew_shear(steps, observer);
    closes_stage_ &= goal_ == step + steps;
    goal_ = step + steps;
  }
  block_ = block;
  if (!log_every) return;
  present_.stage.sampling.log.every = *log_every;
  Field(*present_.tree.find("stage"))
      .get("output", Node::Table{})
      .node()
      .set("log_every", *log_every);
}

void MdSession::renew_shear(std::int64_t steps, Observer& observer) {
  Node keys = *present_.tree.find("stage");
  erase_keys(keys, {"time", "until", "box", "density", "strain", "start_temperature"});
  // Longer each time, so that many short runs need few of them.
  keys.set("steps", std::max(steps, std::min(2 * physics().steps, std::int64_t{1} << 20)));
  enter(read_next(std::move(keys), present_.sequel.number, observer), observer);
}

bool MdSession::advance(Observer& observer) {
  if (ended()) return false;
  if (present_.idle)
    throw RunError("An edit has ended the stage. Leave the loop, and begin another.");
  const std::int64_t step = simulation_->step();
  const std::int64_t steps =
      block_ > 0 ? std::min(goal_ - step, block_ - (step - call_start_) % block_) : goal_ - step;
  attempt([&] { step_to(step + steps, observer); });
  if (ended()) conclude(observer);

  // Often at first, since a script may be short, and then seldom.
  if (seconds_ > kept_seconds_ + std::clamp(kept_seconds_, 0.05, 10.0)) {
    tuning_.value().save();
    kept_seconds_ = seconds_;
  }
  return true;
}

void MdSession::prepare_tuner() {
  const std::int64_t step = simulation_->step();
  if (std::exchange(tuner_is_ready_, true) && goal_ <= tuned_until_) return;
  if (!tuning_) tuning_.emplace();
  tune::WisdomKey key = md_wisdom_key(simulation_->workload(), device_);
  std::string kind = fmt::format("{}, {:.3g}, {:.1g}, {}", key.workload, key.sizes.at("cutoff"),
                                 key.sizes.at("particles"), physics().tolerance.has_value());
  if (goal_ <= tuned_until_ && tuning_->resume(kind, proposal_.space, step)) return;
  // A script that has run for long is likely to run for as long again.
  const std::int64_t expected =
      std::max(goal_ - step, std::min(step - first_step_, max_step - step));
  tuning_->begin(proposal_, std::move(key), step, expected, std::move(kind));
  tuned_until_ = step + expected;
}

void MdSession::step_to(std::int64_t end, Observer& observer) {
  prepare_tuner();
  md::Simulation& simulation = *simulation_;
  const Schedule& rows = present_.stage.sampling.log;
  const std::int64_t stage_start = present_.origin.step;
  const tune::Progress report = [&](std::int64_t /*done*/) {
    observer.progress({.stage = present_.stage.label,
                       .done = simulation.step() - call_start_,
                       .total = goal_ - call_start_});
    return !simulation.converged() && !observer.stop_requested();
  };
  while (simulation.step() < end && !simulation.converged() && !observer.stop_requested()) {
    observables_.reset();
    particles_.reset();
    const Stopwatch stopwatch;
    const std::int64_t asked =
        std::min(end - simulation.step(), rows.steps_to_next(simulation.step(), stage_start));
    const std::int64_t steps = tune::drive(simulation, tuning_.value().tuner(), asked, report);
    seconds_ += stopwatch.seconds();
    if (steps > 0 && rows.due(simulation.step(), stage_start)) write_row();
  }
}

void MdSession::write_row() {
  if (std::exchange(logged_step_, simulation_->step()) == simulation_->step()) return;
  const MdColumns columns(std::span(&present_.stage, 1), system_.count());
  log_.write(present_.stage.label, columns.row(present_.stage, now(), measure()));
}

void MdSession::conclude(Observer& observer) {
  goal_ = simulation_->step();
  if (!std::exchange(closes_stage_, false)) return;
  write_row();
  const std::optional<double>& tolerance = physics().tolerance;
  if (!tolerance || simulation_->converged() || measure().max_force <= *tolerance) return;
  ++unconverged_;
  observer.warn(
      fmt::format("{}: stage {} did not converge in {} steps: the largest force is {:.3g}, and the "
                  "tolerance {:g}. Give it more steps.",
                  present_.stage.origin, present_.stage.label, physics().steps,
                  measure().max_force.value(), *tolerance));
}

void MdSession::attempt(const std::function<void()>& work) {
  if (wreck_) throw RunError(wreck_->message);
  try {
    work();
  } catch (const std::exception& error) {
    // The tuner still waits for the batches that were in flight.
    tuning_.reset();
    tuned_until_ = 0;
    tuner_is_ready_ = false;
    if (!wreck_) wreck_ = {error.what(), simulation_->state()};
    throw;
  }
}

const md::State& MdSession::state() { return wreck_ ? wreck_->last_good : simulation_->state(); }

md::State MdSession::synchronized_state() {
  md::State synchronized;
  if (!wreck_) {
    attempt([&] { synchronized = simulation_->synchronized_state(); });
    return synchronized;
  }
  // The half kick that its velocities are owed may be what went wrong.
  synchronized = wreck_->last_good;
  md::synchronize(synchronized, wreck_->last_good.velocities);
  return synchronized;
}

const md::Observables& MdSession::measure() {
  if (!observables_) attempt([&] { observables_ = simulation_->measure(); });
  return observables_.value();
}

const Configuration& MdSession::particles(bool with_forces) {
  if (particles_ && (!with_forces || !particles_->forces.empty())) return *particles_;
  if (wreck_ && !with_forces) {
    const md::State& last = wreck_->last_good;
    particles_ = md::to_configuration({last.coordinates, last.images, last.velocities, {}},
                                      md::placement_of(last),
                                      md::constant_part(last, simulation_->structure()));
    particles_->step = last.step;
    for (std::size_t id = 0; id < last.size(); ++id)
      particles_->velocities[id].x += physics().shear_rate * particles_->positions[id].y;
  } else {
    attempt([&] { particles_ = simulation_->configuration(with_forces); });
  }
  return particles_.value();
}

Box MdSession::box() {
  const md::State& exact = state();
  return exact.box.scaled(exact.units.length);
}

io::Frame MdSession::frame() {
  io::Frame frame;
  frame.configuration = particles();
  frame.configuration.forces = {};
  frame.time = now().time;
  frame.has_step = frame.has_images = true;
  if (!present_.idle) frame.stage = present_.stage.label;
  if (now().strain != 0 || physics().shear_rate != 0) {
    frame.strain = now().strain;
    frame.log = {{.name = "shear_rate", .value = physics().shear_rate}};
  }
  return frame;
}

std::vector<double> MdSession::energies(const Observer& observer) {
  return md::particle_energies(state(), simulation_->structure(), physics(), device_.host_threads,
                               [&] { return observer.stop_requested(); });
}

std::vector<Quantity> MdSession::quantities() {
  std::vector<Quantity> row = MdColumns(std::span(&present_.stage, 1), system_.count())
                                  .row(present_.stage, now(), measure());
  std::erase_if(row, [](const Quantity& each) {
    return std::visit([](auto value) { return std::isnan(static_cast<double>(value)); },
                      each.value);
  });
  return row;
}

Summary MdSession::summary() {
  const std::int64_t steps = simulation_->step() - first_step_;
  std::vector<Quantity> all = MdColumns(std::span(&present_.stage, 1), system_.count())
                                  .summary(present_.stage, now(), measure());
  all.insert(all.begin(),
             {{"step", simulation_->step()},
              {"steps", steps},
              {"steps_per_second", seconds_ > 0 ? static_cast<double>(steps) / seconds_ : 0.0}});
  if (has_minimised_) all.push_back({"unconverged_stages", unconverged_});
  return {.kind = "md",
          .device = device_.label,
          .particles = system_.count(),
          .time = now().time,
          .seconds = seconds_,
          .plan = tuner_is_ready_ ? tuning_.value().tuner().best() : proposal_.guess,
          .state_hash = md::state_hash(state()),
          .finished = ended(),
          .folder = {},
          .quantities = std::move(all)};
}

}  // namespace warpstep::run
