#include "ensemble/simulation.hpp"

#include <omp.h>

#include <algorithm>
#include <deque>
#include <utility>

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

}  // namespace

class Simulation::Run {
 public:
  Run(Ensemble ensemble, const Stage& stage, Device device, std::optional<std::size_t> memory_limit)
      : device_(std::move(device)), memory_limit_(memory_limit) {
    validate(ensemble);
    ensemble.statuses.resize(ensemble.size(), Status::inactive);
    ensemble.bodies.radii.resize(ensemble.bodies.size());
    snapshot_.gone.resize(ensemble.bodies.size());
    snapshot_.reasons.resize(ensemble.size());
    snapshot_.energy_errors.resize(ensemble.size());
    snapshot_.ensemble = std::move(ensemble);
    begin_stage(stage);
  }

  void begin_stage(const Stage& stage) {
    validate(stage);
    if (scheduler) snapshot();
    check_systems(stage);
    if (scheduler) {
      gather_findings();
      earlier_steps = counts().system_steps;
    }

    scheduler.reset();  // Two stages may not fit in memory at once.
    const auto* cpu = std::get_if<CpuDevice>(&device_);
    archive.emplace(snapshot_, history_, stage,
                    cpu != nullptr ? cpu->threads : omp_get_max_threads());
    Census census{};
    for (std::size_t index = 0; index < archive->size(); ++index)
      ++census[(*archive)[index].size()];
    workload = describe(census, archive->job());
    scheduler.emplace(*archive,
                      cpu != nullptr ? cpu::make_engine(archive->job(), archive->epochs(), *cpu)
                                     : cuda::make_engine(archive->job(), archive->epochs(),
                                                         workload, std::get<GpuDevice>(device_)),
                      proposal().guess, memory_limit_);
    stale = true;
  }

  const Snapshot& snapshot() {
    if (std::exchange(stale, false)) {
      scheduler->look();
      archive->publish();
    }
    return snapshot_;
  }

  Findings take_findings() {
    gather_findings();
    return std::exchange(findings_, {});
  }

  [[nodiscard]] Counts counts() const {
    Counts counts = scheduler->counts();
    counts.system_steps += earlier_steps;
    return counts;
  }

  [[nodiscard]] tune::Proposal proposal() const {
    if (const auto* cpu = std::get_if<CpuDevice>(&device_)) return propose(workload, *cpu);
    return propose(workload, tune::query_gpu(std::get<GpuDevice>(device_).index));
  }

  std::optional<Archive> archive;
  std::optional<Scheduler> scheduler;
  Workload workload;
  std::deque<tune::Cost> costs;
  std::int64_t earlier_steps = 0;
  bool stale = true;  ///< Whether the snapshot is behind the records.

 private:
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

  void gather_findings() {
    Findings latest = archive->report();
    merge_into(findings_.events, std::move(latest.events));
    merge_into(findings_.transits, std::move(latest.transits));
    merge_into(findings_.radial_velocities, std::move(latest.radial_velocities));
  }

  Device device_;
  std::optional<std::size_t> memory_limit_;
  Snapshot snapshot_;
  History history_;
  Findings findings_;
};

Simulation::Simulation(Ensemble ensemble, const Stage& stage, const Device& device,
                       std::optional<std::size_t> memory_limit)
    : run_(std::make_unique<Run>(std::move(ensemble), stage, device, memory_limit)) {}
Simulation::Simulation(Simulation&&) noexcept = default;
Simulation& Simulation::operator=(Simulation&&) noexcept = default;
Simulation::~Simulation() = default;

void Simulation::begin_stage(const Stage& stage) { run_->begin_stage(stage); }

void Simulation::aim_at(Span elapsed) {
  if (!(elapsed.value >= 0)) throw InputError("The span to aim at cannot be negative.");
  run_->scheduler->aim_at(elapsed);
}

void Simulation::aim_at_end() { aim_at({.value = infinity}); }
bool Simulation::arrived() const { return run_->scheduler->arrived(); }

void Simulation::advance(std::int64_t work, const tune::Plan& plan) {
  run_->stale = run_->stale || !arrived();
  run_->costs.push_back(run_->scheduler->advance(work, plan));
}

std::optional<tune::Cost> Simulation::collect(bool /*wait*/) {
  if (run_->costs.empty()) return std::nullopt;
  const tune::Cost cost = run_->costs.front();
  run_->costs.pop_front();
  return cost;
}

Counts Simulation::counts() const { return run_->counts(); }

std::int64_t Simulation::expected_work() const {
  return static_cast<std::int64_t>(std::min(run_->archive->expected_steps(), 0x1p62));
}

double Simulation::longest_duration(bool in_periods) const {
  return run_->archive->longest_duration(in_periods);
}

const Snapshot& Simulation::snapshot() { return run_->snapshot(); }
Findings Simulation::take_findings() { return run_->take_findings(); }
const Workload& Simulation::workload() const { return run_->workload; }
tune::Proposal Simulation::proposal() const { return run_->proposal(); }
std::size_t Simulation::batches() const { return run_->scheduler->batches(); }
std::size_t Simulation::memory() const { return run_->scheduler->memory(); }

}  // namespace warpstep::ensemble
