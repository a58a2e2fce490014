#include "ensemble/simulation.hpp"

#include <omp.h>

#include <algorithm>
#include <deque>
#include <tuple>
#include <utility>

#include "core/take_oldest.hpp"
#include "ensemble/archive.hpp"
#include "ensemble/course.hpp"
#include "ensemble/cpu/cpu_engine.hpp"
#include "ensemble/cuda/gpu_engine.hpp"
#include "ensemble/planning.hpp"
#include "ensemble/scheduler.hpp"

namespace warpstep::ensemble {
namespace {

/// Both are ordered by system, and within a system `later` follows.
template <class Item>
void merge_into(std::vector<Item>& items, std::vector<Item> later) {
  if (items.empty()) {
    items = std::move(later);
    return;
  }
  const auto middle = items.insert(items.end(), later.begin(), later.end());
  std::ranges::inplace_merge(items, middle, {}, &Item::system);
}

bool is_same_rule(const std::optional<Rule>& a, const std::optional<Rule>& b) {
  return a && b ? a->threshold == b->threshold && a->action == b->action : !a && !b;
}

/// The bindings name every member, so that a new one cannot be forgotten here.
bool differ_only_in_length(const Stage& a, const Stage& b) {
  const auto settings = [](const Stage& stage) {
    const auto& [method, dt, corrector, eta, min_dt, tolerance, duration, until, run_inactive,
                 take_up, stops, megno, extremes, transits, rv_times] = stage;
    return std::tie(method, dt.value, dt.in_periods, corrector, eta, min_dt, tolerance,
                    run_inactive, take_up, megno, extremes, transits, rv_times);
  };
  const auto& [collision, close_encounter, ejection, crossing, energy_error] = a.stops;
  return settings(a) == settings(b) && is_same_rule(collision, b.stops.collision) &&
         is_same_rule(close_encounter, b.stops.close_encounter) &&
         is_same_rule(ejection, b.stops.ejection) && is_same_rule(crossing, b.stops.crossing) &&
         is_same_rule(energy_error, b.stops.energy_error);
}

}  // namespace

class Simulation::Run {
 public:
  Run(Device device, std::optional<std::size_t> memory_limit)
      : device_(std::move(device)), memory_limit_(memory_limit.value_or(SIZE_MAX)) {}

  void refill(Ensemble ensemble) {
    validate(ensemble);
    scheduler.reset();
    archive.reset();
    earlier_steps_ = 0;
    history_ = {};
    findings_ = {};
    snapshot_ = {};
    adopt(std::move(ensemble));
  }

  void edit(Ensemble ensemble) {
    validate(ensemble);
    if (ensemble.starts != snapshot_.ensemble.starts) {
      throw InputError("An edit cannot change the number of systems or of their bodies.");
    }
    end_stage();
    adopt(std::move(ensemble));
  }

  void restore(State state, const Stage& stage) {
    validate(state);
    if (state.stage) {
      validate(stage);
      validate(state, stage);
    }
    snapshot_ = std::move(state.snapshot);
    history_ = std::move(state.history);
    findings_ = std::move(state.findings);
    earlier_steps_ = state.system_steps;
    if (!state.stage) return;
    archive.emplace(snapshot_, history_, brief_for(stage), *state.stage, host_threads());
    schedule();
  }

  void begin_stage(const Stage& stage) {
    validate(stage);
    snapshot();
    check_systems(stage);
    end_stage();  // Two stages may not fit in memory at once.
    archive.emplace(snapshot_, history_, brief_for(stage), stage, host_threads());
    schedule();
  }

  bool move_end(const Stage& stage) {
    if (!scheduler || !differ_only_in_length(stage, rig_->stage)) return false;
    validate(stage);
    scheduler->look();
    const std::int64_t counted = counted_steps();
    if (!archive->move_end(stage)) return false;
    earlier_steps_ = counts().system_steps - (counted - counted_steps());
    schedule();
    return true;
  }

  const Snapshot& snapshot() {
    if (scheduler && stale) {
      scheduler->look();
      archive->publish(snapshot_, history_);
      stale = false;
    }
    return snapshot_;
  }

  Snapshot glance() {
    Snapshot copy = snapshot_;
    if (!scheduler || !stale) return copy;
    scheduler->look();
    History history = history_;
    archive->publish(copy, history);
    return copy;
  }

  State state() {
    if (scheduler) scheduler->look();
    return {snapshot_, history_, findings_, counts().system_steps,
            scheduler ? std::optional(archive->state()) : std::nullopt};
  }

  Findings& findings() {
    if (!archive) return findings_;
    Findings latest = archive->report();
    merge_into(findings_.events, std::move(latest.events));
    merge_into(findings_.transits, std::move(latest.transits));
    merge_into(findings_.radial_velocities, std::move(latest.radial_velocities));
    return findings_;
  }

  [[nodiscard]] Counts counts() const {
    Counts counts = scheduler ? scheduler->counts() : count_statuses(snapshot_.ensemble);
    counts.system_steps += earlier_steps_;
    return counts;
  }

  [[nodiscard]] tune::Proposal proposal() const { return propose_on(device_, workload); }

  /// For a change to which records the archive has.
  template <class Change>
  void relist(Change change) {
    scheduler.value().let_go();
    change(*archive);
    scheduler->take_stock();
    stale = true;
  }

  [[nodiscard]] std::size_t memory() const {
    return rig_ && rig_->engine ? rig_->engine->memory() : 0;
  }

  std::optional<Archive> archive;
  std::optional<Scheduler> scheduler;  ///< There is one in a stage, and none between stages.
  Census census{};
  Workload workload;
  int threads_beside_card = omp_get_max_threads();
  std::deque<tune::Cost> costs;
  bool stale = true;  ///< Whether the snapshot is behind the records.

 private:
  /// A device made ready for a stage. It serves again for one of another length or other systems.
  struct Rig {
    Stage stage;
    double light_speed;
    Brief brief;
    std::unique_ptr<Engine> engine{};
    tune::Plan first_plan{};
    std::size_t room = 0;
  };

  void adopt(Ensemble ensemble) {
    ensemble.statuses.resize(ensemble.size(), Status::inactive);
    ensemble.bodies.radii.resize(ensemble.bodies.size());
    snapshot_.gone.resize(ensemble.bodies.size());
    snapshot_.reasons.resize(ensemble.size());
    snapshot_.energy_errors.resize(ensemble.size());
    for (std::size_t system = 0; system < ensemble.size(); ++system) {
      if (ensemble.statuses[system] != Status::disabled) snapshot_.reasons[system] = Reason::none;
    }
    snapshot_.ensemble = std::move(ensemble);
  }

  /// In this stage. Moving its end takes back the last step of each system that had ended.
  [[nodiscard]] std::int64_t counted_steps() const {
    std::int64_t steps = 0;
    for (std::size_t index = 0; index < archive->size(); ++index) {
      steps += static_cast<std::int64_t>((*archive)[index].ledger().counted_steps);
    }
    return steps;
  }

  void end_stage() {
    snapshot();
    findings();
    earlier_steps_ = counts().system_steps;
    scheduler.reset();
    archive.reset();
  }

  const Brief& brief_for(const Stage& stage) {
    const Ensemble& ensemble = snapshot_.ensemble;
    if (!rig_ || !differ_only_in_length(stage, rig_->stage) ||
        rig_->brief.job.gravity != ensemble.gravity || rig_->light_speed != ensemble.light_speed) {
      rig_.emplace(Rig{stage, ensemble.light_speed, Brief(ensemble, stage)});
    }
    return rig_->brief;
  }

  void schedule() {
    census = {};
    for (std::size_t index = 0; index < archive->size(); ++index)
      ++census[(*archive)[index].size()];
    const auto& [job, epochs] = rig_->brief;
    const int typical_bodies = std::exchange(workload, describe(census, job)).typical_bodies;
    if (!rig_->engine) {
      const auto* cpu = std::get_if<CpuDevice>(&device_);
      rig_->engine = cpu != nullptr
                         ? cpu::make_engine(job, epochs, *cpu)
                         : cuda::make_engine(job, epochs, workload, std::get<GpuDevice>(device_));
      rig_->room = std::min(rig_->engine->capacity(), memory_limit_);
    }
    if (rig_->first_plan.empty() || workload.typical_bodies != typical_bodies) {
      rig_->first_plan = proposal().guess;
    }
    stale = true;
    scheduler.emplace(*archive, *rig_->engine, rig_->first_plan, rig_->room);
  }

  [[nodiscard]] int host_threads() const {
    const auto* cpu = std::get_if<CpuDevice>(&device_);
    return cpu != nullptr ? cpu->threads : threads_beside_card;
  }

  /// What a system has become in an earlier stage is no fault of the input. If it cannot go on, it
  /// stops, and the others do not.
  void check_systems(const Stage& stage) const {
    const Ensemble& ensemble = snapshot_.ensemble;
    for (std::size_t system = 0; system < ensemble.size(); ++system) {
      const bool has_run = !history_.accounts.empty() && history_.accounts[system].period > 0;
      if (!has_run && takes(stage, ensemble.statuses[system], snapshot_.reasons[system])) {
        check_system(ensemble, system, stage);
      }
    }
  }

  Device device_;
  std::size_t memory_limit_;
  std::optional<Rig> rig_;
  Snapshot snapshot_;
  History history_;
  Findings findings_;
  std::int64_t earlier_steps_ = 0;
};

Simulation::Simulation(Ensemble ensemble, const Device& device,
                       std::optional<std::size_t> memory_limit)
    : run_(std::make_unique<Run>(device, memory_limit)) {
  refill(std::move(ensemble));
}

Simulation::Simulation(Ensemble ensemble, const Stage& stage, const Device& device,
                       std::optional<std::size_t> memory_limit)
    : Simulation(std::move(ensemble), device, memory_limit) {
  begin_stage(stage);
}

Simulation::Simulation(State state, const Stage& stage, const Device& device,
                       std::optional<std::size_t> memory_limit)
    : run_(std::make_unique<Run>(device, memory_limit)) {
  run_->restore(std::move(state), stage);
}

Simulation::Simulation(Simulation&&) noexcept = default;
Simulation& Simulation::operator=(Simulation&&) noexcept = default;
Simulation::~Simulation() = default;

void Simulation::limit_host_threads(int threads) { run_->threads_beside_card = threads; }
void Simulation::begin_stage(const Stage& stage) { run_->begin_stage(stage); }
bool Simulation::move_end(const Stage& stage) { return run_->move_end(stage); }
void Simulation::refill(Ensemble ensemble) { run_->refill(std::move(ensemble)); }
void Simulation::edit(Ensemble ensemble) { run_->edit(std::move(ensemble)); }

void Simulation::aim_at(Span elapsed) {
  if (!(elapsed.value >= 0)) throw InputError("The span to aim at cannot be negative.");
  run_->scheduler.value().aim_at(elapsed);
}

void Simulation::aim_at_end() { aim_at({.value = infinity}); }
bool Simulation::arrived() const { return running() == 0; }
std::int64_t Simulation::running() const {
  return run_->scheduler ? run_->scheduler->running() : 0;
}

void Simulation::advance(std::int64_t work, const tune::Plan& plan) {
  run_->stale = run_->stale || !arrived();
  run_->costs.push_back(run_->scheduler.value().advance(work, plan));
}

std::optional<tune::Cost> Simulation::collect(bool /*wait*/) { return take_oldest(run_->costs); }

Counts Simulation::counts() const { return run_->counts(); }

std::int64_t Simulation::expected_work() const {
  return static_cast<std::int64_t>(std::min(run_->archive.value().expected_steps(), 0x1p62));
}

double Simulation::longest_duration(bool in_periods) const {
  return run_->archive.value().longest_duration(in_periods);
}

const Snapshot& Simulation::snapshot() { return run_->snapshot(); }
Findings Simulation::take_findings() { return std::exchange(run_->findings(), {}); }
const Findings& Simulation::findings() { return run_->findings(); }
State Simulation::state() { return run_->state(); }
Snapshot Simulation::glance() { return run_->glance(); }

Loan Simulation::lend(std::size_t count) {
  Loan loan;
  run_->relist([&](Archive& archive) { loan = archive.lend(count); });
  return loan;
}

void Simulation::take_back(const Loan& loan) {
  run_->relist([&](Archive& archive) { archive.take_back(loan); });
}

void Simulation::host(const Loan& loan) {
  run_->relist([&](Archive& archive) { archive.host(loan); });
}

Loan Simulation::send_home() {
  Loan loan;
  run_->relist([&](Archive& archive) { loan = archive.send_home(); });
  return loan;
}

const Census& Simulation::census() const { return run_->census; }
const Workload& Simulation::workload() const { return run_->workload; }
tune::Proposal Simulation::proposal() const { return run_->proposal(); }
std::size_t Simulation::batches() const { return run_->scheduler.value().batches(); }
std::size_t Simulation::memory() const { return run_->memory(); }

}  // namespace warpstep::ensemble
