#include "ensemble/scheduler.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "core/stopwatch.hpp"

namespace warpstep::ensemble {
namespace {

constexpr std::uint32_t fewest_notes = 4096;

/// Notes share with workspaces and stacks what the batch leaves of a device.
std::uint32_t notes_beside(std::size_t room) {
  return static_cast<std::uint32_t>(
      std::clamp<std::size_t>(room / 8 / sizeof(Note), fewest_notes, 1 << 20));
}

/// A record has an offset, and for each size that it may shrink to, a place in each queue.
std::size_t bytes_for(const Archive& archive, std::size_t index) {
  return (archive.offset(index + 1) - archive.offset(index) + 1) * sizeof(double) +
         sizeof(std::uint32_t) * queue_count * archive[index].ledger().rows;
}

}  // namespace

Scheduler::Scheduler(Archive& archive, Engine& engine, tune::Plan plan, std::size_t room)
    : archive_(archive),
      engine_(engine),
      plan_(std::move(plan)),
      room_(room),
      most_notes_(notes_beside(room)),
      note_room_(fewest_notes),
      counts_(archive.counts()) {
  form_batches();
  if (!arrived()) hold(0);
}

void Scheduler::form_batches() {
  batch_starts_ = {0};
  std::size_t filled = 0;
  for (std::size_t index = 0; index < archive_.size(); ++index) {
    const std::size_t bytes = bytes_for(archive_, index);
    if (filled > 0 && filled + bytes > room_) {
      batch_starts_.push_back(index);
      filled = 0;
    }
    filled += bytes;
  }
  if (filled > 0) batch_starts_.push_back(archive_.size());
}

void Scheduler::aim_at(Span aim) {
  if (batches() == 1 && batch_ == 1) {
    std::swap(queue_for(Need::aim), queue_for(Need::run));
  } else if (held_ != 0 || !is_empty(queue_for(Need::aim))) {
    look();
    held_.reset();
  }
  aim_ = aim;
  at_aim_ = 0;
  marks_are_fresh_ = false;
  batch_ = 0;
}

void Scheduler::hold(std::size_t batch) {
  if (held_ && unseen_) engine_.return_records();
  const std::size_t first = batch_starts_[batch];
  const std::size_t end = batch_starts_[batch + 1];
  const std::uint64_t base = archive_.offset(first);
  Batch load{.records = {archive_.data() + base, archive_.offset(end) - base}};

  // Any system may lose bodies, so a bin has room for all that are as large or larger.
  std::array<std::uint64_t, max_bodies + 2> at_least{};
  for (std::size_t index = first; index < end; ++index) ++at_least[archive_[index].size()];
  for (int bodies = max_bodies; bodies > 0; --bodies) at_least[bodies] += at_least[bodies + 1];
  for (int bodies = 1; bodies <= max_bodies; ++bodies) {
    load.bins[bodies + 1] = load.bins[bodies] + at_least[bodies];
  }

  tally_ = {};
  served_ = {};
  queue_for_ = {0, 1, 2, 3};
  round_ = 4;
  load.offsets.reserve(end - first);
  load.queues.resize((marks_are_fresh_ ? 4 : 2) * load.bins.back());
  for (std::size_t index = first; index < end; ++index) {
    load.offsets.push_back(archive_.offset(index) - base);
    const Ledger ledger = archive_[index].ledger();
    if (ledger.need == Need::nothing) continue;
    const bool stands = ledger.need == Need::start || marks_are_fresh_;
    const int queue = queue_for(stands ? ledger.need : Need::run);
    load.queues[queue * load.bins.back() + load.bins[ledger.bodies] +
                tally_.queued[queue][ledger.bodies]++] = static_cast<std::uint32_t>(index - first);
  }
  engine_.hold(std::move(load));
  held_ = batch;
  do_chores();
}

std::int64_t Scheduler::length(int queue) const {
  return std::reduce(tally_.queued[queue].begin(), tally_.queued[queue].end(), std::int64_t{0});
}

bool Scheduler::is_empty(int queue) const { return tally_.queued[queue] == Bins{}; }

bool Scheduler::turn_round() {
  if (served_ == tally_.queued[round_]) {
    served_ = tally_.queued[round_] = {};
    std::swap(round_, queue_for(Need::run));
  }
  return !is_empty(round_);
}

tune::Cost Scheduler::advance(std::int64_t work, const tune::Plan& plan) {
  plan_ = plan;
  tune::Cost cost;
  double turn_length = infinity;
  while (!arrived() && cost.work < work) {
    if (held_ != batch_) hold(batch_);  // No plan can change what this costs.
    unseen_ = true;
    const Stopwatch stopwatch;
    const std::int64_t steps_before = counts_.system_steps;
    if (turn_round()) turn_length = run_slices(work - cost.work, turn_length);
    // A look takes a step too. Where aims are closer than steps, it is all the work there is.
    cost.work += length(queue_for(Need::look));
    do_chores();
    if (!turn_round()) ++batch_;
    cost.work += counts_.system_steps - steps_before;
    cost.seconds += stopwatch.seconds();
  }
  return cost;
}

/// A short batch takes fewer systems and not fewer steps, so that it prices the plan fairly; and
/// the same share of each size, so that all batches have one mix.
double Scheduler::run_slices(std::int64_t work, double turn_length) {
  const auto steps = std::get<std::int64_t>(plan_.at("compact_every"));
  const Bins& queued = tally_.queued[round_];
  double waiting = 0;
  for (int bodies = 1; bodies <= max_bodies; ++bodies) waiting += queued[bodies] - served_[bodies];
  const double share =
      static_cast<double>(work) / (std::min(static_cast<double>(steps), turn_length) * waiting);

  std::vector<Slice> slices;
  double taken = 0;
  for (int bodies = max_bodies; bodies > 0; --bodies) {
    const double left = queued[bodies] - served_[bodies];
    if (left == 0) continue;
    const auto helping = static_cast<double>(engine_.appetite(bodies, plan_));
    const double wanted = helping * std::ceil(share * left / helping);
    const auto count = static_cast<std::uint32_t>(wanted + helping > left ? left : wanted);
    slices.push_back({round_, bodies, served_[bodies], count});
    served_[bodies] += count;
    taken += count;
  }
  const Job& job = archive_.job();
  const bool observes = job.layout.sky != 0 || !archive_.epochs().empty();
  visit({.need = Need::run, .steps = static_cast<int>(steps)}, slices, observes ? note_room_ : 0);
  if (2 * tally_.notes > note_room_) note_room_ = std::min(8 * note_room_, most_notes_);
  return 1 + static_cast<double>(tally_.steps) / taken;
}

void Scheduler::do_chores() {
  for (const Need need : {Need::look, Need::start}) {
    visit_all({.need = need}, queue_for(need), {});
    tally_.queued[queue_for(need)] = {};
  }
}

void Scheduler::visit_all(Errand errand, int queue, const Bins& from) {
  std::vector<Slice> slices;
  std::uint32_t total = 0;
  const auto flush = [&] {
    if (total > 0) visit(errand, slices, errand.need == Need::look ? total : 0);
    slices.clear();
    total = 0;
  };
  for (int bodies = max_bodies; bodies > 0; --bodies) {
    for (std::uint32_t first = from[bodies]; first < tally_.queued[queue][bodies];) {
      const std::uint32_t count =
          std::min(tally_.queued[queue][bodies] - first, most_notes_ - total);
      slices.push_back({queue, bodies, first, count});
      first += count;
      total += count;
      if (total == most_notes_) flush();
    }
  }
  flush();
}

void Scheduler::visit(Errand errand, const std::vector<Slice>& slices, std::uint32_t note_room) {
  errand.aim = aim_;
  errand.queue_for = queue_for_;
  tally_ = {.queued = tally_.queued};
  at_aim_ -= length(queue_for(Need::aim));
  archive_.keep(engine_.visit(errand, slices, plan_, tally_, note_room), batch_starts_[*held_]);
  at_aim_ += length(queue_for(Need::aim));
  counts_.active -= tally_.finished + tally_.stopped;
  counts_.inactive += tally_.finished;
  counts_.disabled += tally_.stopped;
  counts_.system_steps += static_cast<std::int64_t>(tally_.steps);
}

void Scheduler::look() {
  if (!std::exchange(unseen_, false)) return;
  const Errand glance{.need = Need::look, .glance = true};
  if (held_ == batch_) {
    visit_all(glance, round_, served_);
    visit_all(glance, queue_for(Need::run), {});
  }
  if (held_) engine_.return_records();
}

void Scheduler::let_go() {
  if (!std::exchange(marks_are_fresh_, true)) unmark_earlier_arrivals();
  look();
  held_.reset();
}

/// A record keeps the need that it had at the last aim until it is next run. On the device, a run
/// of no steps does that.
void Scheduler::unmark_earlier_arrivals() {
  const bool is_held = held_ == batch_;
  if (is_held && turn_round()) {
    visit_all({.need = Need::run, .steps = 0}, round_, served_);
    served_ = tally_.queued[round_];
    unseen_ = true;
  }
  for (auto index = batch_starts_[batch_ + (is_held ? 1 : 0)]; index < archive_.size(); ++index) {
    Need& need = archive_[index].ledger().need;
    if (need == Need::aim) need = Need::run;
  }
}

void Scheduler::take_stock() {
  form_batches();
  batch_ = 0;
  counts_.active = at_aim_ = 0;
  for (std::size_t index = 0; index < archive_.size(); ++index) {
    const Need need = archive_[index].ledger().need;
    if (need != Need::nothing) ++counts_.active;
    if (need == Need::aim) ++at_aim_;
  }
}

}  // namespace warpstep::ensemble
