#include "run/ensemble/tables.hpp"

#include <fmt/compile.h>
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <vector>

#include "core/orbit.hpp"
#include "run/ensemble/remaining.hpp"
#include "run/gravity/final_csv.hpp"
#include "run/gravity/rows.hpp"

namespace warpstep::run {
namespace {

using ensemble::Snapshot;

constexpr std::string_view element_columns = ",a,e,inc,node,omega,mean_anomaly";

/// A row that starts with its system's label. A NaN, as of a planet on top of its star, leaves its
/// cell empty.
class Row {
 public:
  Row(std::string& text, std::string_view label) : text_(text) { text += csv_label(label); }

  template <class... Cells>
  Row& add(Cells... cells) {
    ((text_ += ',', append(cells)), ...);
    return *this;
  }
  void end() { text_ += '\n'; }

 private:
  void append(std::string_view word) { text_ += word; }
  void append(std::int64_t number) { append_digits(number); }
  void append(double number) {
    // Adding zero makes -0 a plain 0.
    if (!std::isnan(number)) append_digits(number + 0.0);
  }
  void append(std::optional<std::int64_t> number) {
    if (number) append_digits(*number);
  }
  void append_digits(auto number) {
    std::array<char, 32> digits;
    text_.append(digits.data(), fmt::format_to(digits.data(), FMT_COMPILE("{}"), number));
  }

  std::string& text_;
};

/// The cells under `element_columns`, which are empty for a body with no orbit.
void add_elements(const Orbit* orbit, const ElementStyle& style, Row& row) {
  if (orbit == nullptr) {
    row.add("", "", "", "", "", "");
    return;
  }
  const double unit = style.angle_unit;
  row.add(orbit->a, orbit->e, orbit->inc / unit, orbit->node / unit, orbit->omega / unit,
          orbit->mean_anomaly / unit);
}

/// A resumed run finds its header there.
void head(TextFile& table, const std::string& columns) {
  if (table.empty()) table.write(columns + '\n');
}

}  // namespace

EnsembleTables::EnsembleTables(const OutputFolder& folder, const EnsembleModel& model, int threads)
    : folder_(folder),
      model_(model),
      threads_(threads),
      events_(folder / files::events, io::Existing::keep) {
  head(events_, "system,time,event,id,other,action");
  const auto open = [&](std::optional<TextFile>& table, std::string_view name,
                        const std::string& columns) {
    if (!table) head(table.emplace(folder / name, io::Existing::keep), columns);
  };
  for (const EnsembleStage& stage : model.stages) {
    if (stage.physics.transits)
      open(transits_, files::transits, "system,planet,epoch,time,rsky,vsky");
    if (!stage.physics.rv_times.empty()) open(velocities_, files::rv, "system,time,rv");
    if (stage.snapshots) {
      open(snapshots_, files::snapshots,
           fmt::format("system,time,id,mass,x,y,z,vx,vy,vz{}",
                       model.elements ? element_columns : ""));
    }
  }
}

void EnsembleTables::append_findings(const ensemble::Findings& findings, const io::Systems& names) {
  const auto write = [&](TextFile& file, const auto& items, const auto& fill) {
    write_rows(file, items.size(), threads_, [&](std::size_t index, std::string& text) {
      Row row(text, names.labels[items[index].system]);
      fill(items[index], row);
      row.end();
    });
  };
  write(events_, findings.events, [&](const ensemble::Event& event, Row& row) {
    const auto id = [&](std::optional<int> place) {
      return place ? std::optional(names.ids[names.first[event.system] + *place]) : std::nullopt;
    };
    row.add(event.time, to_string(event.reason), id(event.body), id(event.other),
            to_string(event.action));
  });
  if (transits_) {
    write(*transits_, findings.transits, [](const ensemble::Transit& transit, Row& row) {
      row.add(std::int64_t{transit.planet}, transit.epoch, transit.time, transit.sky_distance,
              transit.sky_speed);
    });
  }
  if (velocities_) {
    write(
        *velocities_, findings.radial_velocities,
        [](const ensemble::RadialVelocity& each, Row& row) { row.add(each.time, each.velocity); });
  }
}

void EnsembleTables::append_snapshot(const Lot& lot) {
  const Snapshot& snapshot = lot.state.snapshot;
  const Bodies& bodies = snapshot.ensemble.bodies;
  write_rows(snapshots_.value(), lot.size(), threads_, [&](std::size_t system, std::string& text) {
    if (snapshot.ensemble.statuses[system] == ensemble::Status::disabled) return;
    const RemainingBodies survivors(snapshot, system, model_.elements);
    for (std::size_t place = 0; place < survivors.size(); ++place) {
      const std::size_t body = survivors.body(place);
      const Vec3d r = bodies.positions[body];
      const Vec3d v = bodies.velocities[body];
      Row row(text, lot.names.labels[system]);
      row.add(snapshot.ensemble.times[system], lot.names.ids[body], bodies.masses[body], r.x, r.y,
              r.z, v.x, v.y, v.z);
      if (model_.elements) add_elements(survivors.orbit(place), *model_.elements, row);
      row.end();
    }
  });
}

void EnsembleTables::write_end(const Lot& lot) const {
  write_systems(lot);
  if (model_.elements) write_elements(lot, *model_.elements);
  if (!lot.state.snapshot.extremes.empty()) write_extremes(lot);
}

void EnsembleTables::write_systems(const Lot& lot) const {
  const Snapshot& snapshot = lot.state.snapshot;
  const std::optional<Generator>& generator = model_.generator;
  const std::size_t parameters = generator ? generator->columns() : 0;
  std::vector<std::string> header = {"system", "status", "reason", "time", "energy_error"};
  if (!snapshot.megnos.empty()) header.emplace_back("megno");
  for (std::size_t column = 0; column < parameters; ++column) {
    header.push_back(generator->name(column));
  }

  TextFile file(folder_ / files::systems);
  file.write(csv_row(header));
  write_rows(file, lot.size(), threads_, [&](std::size_t system, std::string& text) {
    const ensemble::Reason reason = snapshot.reasons[system];
    Row row(text, lot.names.labels[system]);
    row.add(to_string(snapshot.ensemble.statuses[system]),
            reason == ensemble::Reason::none ? "" : to_string(reason),
            snapshot.ensemble.times[system], snapshot.energy_errors[system]);
    if (!snapshot.megnos.empty()) row.add(snapshot.megnos[system]);
    for (std::size_t column = 0; column < parameters; ++column) {
      row.add(generator->value(column, lot.numbers[system]));
    }
    row.end();
  });
}

void EnsembleTables::write_elements(const Lot& lot, const ElementStyle& style) const {
  const Snapshot& snapshot = lot.state.snapshot;
  TextFile file(folder_ / files::elements);
  file.write(fmt::format("system,id,mass{}\n", element_columns));
  write_rows(file, lot.size(), threads_, [&](std::size_t system, std::string& text) {
    const RemainingBodies survivors(snapshot, system, style);
    for (std::size_t place = 0; place < survivors.size(); ++place) {
      const std::size_t body = survivors.body(place);
      Row row(text, lot.names.labels[system]);
      row.add(lot.names.ids[body], snapshot.ensemble.bodies.masses[body]);
      add_elements(survivors.orbit(place), style, row);
      row.end();
    }
  });
}

void EnsembleTables::write_extremes(const Lot& lot) const {
  const Snapshot& snapshot = lot.state.snapshot;
  TextFile file(folder_ / files::extremes);
  file.write("system,id,min_a,max_a,min_e,max_e\n");
  write_rows(file, lot.size(), threads_, [&](std::size_t system, std::string& text) {
    for (std::size_t body = lot.names.first[system]; body < lot.names.first[system + 1]; ++body) {
      const ensemble::Extremes& seen = snapshot.extremes[body];
      if (seen == ensemble::Extremes{}) continue;
      Row(text, lot.names.labels[system])
          .add(lot.names.ids[body], seen.min_a, seen.max_a, seen.min_e, seen.max_e)
          .end();
    }
  });
}

}  // namespace warpstep::run
