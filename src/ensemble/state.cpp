#include "ensemble/state.hpp"

#include <algorithm>
#include <cmath>

#include "ensemble/course.hpp"

namespace warpstep::ensemble {
namespace {

void require_fit(bool fits) {
  if (!fits) throw InputError("The parts of the stored state do not fit these systems and stage.");
}

bool is_index(double value, std::size_t size) {
  return value >= 0 && value < static_cast<double>(size) && value == std::floor(value);
}

bool is_known(Reason reason) { return reason <= Reason::blow_up; }

Record record_at(std::span<const double> records, std::size_t offset, RowLayout layout) {
  // NOLINTNEXTLINE(*-const-cast): it is only read.
  return {const_cast<double*>(records.data()) + offset, layout};
}

void validate_record(Record record, const Entry& entry, const Ensemble& ensemble,
                     const Stage& stage) {
  const Ledger& ledger = record.ledger();
  const Clock<double>& clock = record.clock();
  require_fit(ledger.bodies <= ledger.rows && is_known(ledger.reason));
  require_fit(std::abs(clock.steps) < 0x1p53 && std::abs(ledger.counted_steps) < 0x1p53);
  for (int row = 0; row < ledger.rows; ++row) {
    require_fit(is_index(record[row].number, ensemble.bodies_in(entry.system)));
  }
  require_fit(std::abs(entry.direction) == 1 && record.terms().direction == entry.direction &&
              std::isfinite(record.terms().duration) && clock.cause == no_cause);
  require_fit(stage.rv_times.empty() || is_index(clock.next_epoch, stage.rv_times.size() + 2));
  require_fit(ledger.need == Need::nothing ||
              (ledger.need < Need::nothing && ledger.need != Need::look && ledger.bodies > 0));
}

}  // namespace

void validate(const State& state) {
  const Snapshot& snapshot = state.snapshot;
  const Ensemble& ensemble = snapshot.ensemble;
  validate_shape(ensemble);
  const std::size_t systems = ensemble.size();
  const std::size_t bodies = ensemble.bodies.size();
  const auto all_or_none = [](const auto& part, std::size_t size) {
    return part.empty() || part.size() == size;
  };
  require_fit(ensemble.statuses.size() == systems && ensemble.bodies.radii.size() == bodies &&
              snapshot.gone.size() == bodies && snapshot.reasons.size() == systems &&
              snapshot.energy_errors.size() == systems && all_or_none(snapshot.megnos, systems) &&
              all_or_none(snapshot.extremes, bodies) &&
              all_or_none(state.history.accounts, systems) &&
              all_or_none(state.history.transits, bodies) &&
              all_or_none(state.history.epochs, systems) && state.system_steps >= 0);
  for (std::size_t system = 0; system < systems; ++system) {
    require_fit(ensemble.bodies_in(system) >= 1 && ensemble.bodies_in(system) <= max_bodies &&
                ensemble.statuses[system] <= Status::disabled &&
                is_known(snapshot.reasons[system]));
  }

  const auto is_body = [&](std::size_t system, int body) {
    return system < systems && is_index(body, ensemble.bodies_in(system));
  };
  require_fit(
      std::ranges::is_sorted(state.findings.events, {}, &Event::system) &&
      std::ranges::is_sorted(state.findings.transits, {}, &Transit::system) &&
      std::ranges::is_sorted(state.findings.radial_velocities, {}, &RadialVelocity::system));
  for (const Event& event : state.findings.events) {
    require_fit(is_body(event.system, event.body.value_or(0)) &&
                is_body(event.system, event.other.value_or(0)) && is_known(event.reason) &&
                event.action <= Action::remove);
  }
  for (const Transit& transit : state.findings.transits) {
    require_fit(transit.planet >= 0 && transit.planet < max_bodies &&
                is_body(transit.system, transit.planet + 1) && transit.epoch >= 0);
  }
  for (const History::Transits& past : state.history.transits) {
    require_fit(past.count >= 0 && past.count >> 61 == 0);
  }
  for (const RadialVelocity& each : state.findings.radial_velocities) {
    require_fit(each.system < systems);
  }
}

RecordReader reader_of(std::span<const double> records) {
  return [records](std::size_t first, std::size_t count) {
    return records.subspan(first, std::min(count, records.size() - first));
  };
}

void validate(const State& state, const Stage& stage) {
  validate(state, stage, reader_of(state.stage.value().records));
}

std::vector<std::size_t> validate(const State& state, const Stage& stage,
                                  const RecordReader& read) {
  const Ensemble& ensemble = state.snapshot.ensemble;
  const auto& [entries, records, notes] = state.stage.value();
  const auto is_there = [&](bool asked, const auto& part) {
    return !asked || !part.empty() || ensemble.size() == 0;
  };
  require_fit(is_there(true, state.history.accounts) &&
              is_there(stage.megno, state.snapshot.megnos) &&
              is_there(stage.extremes, state.snapshot.extremes) &&
              is_there(stage.transits, state.history.transits) &&
              is_there(!stage.rv_times.empty(), state.history.epochs));

  const RowLayout layout = layout_of(stage);
  std::vector<std::size_t> starts{0};
  starts.reserve(entries.size() + 1);
  const auto read_rows = [&](int rows) {
    const std::span<const double> doubles = read(starts.back(), layout.row(rows));
    require_fit(std::ssize(doubles) == layout.row(rows));
    return record_at(doubles, 0, layout);
  };
  std::size_t least_system = 0;
  for (const Entry& entry : entries) {
    require_fit(entry.system >= least_system && entry.system < ensemble.size());
    least_system = entry.system + 1;
    const std::uint8_t rows = read_rows(0).ledger().rows;
    require_fit(rows <= ensemble.bodies_in(entry.system));
    validate_record(read_rows(rows), entry, ensemble, stage);
    starts.push_back(starts.back() + layout.row(rows));
  }
  require_fit(read(starts.back(), 1).empty());

  for (const Note& note : notes) {
    require_fit(note.record < entries.size() && is_known(note.reason) &&
                note.action <= Action::remove);
    const auto bodies = static_cast<int>(ensemble.bodies_in(entries[note.record].system));
    require_fit(note.body < bodies && note.other < bodies);
    require_fit(note.kind == Note::Kind::event ||
                (note.kind == Note::Kind::transit && stage.transits && note.body > 0) ||
                (note.kind == Note::Kind::radial_velocity && !stage.rv_times.empty()));
  }
  return starts;
}

std::vector<std::size_t> record_starts(const StageState& state, const Stage& stage) {
  const RowLayout layout = layout_of(stage);
  std::vector<std::size_t> starts(state.entries.size() + 1);
  for (std::size_t index = 0; index < state.entries.size(); ++index) {
    const Record record = record_at(state.records, starts[index], layout);
    starts[index + 1] = starts[index] + layout.row(record.ledger().rows);
  }
  return starts;
}

}  // namespace warpstep::ensemble
