#include "run/ensemble/share.hpp"

#include <type_traits>
#include <utility>

#include "core/host_limits.hpp"
#include "warpstep/tune/device.hpp"

namespace warpstep::run {
namespace {

/// Any of a machine's ranks may be on this card, and each would find all its memory free.
std::optional<std::size_t> part_of_card(const ChosenDevice& device) {
  if (device.ranks == nullptr || device.is_cpu()) return std::nullopt;
  const std::size_t memory = tune::query_gpu(std::get<GpuDevice>(device.device).index).memory;
  return memory / 4 * 3 / device.ranks->seat().ranks;
}

}  // namespace

void EnsembleShare::take(Lot lot) {
  if (home_.size() == 0) {
    home_ = std::move(lot);
  } else {
    home_.append(lot, 0, lot.size());
  }
}

std::monostate EnsembleShare::answer(const Open& order) {
  ensemble::State state = home_.take_state();
  if (order.stage) {
    stage_ = *order.stage;
    simulation_.emplace(std::move(state), stage_, device_.device, part_of_card(device_));
  } else {
    simulation_.emplace(std::move(state.snapshot.ensemble), device_.device, part_of_card(device_));
  }
  simulation_->limit_host_threads(device_.host_threads);
  home_ = {.numbers = std::move(home_.numbers), .names = std::move(home_.names)};
  return {};
}

std::optional<EnsembleShare::Fault> EnsembleShare::answer(const Begin& order) {
  try {
    simulation_->begin_stage(stage_ = order.stage);
  } catch (const ensemble::BadSystem& error) {
    return Fault{home_.numbers[error.system], home_.names.labels[error.system], error.what()};
  }
  return std::nullopt;
}

bool EnsembleShare::answer(const MoveEnd& order) { return simulation_->move_end(order.stage); }

EnsembleShare::Outlook EnsembleShare::answer(const Survey& /*order*/) {
  return {standing(),
          simulation_->census(),
          simulation_->workload(),
          simulation_->expected_work(),
          {simulation_->longest_duration(false), simulation_->longest_duration(true)},
          simulation_->batches()};
}

EnsembleShare::Standing EnsembleShare::answer(const Aim& order) {
  simulation_->aim_at(order.elapsed);
  return standing();
}

EnsembleShare::Standing EnsembleShare::answer(const Advance& order) {
  if (!order.seconds) {
    simulation_->advance(order.work, order.plan);
    return standing(simulation_->collect(true).value());
  }
  return standing({.work = shift_.work(*simulation_, *order.seconds, order.plan)});
}

EnsembleShare::Standing EnsembleShare::answer(const Lend& order) {
  recall_loans(*simulation_, *device_.ranks, loans_);
  make_loans(*simulation_, *device_.ranks, loans_ = order.loans);
  return standing();
}

Gauges EnsembleShare::answer(const Gauge& /*order*/) {
  Gauges gauges = gauges_of(simulation_->snapshot(), home_.names.times);
  if (gauges.furthest) gauges.furthest->system = home_.numbers[gauges.furthest->system];
  return gauges;
}

std::size_t EnsembleShare::answer(const Show& order) {
  shown_ = order.view ? lot_for(*order.view) : Lot{};
  return shown_.bytes();
}

Lot EnsembleShare::answer(const Excerpt& order) { return shown_.excerpt(order.first, order.end); }

std::monostate EnsembleShare::answer(const Tidy& /*order*/) {
  release_free_memory();
  return {};
}

Lot EnsembleShare::lot_for(View view) {
  if (view == View::findings) return home_.with_findings(take_findings());
  Lot lot = home_;
  if (view == View::state) {
    lot.state = simulation_->state();
    const ensemble::StageState& stage = lot.state.stage.value();
    lot.attach_records(record_starts(stage, stage_), ensemble::reader_of(stage.records));
  } else if (view == View::frame) {
    const ensemble::Snapshot& snapshot = simulation_->snapshot();
    lot.state.snapshot.ensemble = snapshot.ensemble;
    lot.state.snapshot.gone = snapshot.gone;
  } else {
    lot.state.snapshot = view == View::glance ? simulation_->glance() : simulation_->snapshot();
  }
  return lot;
}

EnsembleShare::Standing EnsembleShare::standing(tune::Cost cost) const {
  return {simulation_->counts(), simulation_->running(), simulation_->memory(), cost};
}

void EnsembleShare::obey(parallel::Message& message) {
  parallel::Communicator& ranks = *device_.ranks;
  std::visit(
      [&]<class Given>(const Given& order) {
        if constexpr (std::is_same_v<Given, Take>) {
          take(unpack(ranks.receive(parallel::leader)));
        } else if constexpr (std::is_same_v<Given, Excerpt>) {
          ranks.send(parallel::leader, pack(answer(order)));
        } else {
          ranks.send(parallel::leader, parallel::Message::of(answer(order)));
        }
      },
      message.take<Order>());
}

}  // namespace warpstep::run
