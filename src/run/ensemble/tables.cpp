#include "run/ensemble/tables.hpp"

#include <fmt/compile.h>
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <vector>

#include "core/orbit.hpp"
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

/// The bodies that are left in a system, and their orbits about the first of them.
class Survivors {
 public:
  Survivors(const Snapshot& snapshot, std::size_t system, const std::optional<ElementStyle>& style)
      : style_(style) {
    const ensemble::Ensemble& all = snapshot.ensemble;
    std::array<double, ensemble::max_bodies> masses;
    std::array<Vec3d, ensemble::max_bodies> positions;
    std::array<Vec3d, ensemble::max_bodies> velocities;
    for (std::size_t body = all.starts[system]; body < all.starts[system + 1]; ++body) {
      if (snapshot.gone[body]) continue;
      masses[count_] = all.bodies.masses[body];
      positions[count_] = all.bodies.positions[body];
      velocities[count_] = all.bodies.velocities[body];
      bodies_[count_++] = body;
    }
    if (!style || count_ == 0 || masses[0] == 0) return;
    orbits_ = orbits_of(style->convention, all.gravity, {masses.data(), count_},
                        {positions.data(), count_}, {velocities.data(), count_});
  }

  [[nodiscard]] std::size_t size() const { return count_; }
  /// Its index among the bodies of all systems.
  [[nodiscard]] std::size_t body(std::size_t place) const { return bodies_[place]; }

  /// The cells under `element_columns`, which are empty for a body with no orbit.
  void add_elements(std::size_t place, Row& row) const {
    if (!style_) return;
    if (place == 0 || orbits_.empty()) {
      row.add("", "", "", "", "", "");
      return;
    }
    const Orbit& orbit = orbits_[place - 1];
    const double unit = style_->angle_unit;
    row.add(orbit.a, orbit.e, orbit.inc / unit, orbit.node / unit, orbit.omega / unit,
            orbit.mean_anomaly / unit);
  }

 private:
  std::optional<ElementStyle> style_;
  std::size_t count_ = 0;
  std::array<std::size_t, ensemble::max_bodies> bodies_{};
  std::vector<Orbit> orbits_;
};

}  // namespace

EnsembleTables::EnsembleTables(const OutputFolder& folder, const EnsembleModel& model, int threads)
    : folder_(folder),
      model_(model),
      systems_(model.systems),
      threads_(threads),
      events_(folder / files::events) {
  events_.write("system,time,event,id,other,action\n");
  for (const EnsembleStage& stage : model.stages) {
    if (stage.physics.transits && !transits_) {
      transits_.emplace(folder / files::transits).write("system,planet,epoch,time,rsky,vsky\n");
    }
    if (!stage.physics.rv_times.empty() && !velocities_) {
      velocities_.emplace(folder / files::rv).write("system,time,rv\n");
    }
    if (stage.snapshots && !snapshots_) {
      snapshots_.emplace(folder / files::snapshots)
          .write(fmt::format("system,time,id,mass,x,y,z,vx,vy,vz{}\n",
                             model.elements ? element_columns : ""));
    }
  }
}

void EnsembleTables::append(const ensemble::Findings& findings) {
  const auto write = [&](TextFile& file, const auto& items, const auto& fill) {
    write_rows(file, items.size(), threads_, [&](std::size_t index, std::string& text) {
      Row row(text, systems_.labels[items[index].system]);
      fill(items[index], row);
      row.end();
    });
  };
  write(events_, findings.events, [&](const ensemble::Event& event, Row& row) {
    const auto id = [&](std::optional<int> place) {
      return place ? std::optional(systems_.ids[systems_.first[event.system] + *place])
                   : std::nullopt;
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

void EnsembleTables::append(const Snapshot& snapshot) {
  const Bodies& bodies = snapshot.ensemble.bodies;
  write_rows(snapshots_.value(), systems_.size(), threads_,
             [&](std::size_t system, std::string& text) {
               if (snapshot.ensemble.statuses[system] == ensemble::Status::disabled) return;
               const Survivors survivors(snapshot, system, model_.elements);
               for (std::size_t place = 0; place < survivors.size(); ++place) {
                 const std::size_t body = survivors.body(place);
                 const Vec3d r = bodies.positions[body];
                 const Vec3d v = bodies.velocities[body];
                 Row row(text, systems_.labels[system]);
                 row.add(snapshot.ensemble.times[system], systems_.ids[body], bodies.masses[body],
                         r.x, r.y, r.z, v.x, v.y, v.z);
                 survivors.add_elements(place, row);
                 row.end();
               }
             });
}

void EnsembleTables::write_end(const Snapshot& snapshot) const {
  write_systems(snapshot);
  if (model_.elements) write_elements(snapshot, *model_.elements);
  if (!snapshot.extremes.empty()) write_extremes(snapshot);
}

void EnsembleTables::write_systems(const Snapshot& snapshot) const {
  const std::optional<Generator>& generator = model_.generator;
  const std::size_t parameters = generator ? generator->columns() : 0;
  std::vector<std::string> header = {"system", "status", "reason", "time", "energy_error"};
  if (!snapshot.megnos.empty()) header.emplace_back("megno");
  for (std::size_t column = 0; column < parameters; ++column) {
    header.push_back(generator->name(column));
  }

  TextFile file(folder_ / files::systems);
  file.write(csv_row(header));
  write_rows(file, systems_.size(), threads_, [&](std::size_t system, std::string& text) {
    const ensemble::Reason reason = snapshot.reasons[system];
    Row row(text, systems_.labels[system]);
    row.add(to_string(snapshot.ensemble.statuses[system]),
            reason == ensemble::Reason::none ? "" : to_string(reason),
            snapshot.ensemble.times[system], snapshot.energy_errors[system]);
    if (!snapshot.megnos.empty()) row.add(snapshot.megnos[system]);
    for (std::size_t column = 0; column < parameters; ++column) {
      row.add(generator->value(column, system));
    }
    row.end();
  });
}

void EnsembleTables::write_elements(const Snapshot& snapshot, const ElementStyle& style) const {
  TextFile file(folder_ / files::elements);
  file.write(fmt::format("system,id,mass{}\n", element_columns));
  write_rows(file, systems_.size(), threads_, [&](std::size_t system, std::string& text) {
    const Survivors survivors(snapshot, system, style);
    for (std::size_t place = 0; place < survivors.size(); ++place) {
      const std::size_t body = survivors.body(place);
      Row row(text, systems_.labels[system]);
      row.add(systems_.ids[body], snapshot.ensemble.bodies.masses[body]);
      survivors.add_elements(place, row);
      row.end();
    }
  });
}

void EnsembleTables::write_extremes(const Snapshot& snapshot) const {
  TextFile file(folder_ / files::extremes);
  file.write("system,id,min_a,max_a,min_e,max_e\n");
  write_rows(file, systems_.size(), threads_, [&](std::size_t system, std::string& text) {
    for (std::size_t body = systems_.first[system]; body < systems_.first[system + 1]; ++body) {
      const ensemble::Extremes& seen = snapshot.extremes[body];
      if (seen == ensemble::Extremes{}) continue;
      Row(text, systems_.labels[system])
          .add(systems_.ids[body], seen.min_a, seen.max_a, seen.min_e, seen.max_e)
          .end();
    }
  });
}

}  // namespace warpstep::run
