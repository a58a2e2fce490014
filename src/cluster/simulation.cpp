#include "cluster/simulation.hpp"

#include <algorithm>
#include <cmath>
#include <deque>
#include <limits>
#include <utility>

#include "cluster/conversion.hpp"
#include "cluster/leg.hpp"
#include "core/take_oldest.hpp"
#include "warpstep/error.hpp"

namespace warpstep::cluster {
namespace {

double total_energy(const Snapshot& snapshot) {
  return snapshot.kinetic_energy + snapshot.potential_energy + snapshot.field_energy;
}

/// Keeps mass, momentum and volume.
void merge(Snapshot& snapshot, std::size_t lost, std::size_t kept) {
  auto& [masses, positions, velocities, radii] = snapshot.bodies;
  masses[kept] += masses[lost];
  const double share = masses[lost] / masses[kept];
  positions[kept] = positions[kept] + share * (positions[lost] - positions[kept]);
  velocities[kept] = velocities[kept] + share * (velocities[lost] - velocities[kept]);
  radii[kept] = std::cbrt(std::pow(radii[kept], 3) + std::pow(radii[lost], 3));
  snapshot.gone[lost] = true;
}

void merge_all(Snapshot& snapshot, const std::vector<Event>& collisions,
               std::vector<Event>& events) {
  for (const Event& collision : collisions) {
    auto [kept, lost] = std::minmax({collision.body, collision.other.value()});
    // If they still touch once one has merged, their next step finds it.
    if (snapshot.gone[kept] || snapshot.gone[lost]) continue;
    if (snapshot.bodies.masses[lost] > snapshot.bodies.masses[kept]) std::swap(kept, lost);
    merge(snapshot, lost, kept);
    events.push_back({Event::Kind::merger, collision.time, lost, kept});
  }
}

/// Stops at the greatest count, which a large cluster on a card reaches in a few months.
std::int64_t add_pairs(std::int64_t pairs, std::int64_t steps, std::int64_t stars) {
  constexpr std::int64_t most = std::numeric_limits<std::int64_t>::max();
  return stars > 0 && steps > (most - pairs) / stars ? most : pairs + steps * stars;
}

bool have_same_levels(const Scheme& a, const Scheme& b) {
  return a.min_step == b.min_step && a.tick == b.tick && a.max_level == b.max_level &&
         a.stall_level == b.stall_level;
}

}  // namespace

/// Joins legs into a run: a new one begins with each stage, and after each merger.
class Simulation::Run {
 public:
  Run(System system, Device device, GivesUp gives_up, parallel::Communicator* ranks)
      : system_(std::move(system)),
        device_(std::move(device)),
        ranks_(ranks),
        sum_(make_interruptible_sum(device_, std::move(gives_up), ranks)) {}

  void restore(Record record, Stage stage) {
    if (!is_sound(record)) {
      throw InputError("The parts of the stored state do not fit each other.");
    }
    stage.duration = record.stage_duration;
    leg_ = std::make_unique<Leg>(std::move(record.leg), system_, stage, device_, ranks_, *sum_);
    stage_ = std::move(stage);
    start_ = record.stage_start;
    aim_ = time();
    earlier_ = record.earlier;
    events_ = std::move(record.events);
  }

  Record record() {
    log(leg_->take_events());
    return {leg_->record(), start_, stage_.duration, earlier_, events_};
  }

  void begin_stage(Snapshot start, const Stage& stage) {
    const double time = start.time;
    const std::vector<Event> last = leg_ && is_at_end() ? ending().events : std::vector<Event>{};
    adopt(make_leg(std::move(start), stage), last);
    stage_ = stage;
    start_ = aim_ = time;
  }

  void restart(Snapshot start, System system, const Stage& stage) {
    if (is_at_end()) ending();  // Under the constants that led to it.
    std::swap(system_, system);
    try {
      begin_stage(std::move(start), stage);
    } catch (...) {
      system_ = std::move(system);
      throw;
    }
  }

  void set_duration(double duration) {
    if (duration == stage_.duration) return;
    settle();
    Stage stage = stage_;
    stage.duration = duration;
    const Scheme scheme = leg_->scheme_for(stage);
    const bool turns = (duration < 0) != (stage_.duration < 0);
    if (turns || !have_same_levels(scheme, leg_->scheme())) {
      log(leg_->take_events());
      LegRecord record = leg_->record();
      if (!turns && clock().now > 0 && change_tick(record, scheme.tick, scheme.max_level)) {
        leg_ = std::make_unique<Leg>(std::move(record), system_, stage, device_, ranks_, *sum_);
      } else if (stopped_) {
        return;
      } else {
        adopt(make_leg(leg_->look().snapshot, stage), {});
      }
    }
    stage_ = std::move(stage);
    aim_at(aim_);
    ending_.reset();
  }

  void aim_at(double time) {
    aim_ = stage_.duration >= 0 ? std::min(time, end_time()) : std::max(time, end_time());
    if (has_passed(aim_)) aim_ = this->time();
    collected_.clear();
    settle();
  }

  [[nodiscard]] bool arrived() const {
    return stopped_ || (!clock().halted && clock().next > leg_->tick_of(aim_));
  }

  bool stopped() {
    const bool may_stop = stage_.on_collision == OnCollision::stop && leg_->scheme().collides;
    return stopped_ || (may_stop && is_at_end() && !ending().contacts.empty());
  }

  void advance(std::int64_t work, const tune::Plan& plan) {
    leg_->engine().advance(work, stopped_ ? 0 : leg_->tick_of(aim_), plan);
  }

  std::optional<tune::Cost> collect(bool wait) {
    if (!collected_.empty()) return take_oldest(collected_);
    const std::optional<tune::Cost> cost = leg_->engine().collect(wait);
    if (cost) settle();
    return cost;
  }

  const Snapshot& snapshot() {
    if (is_at_end()) return ending().snapshot;
    const double wanted = arrived() ? aim_ : time();
    if (!snapshot_ || snapshot_->time != wanted) {
      snapshot_.reset();
      snapshot_ = (arrived() ? leg_->look_at(aim_) : leg_->look()).snapshot;
    }
    return snapshot_.value();
  }

  std::vector<Event> events(std::size_t first) {
    log(leg_->take_events());
    const auto from = [&](const std::vector<Event>& all, std::size_t before) {
      return all.begin() +
             static_cast<std::ptrdiff_t>(std::min(all.size(), first - std::min(first, before)));
    };
    std::vector<Event> events(from(events_, 0), events_.cend());
    if (is_at_end()) {
      const std::vector<Event>& last = ending().events;
      events.insert(events.end(), from(last, events_.size()), last.end());
    }
    return events;
  }

  std::vector<Event> contacts() { return stopped() ? ending().contacts : std::vector<Event>{}; }

  Gravity gravity_at(std::vector<Target> targets) {
    return cluster::gravity_at(std::move(targets), snapshot(), system_, stage_.fields, *sum_);
  }

  [[nodiscard]] Counts counts() const {
    return {earlier_.block_steps + clock().block_steps,
            earlier_.particle_steps + clock().particle_steps,
            add_pairs(earlier_.pair_evaluations, clock().particle_steps, leg_->workload().stars)};
  }

  [[nodiscard]] double time() const { return leg_->time(); }
  [[nodiscard]] double end_time() const { return start_ + stage_.duration; }
  [[nodiscard]] double aim() const { return aim_; }
  [[nodiscard]] double duration() const { return stage_.duration; }
  [[nodiscard]] bool has_passed(double time) const { return leg_->tick_of(time) < clock().now; }
  [[nodiscard]] Leg& leg() const { return *leg_; }
  [[nodiscard]] System& system() { return system_; }
  [[nodiscard]] const Device& device() const { return device_; }
  [[nodiscard]] std::size_t memory() const { return leg_->engine().memory() + sum_->memory(); }

 private:
  /// Every body brought to one time for good, so that what its partial step met counts too. The leg
  /// itself is left as it is.
  struct Ending {
    Snapshot snapshot;
    std::vector<Event> events;
    std::vector<Event> contacts;  ///< That stop the run.
    std::unique_ptr<Leg> merged;  ///< Starts from the snapshot, if stars have merged.
  };

  [[nodiscard]] const Clock& clock() const { return leg_->engine().clock(); }

  void log(const std::vector<Event>& events) {
    events_.insert(events_.end(), events.begin(), events.end());
  }

  std::unique_ptr<Leg> make_leg(Snapshot start, const Stage& stage) {
    return std::make_unique<Leg>(std::move(start), system_, stage, device_, ranks_, *sum_);
  }

  /// `last` are the events with which the present leg ends.
  void adopt(std::unique_ptr<Leg> next, const std::vector<Event>& last) {
    if (leg_) {
      log(leg_->take_events());
      earlier_ = counts();
    }
    log(last);
    snapshot_.reset();
    ending_.reset();
    stopped_ = false;
    leg_ = std::move(next);
  }

  /// Deals with what has halted the block steps.
  void settle() {
    if (stopped_ || !clock().halted) return;
    // The batches still in flight find nothing to do.
    while (const auto cost = leg_->engine().collect(true)) collected_.push_back(*cost);
    leg_->check_steps();
    stopped_ = stage_.on_collision != OnCollision::merge || leg_->collisions().empty();
    if (stopped_) return;
    try {
      Ending ending = conclude(leg_->look());
      adopt(std::move(ending.merged), ending.events);
    } catch (const Interrupted&) {  // NOLINT(bugprone-empty-catch)
      // The leg stays halted until the next try, and the caller's batches are all accounted for.
    }
  }

  /// Whether it has come to an end at which partial steps may have met something.
  [[nodiscard]] bool is_at_end() const {
    return stopped_ || (aim_ == end_time() && arrived() && leg_->can_lose_bodies());
  }

  const Ending& ending() {
    if (!ending_) {
      ending_ = conclude(stopped_ ? leg_->look() : leg_->look_at(end_time()));
      ending_->merged.reset();
    }
    return *ending_;
  }

  Ending conclude(Leg::Look look) {
    Ending ending{std::move(look.snapshot), {}, {}, nullptr};
    std::vector<Event> collisions = leg_->collisions();
    for (const Event& event : look.events) {
      const bool of_stars = event.kind == Event::Kind::collision;
      (of_stars ? collisions : ending.events).push_back(event);
      if (!of_stars) ending.snapshot.gone[event.body] = true;
    }
    if (collisions.empty()) return ending;
    std::ranges::stable_sort(collisions, {},
                             [&](const Event& event) { return event.time * stage_.duration; });
    if (stage_.on_collision != OnCollision::merge) {
      ending.events.push_back(collisions.front());
      ending.contacts = std::move(collisions);
      return ending;
    }
    const double energy_before = total_energy(ending.snapshot);
    merge_all(ending.snapshot, collisions, ending.events);
    ending.merged = make_leg(std::move(ending.snapshot), stage_);
    ending.merged->book_merger(energy_before - total_energy(ending.merged->look().snapshot));
    ending.snapshot = ending.merged->look().snapshot;
    return ending;
  }

  System system_;
  Device device_;
  parallel::Communicator* ranks_;
  std::unique_ptr<ForceSum> sum_;
  Stage stage_;
  std::unique_ptr<Leg> leg_;
  double start_ = 0;  ///< Of the stage.
  double aim_ = 0;
  bool stopped_ = false;  ///< By a whole step.
  Counts earlier_;
  std::deque<tune::Cost> collected_;
  std::vector<Event> events_;  ///< But for those of the ending.
  std::optional<Snapshot> snapshot_;
  std::optional<Ending> ending_;
};

Simulation::Simulation(System system, const Stage& stage, const Device& device, GivesUp gives_up,
                       parallel::Communicator* ranks)
    : run_(std::make_unique<Run>(std::move(system), device, std::move(gives_up), ranks)) {
  run_->begin_stage(first_snapshot(run_->system()), stage);
}
Simulation::Simulation(Record record, System system, const Stage& stage, const Device& device,
                       GivesUp gives_up, parallel::Communicator* ranks)
    : run_(std::make_unique<Run>(std::move(system), device, std::move(gives_up), ranks)) {
  run_->restore(std::move(record), stage);
}
Simulation::Simulation(Simulation&&) noexcept = default;
Simulation& Simulation::operator=(Simulation&&) noexcept = default;
Simulation::~Simulation() = default;

void Simulation::begin_stage(const Stage& stage) {
  if (!stopped()) run_->begin_stage(run_->snapshot(), stage);
}
void Simulation::restart(Snapshot start, System system, const Stage& stage) {
  run_->restart(std::move(start), std::move(system), stage);
}
void Simulation::set_duration(double duration) { run_->set_duration(duration); }
void Simulation::aim_at(double time) { run_->aim_at(time); }
bool Simulation::arrived() const { return run_->arrived(); }
bool Simulation::stopped() { return run_->stopped(); }
void Simulation::advance(std::int64_t work, const tune::Plan& plan) { run_->advance(work, plan); }
std::optional<tune::Cost> Simulation::collect(bool wait) { return run_->collect(wait); }
double Simulation::time() const { return run_->time(); }
double Simulation::end_time() const { return run_->end_time(); }
double Simulation::aim() const { return run_->aim(); }
double Simulation::duration() const { return run_->duration(); }
bool Simulation::has_passed(double time) const { return run_->has_passed(time); }
std::vector<Event> Simulation::contacts() { return run_->contacts(); }
Counts Simulation::counts() const { return run_->counts(); }
const Snapshot& Simulation::snapshot() { return run_->snapshot(); }
Snapshot Simulation::sketch() { return run_->leg().sketch(); }
std::vector<Event> Simulation::events(std::size_t first) { return run_->events(first); }
Gravity Simulation::gravity_at(std::vector<Target> targets) {
  return run_->gravity_at(std::move(targets));
}
Record Simulation::record() { return run_->record(); }
const System& Simulation::system() const { return run_->system(); }
const State& Simulation::state() { return run_->leg().state(); }
const Workload& Simulation::workload() const { return run_->leg().workload(); }
std::size_t Simulation::memory() const { return run_->memory(); }

std::int64_t Simulation::expected_work(double duration) const {
  return run_->leg().expected_work(duration);
}

tune::Proposal Simulation::proposal() const {
  if (const auto* cpu = std::get_if<CpuDevice>(&run_->device())) return propose(workload(), *cpu);
  return propose(workload(), tune::query_gpu(std::get<GpuDevice>(run_->device()).index));
}

}  // namespace warpstep::cluster
