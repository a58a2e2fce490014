#include "cluster/simulation.hpp"

#include <algorithm>
#include <cmath>
#include <deque>
#include <utility>

#include "cluster/conversion.hpp"
#include "cluster/leg.hpp"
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

}  // namespace

/// Joins legs into a run: a new one begins with each stage, and after each merger.
class Simulation::Run {
 public:
  Run(System system, const Stage& stage, Device device)
      : system_(std::move(system)),
        device_(std::move(device)),
        sum_(make_force_sum(device_, Precision::full)) {
    begin_stage(first_snapshot(system_), stage);
  }

  void begin_stage(Snapshot start, const Stage& stage) {
    const double time = start.time;
    begin_leg(std::move(start), stage);
    stage_ = stage;
    aim_ = time;
    end_ = time + stage.duration;
    closed_ = false;
  }

  void aim_at(double time) {
    const bool forwards = stage_.duration >= 0;
    aim_ = forwards ? std::clamp(time, aim_, end_) : std::clamp(time, end_, aim_);
    settle();
  }

  [[nodiscard]] bool arrived() const {
    return stopped_ || (!clock().halted && clock().next > leg_->tick_of(aim_));
  }

  void advance(std::int64_t work, const tune::Plan& plan) {
    leg_->engine().advance(work, stopped_ ? 0 : leg_->tick_of(aim_), plan);
  }

  std::optional<tune::Cost> collect(bool wait) {
    if (!collected_.empty()) {
      const tune::Cost cost = collected_.front();
      collected_.pop_front();
      return cost;
    }
    const std::optional<tune::Cost> cost = leg_->engine().collect(wait);
    if (cost) settle();
    return cost;
  }

  const Snapshot& snapshot() {
    const double wanted = arrived() ? aim_ : time();
    if (!stopped_ && (!snapshot_ || snapshot_->time != wanted)) {
      snapshot_.reset();
      snapshot_ = (arrived() ? leg_->look_at(aim_) : leg_->look()).snapshot;
    }
    return snapshot_.value();
  }

  std::vector<Event> take_events() {
    log(leg_->take_events());
    return std::exchange(events_, {});
  }

  [[nodiscard]] Counts counts() const {
    return {earlier_.block_steps + clock().block_steps,
            earlier_.particle_steps + clock().particle_steps,
            earlier_.pair_evaluations + clock().particle_steps * leg_->workload().stars};
  }

  [[nodiscard]] double time() const { return leg_->time(); }
  [[nodiscard]] double end_time() const { return end_; }
  [[nodiscard]] bool stopped() const { return stopped_; }
  [[nodiscard]] Leg& leg() const { return *leg_; }
  [[nodiscard]] const Device& device() const { return device_; }
  [[nodiscard]] std::size_t memory() const { return leg_->engine().memory() + sum_->memory(); }

 private:
  [[nodiscard]] const Clock& clock() const { return leg_->engine().clock(); }

  void log(const std::vector<Event>& events) {
    events_.insert(events_.end(), events.begin(), events.end());
  }

  /// If it throws, the last leg stands.
  void begin_leg(Snapshot start, const Stage& stage) {
    auto next = std::make_unique<Leg>(std::move(start), system_, stage, device_, *sum_);
    if (leg_) {
      log(leg_->take_events());
      earlier_ = counts();
    }
    snapshot_.reset();
    leg_ = std::move(next);
  }

  /// Deals with what halted the block steps, and at the stage's end with the last, partial steps.
  void settle() {
    if (!stopped_ && clock().halted) {
      drain();
      leg_->check_steps();
      conclude(leg_->look());
    }
    if (!stopped_ && !closed_ && aim_ == end_ && arrived() && leg_->can_lose_bodies()) {
      drain();
      closed_ = true;
      conclude(leg_->look_at(end_));
    }
  }

  /// The batches still in flight find nothing to do.
  void drain() {
    while (const auto cost = leg_->engine().collect(true)) collected_.push_back(*cost);
  }

  /// Every body is brought to this time for good, so what its partial step met counts too.
  void conclude(Leg::Look look) {
    Snapshot& snapshot = look.snapshot;
    std::vector<Event> events = leg_->take_events();
    events.insert(events.end(), look.events.begin(), look.events.end());
    std::vector<Event> collisions;
    for (const Event& event : events) {
      if (event.kind == Event::Kind::collision) {
        collisions.push_back(event);
      } else {
        snapshot.gone[event.body] = true;
        events_.push_back(event);
      }
    }
    std::ranges::stable_sort(collisions, {},
                             [&](const Event& event) { return event.time * stage_.duration; });
    if (!collisions.empty() && stage_.on_collision == OnCollision::merge) {
      merge_and_go_on(std::move(snapshot), collisions);
      return;
    }
    stopped_ = !collisions.empty();
    if (stopped_) events_.push_back(collisions.front());
    snapshot_ = std::move(snapshot);
  }

  void merge_and_go_on(Snapshot snapshot, const std::vector<Event>& collisions) {
    const double energy_before = total_energy(snapshot);
    for (const Event& collision : collisions) {
      auto [kept, lost] = std::minmax({collision.body, collision.other.value()});
      // If they still touch once one has merged, their next step finds it.
      if (snapshot.gone[kept] || snapshot.gone[lost]) continue;
      if (snapshot.bodies.masses[lost] > snapshot.bodies.masses[kept]) std::swap(kept, lost);
      merge(snapshot, lost, kept);
      events_.push_back({Event::Kind::merger, collision.time, lost, kept});
    }
    begin_leg(std::move(snapshot), stage_);
    leg_->book_merger(energy_before - total_energy(leg_->look().snapshot));
  }

  System system_;
  Device device_;
  std::unique_ptr<ForceSum> sum_;
  Stage stage_;
  std::unique_ptr<Leg> leg_;
  double aim_ = 0;
  double end_ = 0;
  bool closed_ = false;  ///< The partial steps at the stage's end have been looked at.
  bool stopped_ = false;
  Counts earlier_;
  std::deque<tune::Cost> collected_;
  std::vector<Event> events_;
  std::optional<Snapshot> snapshot_;
};

Simulation::Simulation(System system, const Stage& stage, const Device& device)
    : run_(std::make_unique<Run>(std::move(system), stage, device)) {}
Simulation::Simulation(Simulation&&) noexcept = default;
Simulation& Simulation::operator=(Simulation&&) noexcept = default;
Simulation::~Simulation() = default;

void Simulation::begin_stage(const Stage& stage) {
  if (!stopped()) run_->begin_stage(run_->snapshot(), stage);
}
void Simulation::aim_at(double time) { run_->aim_at(time); }
bool Simulation::arrived() const { return run_->arrived(); }
bool Simulation::stopped() const { return run_->stopped(); }
void Simulation::advance(std::int64_t work, const tune::Plan& plan) { run_->advance(work, plan); }
std::optional<tune::Cost> Simulation::collect(bool wait) { return run_->collect(wait); }
double Simulation::time() const { return run_->time(); }
double Simulation::end_time() const { return run_->end_time(); }
Counts Simulation::counts() const { return run_->counts(); }
const Snapshot& Simulation::snapshot() { return run_->snapshot(); }
std::vector<Event> Simulation::take_events() { return run_->take_events(); }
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
