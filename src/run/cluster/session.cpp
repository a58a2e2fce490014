#include "run/cluster/session.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <tuple>

#include "core/stopwatch.hpp"
#include "run/cluster/externals.hpp"
#include "run/cluster/fates.hpp"
#include "run/cluster/quantities.hpp"
#include "run/keys.hpp"
#include "warpstep/tune/driver.hpp"

namespace warpstep::run {
namespace {

/// Raised whenever something that `save` stores under "cluster/session/" changes its meaning.
constexpr std::uint32_t cluster_session_version = 1;

void keep_only(Node& table, const Words& keys) {
  std::erase_if(*table.as<Node::Table>(),
                [&](const Node& entry) { return std::ranges::count(keys, entry.key) == 0; });
}

void check_session_tables(const Field& root) {
  if (const std::optional<Field> stage = root.find("stage")) {
    stage->refuse("is not for the constructor. Give each stage's keys to run, like run(time=1.0).");
  }
  root.allow({"kind", "precision", "system", "tracers", "external", "output", "plan"});
  if (const std::optional<Field> kind = root.find("kind")) std::ignore = kind->choice({"cluster"});
}

void drop_file_keys(const Field& table, Observer& observer) {
  for (const std::string_view key : {"folder", "frames_every", "checkpoint_seconds"}) {
    const std::optional<Field> field = table.find(key);
    if (!field) continue;
    observer.warn(field->message(
        "has no effect: only warpstep.run writes an output folder. Here, loop over blocks."));
    std::erase_if(*table.node().as<Node::Table>(),
                  [&](const Node& entry) { return entry.key == key; });
  }
}

/// `log_every` stands among a stage's keys or in its `output`. Takes both out of the keys.
std::optional<Cadence> take_log_cadence(Node& keys, const Span& span, Observer& observer) {
  const Field table(keys);
  std::optional<Cadence> given;
  const auto read = [&](const Field& output) {
    drop_file_keys(output, observer);
    if (output.find("log_every")) given = read_cadence(*output.find("log_every"), span);
  };
  if (const std::optional<Field> output = table.find("output")) {
    read(*output);
    output->allow({"log_every"});
  }
  read(table);
  std::erase_if(*keys.as<Node::Table>(), [](const Node& entry) {
    return entry.key == "log_every" || entry.key == "output";
  });
  return given;
}

bool gives_only_a_length(const Field& keys) {
  return std::ranges::all_of(*keys.node().as<Node::Table>(), [](const Node& entry) {
    return entry.key == "time" || entry.key == "until";
  });
}

}  // namespace

ClusterSession::ClusterSession(Settings settings, std::optional<BodyArrays> bodies,
                               const RunOptions& options, Observer& observer)
    : settings_(std::move(settings)) {
  const Listening listening(*this, observer);
  settings_.file = "Cluster";  // For messages.
  const Field root(settings_.tree);
  check_session_tables(root);
  if (const std::optional<Field> output = root.find("output")) drop_file_keys(*output, observer);
  ChosenDevice device = choose_device(options, observer);
  std::optional<ClusterStart> given;
  if (bodies) given = to_start(std::move(*bodies));
  ClusterSource source =
      read_cluster_source(root, settings_.file.parent_path(), observer, std::move(given));
  call_start_ = time_ = source.start.time;
  const Cadence usual_rows{root.get("output", Node::Table{}).get("log_every", 0.0).non_negative()};
  const ClusterStage first{
      .label = "0", .span = {time_, time_, 0}, .physics = {}, .intervals = {usual_rows, {}}};
  setup_ = set_up(settings_, read_model(std::move(source), first), std::move(device), observer,
                  gives_up());
  keep_only(settings_.tree, {"precision", "system", "external", "output", "plan"});
  Node& system = *settings_.tree.find("system");
  keep_only(system, {"softening", "tracer_mass", "radius"});
  system.set("G", setup().simulation.system().gravitational_constant);
}

ClusterSession::ClusterSession(std::span<const std::byte> saved, const RunOptions& options,
                               Observer& observer) {
  Archive archive =
      Archive::from_bytes({reinterpret_cast<const char*>(saved.data()), saved.size()});
  ClusterStage present;
  serialize(archive, present);
  settings_ = parse_settings(archive.get<std::string>("cluster/session/settings"), "Cluster");
  ClusterSource source = read_cluster_source(Field(settings_.tree), {}, observer, ClusterStart{});
  setup_ = restore(archive, 0, settings_, read_model(std::move(source), present),
                   choose_device(options, observer), observer, gives_up());
  setup().isolated = archive.get<std::uint8_t>("cluster/session/isolated") != 0;
  call_start_ = time_;
  try {
    setup().simulation.aim_at(archive.get<double>("cluster/session/aim"));
  } catch (const RunError&) {  // NOLINT(bugprone-empty-catch)
    // It had stalled, and will say so again when it is run.
  }
}

std::vector<std::byte> ClusterSession::save() {
  Archive archive;
  serialize(archive, stage());
  setup().store(archive);
  archive("cluster/session/settings", to_toml(settings_.tree));
  archive("cluster/session/isolated", static_cast<std::uint8_t>(setup().isolated));
  archive("cluster/session/aim", setup().simulation.aim());
  const std::string text = archive.bytes();
  const std::span bytes = std::as_bytes(std::span(text));
  return {bytes.begin(), bytes.end()};
}

void ClusterSession::serialize(Archive& archive, ClusterStage& present) {
  archive.version("cluster/session/version", cluster_session_version);
  archive("cluster/session/label", present.label);
  archive.as<double>("cluster/session/span", present.span);
  archive("cluster/session/log_every", present.intervals.log.every);
  archive("cluster/session/eta", present.physics.eta);
  archive("cluster/session/max_dt", present.physics.max_dt);
  archive("cluster/session/min_dt", present.physics.min_dt);
  archive("cluster/session/escape_radius", present.physics.escape_radius);
  archive("cluster/session/on_collision", present.physics.on_collision);
  archive("cluster/session/stages_begun", stages_begun_);
  archive("cluster/session/time", time_);
  archive("cluster/session/seconds", seconds_);
  archive("cluster/session/last_length", last_length_);
  archive("cluster/session/logged_time", logged_time_);
  archive("cluster/session/reported_events", reported_events_);
}

cluster::GivesUp ClusterSession::gives_up() const {
  return [this] { return listener_ != nullptr && listener_->stop_requested(); };
}

ClusterModel ClusterSession::read_model(ClusterSource source, ClusterStage first) {
  const Field root(settings_.tree);
  const Field output = root.get("output", Node::Table{});
  output.allow({"log_every", "lagrangian"});
  first.physics.fields =
      read_externals_in(root, source.start.units.gravity, first.label, stage_number());
  return {.precision = read_precision(root),
          .source = std::move(source),
          .stages = {std::move(first)},
          .mass_fractions = read_mass_fractions(output)};
}

void ClusterSession::begin(Node keys, const std::optional<Field>& every, Observer& observer) {
  cluster::Simulation& simulation = setup().simulation;
  if (stages_begun_ > 0 && keys.as<Node::Table>()->empty()) keys.set("until", stage().span.end);
  const Field table(keys), root(settings_.tree);
  const Span call = read_span(table, time_);
  if (every) std::ignore = every->positive();
  const Cadence blocks = every ? read_cadence(*every, call) : Cadence{};
  const std::optional<Cadence> given_rows = take_log_cadence(keys, call, observer);
  const bool goes_on = gives_only_a_length(table);
  const Cadence usual_rows = read_cadence(*root.find("output")->find("log_every"), call);
  const Cadence rows = given_rows.value_or(goes_on ? stage().intervals.log : usual_rows);

  if (!goes_on) {
    const bool has_radii = !simulation.snapshot().bodies.radii.empty();
    ClusterStage next = read_cluster_stage(table, time_, has_radii, observer);
    const std::optional<Field> name = table.find("name");
    next.label = name ? name->name() : std::to_string(stages_begun_);
    next.physics.fields = read_externals_in(root, simulation.system().gravitational_constant,
                                            next.label, stages_begun_);
    if (simulation.system().precision == Precision::mixed) warn_of_small_eta(table, observer);
    restart(simulation.snapshot(), simulation.system(), std::move(next));
  } else if (const Span& span = stage().span;
             simulation.stopped() || (time_ != span.start && call.duration * span.duration < 0)) {
    ClusterStage next = stage();
    next.span = call;
    next.physics.duration = call.duration;
    restart(simulation.snapshot(), simulation.system(), std::move(next));
  } else {
    lengthen(call, table.find("until").has_value());
  }
  if (!goes_on || stages_begun_ == 0) ++stages_begun_;
  stage().intervals.log = rows;
  blocks_ = blocks;
  call_start_ = time_;
  if (call.duration != 0) last_length_ = call.duration;
  asked_length_ += std::abs(call.duration);
  log_if_due(!logged_time_);
}

void ClusterSession::lengthen(const Span& call, bool until) {
  Span span = stage().span;
  if (time_ != span.end) span.duration = time_ - span.start;
  span.duration = until ? call.end - span.start : span.duration + call.duration;
  span.end = call.duration == 0 ? time_ : until ? call.end : span.start + span.duration;
  if (call.duration != 0) setup().simulation.set_duration(span.duration);
  stage().span = span;
}

bool ClusterSession::advance(Observer& observer) {
  const double end = stage().span.end;
  if (time_ == end || setup().simulation.stopped()) return false;
  const double block = blocks_.next(time_ - call_start_, end - call_start_);
  const double block_end = block == end - call_start_ ? end : call_start_ + block;
  prepare_tuner();
  summary_.reset();
  log_if_due(false);  // An interrupt may have cut it short.
  while (time_ != block_end && step_to(stage().intervals.log.next(time_, block_end), observer)) {
    log_if_due(false);
    if (observer.stop_requested()) break;
  }
  conclude_run(observer);
  return true;
}

/// A tuner spends a share of the work that it expects, so a new one takes over whenever the runs
/// have outgrown that. It goes on from the findings of the last.
void ClusterSession::prepare_tuner() {
  if (has_tuner_ && asked_length_ <= tuned_length_) return;
  const tune::Proposal proposal = setup().proposal();
  if (asked_length_ > tuned_length_ || !tuning_.serves(proposal.space)) {
    tuning_.begin(proposal, setup().wisdom_key(), work_,
                  setup().simulation.expected_work(asked_length_));
    tuned_length_ = 2 * asked_length_ - std::abs(stage().span.end - time_);
  }
  has_tuner_ = true;
}

bool ClusterSession::step_to(double time, Observer& observer) {
  cluster::Simulation& simulation = setup().simulation;
  const double end = stage().span.end;
  const auto goes_on = [&](std::int64_t /*done*/) {
    const double now = simulation.time();
    const double done = std::max((now - call_start_) / (end - call_start_), 0.0);
    observer.progress(progress_in_time(stage().label, done, 1, now));
    return !simulation.arrived() && !observer.stop_requested();
  };
  const double last_aim = simulation.aim();
  const Stopwatch stopwatch;
  try {
    simulation.aim_at(time == end ? simulation.end_time() : time);
    if (goes_on(0)) work_ += tune::drive(simulation, tuning_.tuner(), endless, goes_on);
  } catch (const RunError&) {
    if (simulation.has_passed(time_)) time_ = simulation.time();
    tuned_length_ = 0;  // This tuner waits for batches that it will never hear of.
    throw;
  }
  seconds_ += stopwatch.seconds();
  if (!simulation.arrived()) {
    simulation.aim_at(last_aim);
    if (simulation.has_passed(last_aim)) time_ = simulation.time();
    return false;
  }
  time_ = time;
  if (!simulation.stopped()) return true;
  time_ = simulation.snapshot().time;
  log_if_due(true);
  return false;
}

void ClusterSession::log_if_due(bool always) {
  const Cadence rows = stage().intervals.log;
  if (rows.every == 0 || logged_time_ == time_ || !(always || rows.due(time_))) return;
  log_.write(stage().label, log_row(setup(), time_));
  logged_time_ = time_;
}

void ClusterSession::conclude_run(Observer& observer) {
  if (observer.stop_requested()) return;
  cluster::Simulation& simulation = setup().simulation;
  std::vector<cluster::Event> events = simulation.events(reported_events_);
  reported_events_ += events.size();
  if (events.empty() && simulation.stopped()) events = simulation.contacts();
  if (expects_collisions_) {
    std::erase_if(events,
                  [](const auto& one) { return one.kind == cluster::Event::Kind::collision; });
  }
  report_events(events, setup(), "Cluster.events", observer);

  // A look costs as much as two steps of every body, and a file as much as a millisecond's steps.
  const cluster::Workload& workload = simulation.workload();
  const std::int64_t steps = simulation.counts().particle_steps;
  if (!warned_of_energy_ &&
      steps - checked_steps_ > 500 * (workload.stars + workload.tracers + 20)) {
    checked_steps_ = steps;
    warned_of_energy_ = warn_of_energy_error(summary(), observer);
  }
  if (seconds_ - kept_seconds_ > 0.2) {
    kept_seconds_ = seconds_;
    tuning_.save();
  }
}

std::vector<Quantity> ClusterSession::quantities() const {
  std::vector<Quantity> quantities = step_counts(setup_.value().simulation.counts());
  quantities.insert(quantities.end(), {{"time", time_}, {"seconds", seconds_}});
  return quantities;
}

Summary ClusterSession::summary() {
  if (!summary_) {
    summary_ = summarise(setup(), time_, true);
    summary_->seconds = seconds_;
    summary_->plan = has_tuner_ ? tuning_.tuner().best() : setup().proposal().guess;
  }
  return *summary_;
}

}  // namespace warpstep::run
