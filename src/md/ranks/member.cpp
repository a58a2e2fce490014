#include "md/ranks/member.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include "core/stopwatch.hpp"
#include "md/cpu/cpu_engine.hpp"
#include "md/cuda/gpu_engine.hpp"
#include "md/geometry.hpp"
#include "warpstep/error.hpp"

namespace warpstep::md::ranks {
namespace {

using parallel::Message;
using parallel::Reduction;

/// Ghosts are kept this many usual cutoffs beyond the list's range, and particles change hands once
/// one has moved half of that.
constexpr double margin = 0.9;

/// Enough to place a cut within a hundredth of a domain.
constexpr std::size_t sample_size = 8192;

}  // namespace

std::optional<std::string> Member::start(const Charter& charter) {
  std::optional<std::string> refusal;
  try {
    const auto* cpu = std::get_if<CpuDevice>(&device_);
    part_ = cpu != nullptr
                ? cpu::make_part(charter.setting(), *cpu, ranks_)
                : cuda::make_part(charter.setting(), std::get<GpuDevice>(device_), ranks_);
  } catch (const InputError& error) {
    refusal = fmt::format("On rank {}: {}", ranks_.rank(), error.what());
  }
  for (Message& each : ranks_.gather(Message::of(refusal))) {
    if (!refusal) each.take(refusal);
  }
  return refusal;
}

void Member::set_state(Charter charter, std::vector<Cut> cuts, Message share) {
  const bool is_first = cuts_.empty();
  charter_ = std::move(charter);
  cuts_ = std::move(cuts);
  part_->set_state(charter_.setting(), share);
  share = {};
  regroup();
  if (is_first && charter_.state.step == charter_.state.stage_start) part_->gauge();
}

void Member::set_interactions(Charter charter) {
  if (charter.pairs.reaches != charter_.pairs.reaches ||
      charter.pairs.max_cutoff != charter_.pairs.max_cutoff) {
    listed_.reset();
  }
  charter_ = std::move(charter);
  part_->set_interactions(charter_.setting());
}

Outcome Member::advance(std::int64_t steps, const tune::Plan& plan) {
  tune::Cost cost;
  while (cost.work < steps && !standing().outcome.stopped()) {
    if (listed_ != plan && !make_list(plan, cost)) {
      cost.failed = cost.work == 0;
      break;
    }
    take_step(cost);
  }
  Outcome outcome = standing().outcome;
  outcome.cost = cost;
  return outcome;
}

template <class Work>
double Member::seconds_for(Work work) {
  const Stopwatch stopwatch;
  const double waited = ranks_.traffic().waiting_seconds;
  work();
  const double seconds = stopwatch.seconds();
  effort_.seconds += seconds - (ranks_.traffic().waiting_seconds - waited);
  return seconds;
}

void Member::take_step(tune::Cost& cost) {
  const std::int64_t before = standing().moment.step;
  cost.seconds += seconds_for([&] { part_->step(ghosts_fresh_); });
  const Standing now = standing();
  effort_.particle_steps += static_cast<double>(part_->owned());

  const std::int64_t step = now.moment.step;
  ghosts_fresh_ = step == before;
  if (step == before) return;
  cost.work += 1;
  if (now.stale) {
    listed_.reset();
    cost.cycles += 1;
    cost.cycle_work += step - listed_at_;
  }
  if (step % gauge::interval != 0) return;
  cover();
  part_->gauge();
}

/// The time of a regrouping is left out of the cost. It hardly depends on the plan, and would spoil
/// the one trial that it fell in.
bool Member::make_list(const tune::Plan& plan, tune::Cost& cost) {
  skin_ = std::get<double>(plan.at("skin")) / charter_.state.units.length;
  cover();
  listed_.reset();
  const double seconds = seconds_for([&] {
    if (part_->make_list(plan)) listed_ = plan;
  });
  listed_at_ = standing().moment.step;
  cost.seconds += seconds;
  cost.upkeep_seconds += seconds;
  cost.upkeeps += 1;
  return listed_.has_value();
}

void Member::refresh_ghosts() {
  if (!std::exchange(ghosts_fresh_, true)) part_->refresh_ghosts();
}

double Member::list_range() const {
  const double cutoff = charter_.pairs.max_cutoff;
  return 1.0001 * (cutoff + fitted_skin(skin_, standing().moment.frame, cutoff));
}

/// The two units more cover the bits that a spot drops.
Vec3d Member::halo_for(double range) const {
  const Vec3d width = widths(standing().moment.frame);
  const auto along = [&](int axis) { return std::ceil(range / width[axis] * 0x1p32) + 2; };
  return {along(0), along(1), along(2)};
}

void Member::cover() {
  refresh_ghosts();
  const auto [x, y, z] = part_->travel();
  std::array<std::int64_t, 3> travel = {x, y, z};
  ranks_.reduce(travel, Reduction::max);
  const Vec3d needed = halo_for(list_range());
  // A solid never needs new ghosts, but its cuts may have to move.
  bool serves = standing().moment.step - grouped_at_ < gauge::interval;
  for (int axis = 0; axis < 3; ++axis) {
    serves &= halo_[axis] == whole_frame ||
              needed[axis] + 2 * static_cast<double>(travel[axis]) <= halo_[axis];
  }
  if (serves) return;
  move_cuts(part_->disband(sample_size));
  regroup();
}

void Member::regroup() {
  const Vec3d halo = halo_for(list_range() + margin * charter_.workload.usual_cutoff);
  for (int axis = 0; axis < 3; ++axis) {
    halo_[axis] = static_cast<std::uint32_t>(std::min<double>(halo[axis], whole_frame));
  }
  part_->regroup(cuts_, halo_);
  grouped_at_ = standing().moment.step;
  ghosts_fresh_ = true;
  listed_.reset();
}

/// The clock sees density, ghosts and slow cores alike.
void Member::move_cuts(const std::vector<Spot>& sample) {
  const auto nanoseconds = static_cast<std::int64_t>(1e9 * std::exchange(effort_.seconds, 0));
  const double particle_steps = std::exchange(effort_.particle_steps, 0);
  std::array<std::int64_t, 2> all = {nanoseconds, static_cast<std::int64_t>(particle_steps)};
  ranks_.reduce(all, Reduction::sum);
  if (all[0] <= 0 || all[1] == 0) return;
  if (particle_steps > 0) {
    // Going half way damps the noise, and the bounds keep the ranks' memory in proportion.
    const double price = static_cast<double>(nanoseconds) / particle_steps /
                         (static_cast<double>(all[0]) / static_cast<double>(all[1]));
    effort_.price = (effort_.price + std::clamp(price, 0.5, 2.0)) / 2;
  }
  const double slowest = static_cast<double>(ranks_.reduce(nanoseconds, Reduction::max));
  if (slowest < 1.03 * static_cast<double>(all[0]) / ranks_.size()) return;
  const double each = static_cast<double>(part_->owned()) / std::max<double>(1, sample.size());
  balance(cuts_, sample, std::llround(1024 * effort_.price * each), ranks_);
}

void Member::prepare_to_look(const tune::Plan& plan) {
  refresh_ghosts();
  tune::Cost cost;
  tune::Plan leanest = plan;
  leanest["skin"] = 0.0;
  if (listed_ || make_list(plan, cost) || make_list(leanest, cost)) return;
  throw RunError(
      "Not even the shortest neighbour list fits on every rank's card. Use more cards, or a "
      "smaller system or cutoff.");
}

Measurement Member::measure(const tune::Plan& plan) {
  prepare_to_look(plan);
  return part_->measure();
}

/// One rank's column at a time, so that the leader needs little room beyond the whole.
template <class Columns>
void Member::collect(Columns own, Columns& whole, auto... columns) {
  const Holding holding = part_->holding();
  std::vector<std::vector<std::uint32_t>> names;
  for (Message& each : ranks_.gather(Message::of(holding.names))) {
    each.take(names.emplace_back());
    each = {};
  }
  const auto collect_one = [&]<class T>(std::vector<T> by_slot, std::vector<T>& by_name) {
    std::vector<T> values;
    if (!by_slot.empty()) {
      for (const std::uint32_t slot : holding.slots) values.push_back(by_slot[slot]);
    }
    if (!ranks_.leads()) return ranks_.send(parallel::leader, Message::of(values));
    for (int rank = 0; rank < ranks_.size(); ++rank) {
      if (rank != parallel::leader) ranks_.receive(rank).take(values);
      for (std::size_t number = 0; number < values.size(); ++number) {
        by_name[names[rank][number]] = values[number];
      }
    }
  };
  (collect_one(std::move(own.*columns), whole.*columns), ...);
}

void Member::sight(const tune::Plan& plan, bool with_forces, Sighting& whole) {
  prepare_to_look(plan);
  collect(part_->sight(with_forces), whole, &Sighting::coordinates, &Sighting::images,
          &Sighting::velocities, &Sighting::forces);
}

void Member::read(State& whole) {
  State own;
  part_->read(own);
  collect(std::move(own), whole, &State::coordinates, &State::images, &State::velocities,
          &State::headings);
  whole.force_exponent = standing().force_exponent;
}

std::size_t Member::memory() {
  return ranks_.reduce(static_cast<std::int64_t>(part_->memory()), Reduction::max);
}

}  // namespace warpstep::md::ranks
