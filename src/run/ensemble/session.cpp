#include "run/ensemble/session.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <exception>
#include <tuple>
#include <utility>

#include "core/stopwatch.hpp"
#include "ensemble/course.hpp"
#include "run/ensemble/array_start.hpp"
#include "run/ensemble/quantities.hpp"
#include "run/ensemble/result_arrays.hpp"
#include "run/ensemble/setup.hpp"

namespace warpstep::run {
namespace {

using ensemble::Status;

/// Asking how much memory there is takes longer than filling in fewer bodies.
constexpr double few_bodies = 1e5;
/// Of stepping. A fit's short calls must not each write the tuning cache.
constexpr double seconds_between_saves = 1;

/// Errors name a system by its place in the arrays.
template <class Work>
auto naming_the_system(Work work) {
  try {
    return work();
  } catch (const ensemble::BadSystem& error) {
    throw InputError(fmt::format("system {}: {}", error.system, error.what()));
  }
}

/// The engine stops a system that has run and cannot take a stage. If that is true of all, the
/// fault is the stage's, and a slip must not cost the user every system.
void check_that_some_system_can_take(const ensemble::Ensemble& all, const ensemble::Stage& stage) {
  std::exception_ptr first_fault;
  for (std::size_t system = 0; system < all.size(); ++system) {
    if (all.statuses[system] == Status::disabled) continue;
    try {
      return check_system(all, system, stage);
    } catch (const ensemble::BadSystem&) {
      if (!first_fault) first_fault = std::current_exception();
    }
  }
  if (first_fault && stage.run_inactive) std::rethrow_exception(first_fault);
}

void set_active(std::span<const std::int64_t> flags, const SystemFaults& faults,
                ensemble::Ensemble& all) {
  const auto is_flag = [](std::int64_t value) { return value == 0 || value == 1; };
  if (flags.size() != all.size() || !std::ranges::all_of(flags, is_flag)) {
    throw InputError(
        fmt::format("active needs True or False for each of the {} systems.", all.size()));
  }
  for (std::size_t system = 0; system < all.size(); ++system) {
    const bool runs = flags[system] == 1 && !faults.contains(system);
    all.statuses[system] = runs ? Status::inactive : Status::disabled;
  }
}

void keep_only(Node& table, const Words& keys) {
  table.as<Node::Table>()->remove_if(
      [&](const Node& entry) { return std::ranges::count(keys, entry.key) == 0; });
}

bool is_same_tree(const Node& a, const Node& b) {
  if (a.key != b.key || a.value.index() != b.value.index()) return false;
  return std::visit(
      [&]<class Value>(const Value& value) {
        if constexpr (std::is_same_v<Value, Node::Table> || std::is_same_v<Value, Node::List>) {
          return std::ranges::equal(value, *b.as<Value>(), is_same_tree);
        } else {
          return value == *b.as<Value>();
        }
      },
      a.value);
}

/// Whether one tuner serves both.
bool are_alike(const ensemble::Workload& a, const ensemble::Workload& b) {
  return a.method == b.method && a.megno == b.megno && a.watches == b.watches &&
         a.looks == b.looks && a.typical_bodies == b.typical_bodies &&
         a.most_bodies == b.most_bodies && a.systems <= 2 * b.systems + 8 &&
         b.systems <= 2 * a.systems + 8;
}

NumberArrays varied_values(const Generator& generator, std::size_t systems) {
  NumberArrays columns;
  for (std::size_t column = 0; column < generator.columns(); ++column) {
    NumberArray& array =
        columns[generator.name(column)] = {{systems}, std::vector<double>(systems)};
    for (std::size_t system = 0; system < systems; ++system) {
      array.values[system] = generator.value(column, system);
    }
  }
  return columns;
}

}  // namespace

EnsembleSession::EnsembleSession(Settings settings, NumberArrays arrays, bool skip_invalid,
                                 const RunOptions& options, Observer& observer)
    : settings_(std::move(settings)),
      device_(choose_device(options, observer)),
      skip_invalid_(skip_invalid) {
  const Field root(settings_.tree);
  std::ignore = root.get("kind", std::string("ensemble")).choice({"ensemble"});
  if (const std::optional<Field> stage = root.find("stage"))
    stage->refuse("is not for the constructor. Give each stage's keys to run, like run(**stage).");
  if (const auto output = root.find("output")) warn_of_ensemble_files(*output, observer);

  EnsembleModel model = read_live_ensemble_model(settings_, system_array_names(), !arrays.empty(),
                                                 device_.host_threads, observer);
  const Field system = *root.find("system");
  start_time_ = system.get("time", 0.0).real();
  gravity_ = model.start.gravity;
  light_speed_ = model.start.light_speed;
  most_bodies_ = most_bodies_in(model.start);
  start_times_ = model.start.times;
  labels_ = std::move(model.systems.labels);
  if (model.generator) parameters_ = varied_values(*model.generator, start_times_.size());
  simulation_.emplace(std::move(model.start), device_.device);
  if (!arrays.empty()) refill(std::move(arrays), observer);
  keep_only(system.node(), {"elements", "angles"});
  keep_only(settings_.tree, {"kind", "system", "stop", "output", "plan"});
}

void EnsembleSession::refill(NumberArrays arrays, Observer& observer) {
  const ArrayStart start(arrays, arrays_);
  const auto table = [&] { return *Field(settings_.tree).find("system"); };
  const auto systems = static_cast<double>(start.systems());
  if (const double bodies = systems * static_cast<double>(start.most_bodies());
      bodies > few_bodies) {
    check_ensemble_memory(systems, bodies, leg_.physics, table());
  }
  if (start.has_elements() && !array_style_) array_style_ = read_element_style(table());

  SystemFaults faults;
  naming_the_system([&] {
    ensemble::Ensemble next = start.build(gravity_, start_time_, array_style_,
                                          skip_invalid_ ? &faults : nullptr, observer);
    next.light_speed = light_speed_;
    simulation_->refill(std::move(next));
  });
  merge_arrays(std::move(arrays), arrays_);
  parameters_.clear();
  labels_.clear();
  most_bodies_ = most_bodies_in(snapshot().ensemble);
  start_times_ = snapshot().ensemble.times;
  faults_ = std::move(faults);
  stages_begun_ = 0;
  rv_times_.clear();
  seconds_ = 0;
  log_ = {};
  blocks_.reset();
  leave_stage();
}

void EnsembleSession::edit(const NumberArrays& arrays,
                           const std::optional<std::vector<std::int64_t>>& active) {
  naming_the_system([&] {
    ensemble::Ensemble all = with_arrays(snapshot(), arrays, faults_);
    if (active) set_active(*active, faults_, all);
    simulation_->edit(std::move(all));
  });
  leave_stage();
}

void EnsembleSession::begin(Node keys, const std::optional<Field>& every, Observer& observer) {
  const bool finishes = in_stage_ && !every && keys.as<Node::Table>()->empty();
  const bool lengthens = stage_ && only_lengthens(keys);
  std::optional<LiveEnsembleStage> fresh;
  if (!lengthens && !(stage_ && is_same_tree(keys, stage_->keys))) {
    fresh = read_live_stage(Field(settings_.tree), keys, stages_begun_ == 0, snapshot().ensemble,
                            observer);
  }
  EnsembleLeg leg = lengthens ? leg_ : (fresh ? fresh : stage_)->leg;
  if (lengthens && !finishes) leg = read_next_leg(std::move(keys), std::move(leg));
  const ensemble::Span block = every ? read_ensemble_block(*every, leg)
                                     : ensemble::Span{0, aim_.in_periods && leg.log.every == 0};
  if (fresh || !pins_) {
    pins_ =
        read_ensemble_pins(settings_, snapshot().ensemble, leg.physics, device_.device, observer);
  }

  if (!finishes && (!lengthens || !go_on(leg, block.in_periods))) {
    begin_stage(leg.physics);
    if (fresh) stage_ = std::move(fresh);
    label_ = stage_->name.empty() ? std::to_string(stages_begun_) : stage_->name;
    ++stages_begun_;
    leg_ = leg;
    aim_ = {0, block.in_periods};
    at_aim_ = true;
    log_offset_ = 0;
  }
  leg_.log = leg.log;
  if (leg.log.every > 0 && aim_.value == 0) write_log();
  blocks_ = Blocks{.cadence = {block.value}, .origin = aim_.value};
}

void EnsembleSession::begin_stage(const ensemble::Stage& physics) {
  naming_the_system([&] {
    if (stages_begun_ > 0) check_that_some_system_can_take(snapshot().ensemble, physics);
    try {
      simulation_->begin_stage(physics);
    } catch (const ensemble::BadSystem&) {
      if (!skip_invalid_) throw;
      skip_systems_that_cannot_take(physics);
      simulation_->begin_stage(physics);
    }
  });
  in_stage_ = true;
  steps_before_stage_ = simulation_->counts().system_steps;
  if (!physics.rv_times.empty()) rv_times_ = physics.rv_times;
}

/// One that has moved is left to the engine, which stops it as it would in a run file's run.
void EnsembleSession::skip_systems_that_cannot_take(const ensemble::Stage& physics) {
  ensemble::Ensemble all = snapshot().ensemble;
  for (std::size_t system = 0; system < all.size(); ++system) {
    if (all.statuses[system] == Status::disabled || all.times[system] != start_times_[system])
      continue;
    try {
      check_system(all, system, physics);
    } catch (const ensemble::BadSystem& error) {
      faults_.emplace(system, error.what());
      all.statuses[system] = Status::disabled;
    }
  }
  simulation_->edit(std::move(all));
  leave_stage();
}

bool EnsembleSession::go_on(const EnsembleLeg& leg, bool aim_in_periods) {
  if (!in_stage_) return false;
  ensemble::Stage done = leg_.physics;
  ensemble::Span aim{simulation_->longest_duration(aim_in_periods), aim_in_periods};
  if (simulation_->counts().active > 0) {
    if (aim_.in_periods != aim_in_periods) return false;
    aim = aim_;
    // A duration counts from where the systems are, which must then be the same for all.
    if (!leg.physics.until) {
      if (!at_aim_) return false;
      done.until.reset();
      done.duration = {std::copysign(aim.value, leg.physics.duration.value), aim.in_periods};
    }
  }
  std::optional<ensemble::Stage> whole = joined(done, leg);
  if (!whole || !simulation_->move_end(*whole)) return false;
  leg_.physics = std::move(*whole);
  aim_ = {std::min(aim.value, simulation_->longest_duration(aim_in_periods)), aim_in_periods};
  return true;
}

void EnsembleSession::begin_the_rest() {
  ensemble::Stage rest = leg_.physics;
  if (!rest.take_up.empty()) {
    throw RunError(
        "A stage with take_up cannot go on after an edit. Leave the loop over blocks first.");
  }
  if (!rest.until) rest.duration.value -= std::copysign(aim_.value, rest.duration.value);
  begin_stage(rest);
  leg_.physics = std::move(rest);
  log_offset_ += std::exchange(aim_.value, 0);
}

bool EnsembleSession::advance(Observer& observer) {
  std::optional<Blocks> blocks = std::exchange(blocks_, std::nullopt);
  if (!blocks) return false;
  if (!in_stage_) {
    begin_the_rest();
    blocks = Blocks{.cadence = blocks->cadence};
  } else if (blocks->done > 0 && simulation_->counts().active == 0) {
    return false;
  }
  tune_for_workload();
  const double length = simulation_->longest_duration(aim_.in_periods);
  const double left = length - blocks->origin;
  blocks->done = blocks->cadence.next(blocks->done, left);
  const double end = blocks->done < left ? std::min(blocks->origin + blocks->done, length) : length;
  do {
    const double aimed = log_offset_ + aim_.value;  // An interrupt may have left its row unwritten.
    const double logged = at_aim_ ? leg_.log.next(aimed, log_offset_ + end) : aimed;
    aim_.value = logged == log_offset_ + end ? end : logged - log_offset_;
    if (!reach_aim(aim_.value == length, observer)) return false;
    if (leg_.log.due(logged)) write_log();
  } while (aim_.value != end && simulation_->counts().active > 0);
  if (aim_.value != length) blocks_ = blocks;
  if (simulation_->counts().active == 0) warn_of_doubts(observer);
  return true;
}

/// Once for each kind, since a fit may meet them in every call.
void EnsembleSession::warn_of_doubts(Observer& observer) {
  const auto doubts = doubts_about(snapshot(), {}, "events");
  for (std::size_t kind = 0; kind < doubts.size(); ++kind) {
    if (doubts[kind] && !std::exchange(has_warned_[kind], true)) observer.warn(*doubts[kind]);
  }
}

void EnsembleSession::tune_for_workload() {
  const ensemble::Workload& workload = simulation_->workload();
  if (tuned_for_ && are_alike(workload, *tuned_for_)) return;
  tuning_.begin(pins_.value().applied_to(simulation_->proposal()), wisdom_key_of(workload, device_),
                0, std::min(simulation_->expected_work(), endless));
  tuned_for_ = workload;
}

bool EnsembleSession::reach_aim(bool is_end, Observer& observer) {
  if (observer.stop_requested()) return at_aim_ = false;
  is_end ? simulation_->aim_at_end() : simulation_->aim_at(aim_);
  at_aim_ = false;
  logged_ = logged_ && simulation_->arrived();
  const Stopwatch stopwatch;
  drive_to_aim(*simulation_, tuning_.tuner(), [&](std::int64_t /*done*/) {
    const std::int64_t steps = simulation_->counts().system_steps - steps_before_stage_;
    observer.progress(
        {.stage = label_, .done = steps, .total = std::max(steps, simulation_->expected_work())});
    return !observer.stop_requested();
  });
  const double seconds = stopwatch.seconds();
  seconds_ += seconds;
  if ((unsaved_seconds_ += seconds) > seconds_between_saves) {
    tuning_.save();
    unsaved_seconds_ = 0;
  }
  return at_aim_ = simulation_->arrived();
}

void EnsembleSession::write_log() {
  if (!std::exchange(logged_, true))
    log_.write(label_,
               ensemble_log_row(gauges_of(snapshot(), start_times_), simulation_->counts()));
}

NumberArray EnsembleSession::array(std::string_view name) {
  if (name == "rv_times") return {{rv_times_.size()}, rv_times_};
  if (name == "transit_times")
    return transit_time_array(start_times_.size(), most_bodies_, findings().transits);
  if (name == "radial_velocities") {
    return radial_velocity_array(start_times_.size(), rv_times_, findings().radial_velocities);
  }
  return snapshot_array(name, snapshot(), faults_);
}

std::vector<std::uint8_t> EnsembleSession::active() {
  std::vector<std::uint8_t> flags;
  for (const Status status : snapshot().ensemble.statuses)
    flags.push_back(status == Status::disabled ? 0 : 1);
  return flags;
}

std::vector<std::string_view> EnsembleSession::statuses() {
  std::vector<std::string_view> words;
  for (const Status status : snapshot().ensemble.statuses) words.push_back(to_string(status));
  return words;
}

std::vector<std::string_view> EnsembleSession::reasons() {
  std::vector<std::string_view> words;
  for (const ensemble::Reason reason : snapshot().reasons) {
    words.push_back(reason == ensemble::Reason::none ? "" : to_string(reason));
  }
  for (const auto& [system, message] : faults_) words.at(system) = "invalid";
  return words;
}

NumberArrays EnsembleSession::elements(Node style) {
  const Field given(style);
  const Field output = *Field(settings_.tree).find("output");
  // With elements = false, [output] names no style.
  const bool has_style = output.find("elements")->node().as<std::string>() != nullptr;
  inherit_element_style(given, has_style ? output : *Field(settings_.tree).find("system"));
  return element_arrays(snapshot(), read_element_style(given), faults_);
}

std::vector<Quantity> EnsembleSession::quantities() {
  const Gauges gauges = gauges_of(snapshot(), start_times_);
  std::vector<Quantity> all = name_quantities(gauges, simulation_->counts());
  all.push_back({"time", gauges.time()});
  return all;
}

Summary EnsembleSession::summary() {
  Summary summary = summarise_ensemble(snapshot(), simulation_->counts(), start_times_, seconds_);
  summary.device = device_.label;
  if (tuned_for_) summary.plan = tuning_.tuner().best();
  summary.finished = simulation_->counts().active == 0;
  return summary;
}

}  // namespace warpstep::run
