#include "run/ensemble/generator.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <omp.h>

#include <algorithm>
#include <cmath>
#include <span>
#include <tuple>

#include "ensemble/model.hpp"

namespace warpstep::run {
namespace {

constexpr std::uint32_t draws_for_a_body = 256;

/// In the order of `Generator::Key`.
const Words& value_keys() {
  static const Words keys = [] {
    Words names = {"mass", "radius", "spacing", "period_ratio"};
    names.insert(names.end(), element_names.begin(), element_names.end());
    return names;
  }();
  return keys;
}

void allow_keys(const Field& table, bool is_star, std::string_view extra) {
  Words keys = value_keys();
  keys.push_back(extra);
  table.allow(keys);
  for (const Field& entry : table.entries()) {
    const std::string& key = entry.node().key;
    if (is_star && key != "mass" && key != "radius" && key != "id") {
      entry.refuse("is given to the first body, the star, which takes only mass and radius.");
    }
  }
}

const Words sizes = {"a", "period", "q", "spacing", "period_ratio"};

void check_alternatives(const Field& table) {
  for (const Words& keys :
       {sizes, Words{"omega", "pomega"},
        Words{"mean_anomaly", "true_anomaly", "mean_longitude", "transit_time"}}) {
    const auto given = [&](std::string_view key) { return table.find(key).has_value(); };
    if (std::ranges::any_of(keys, given)) std::ignore = table.one_of(keys, "");
  }
}

/// The semi-major axis that lies `spacing` mutual Hill radii outside `inner`.
double spaced_from(double inner, double spacing, double mass_ratio, std::size_t body) {
  const double half_gap = spacing * std::cbrt(mass_ratio / 3) / 2;
  if (half_gap > 0 && half_gap < 1) return inner * (1 + half_gap) / (1 - half_gap);
  throw BadOrbit(
      mass_ratio == 0
          ? "two massless bodies have no Hill radius to be spaced by. Give a or period."
          : fmt::format(
                "spacing = {} cannot be had with these masses. Keep it between 0 and {:.4g}.",
                spacing, 2 / std::cbrt(mass_ratio / 3)),
      body);
}

}  // namespace

Generator::Generator(const Field& root, const EnsembleStart* pattern)
    : convention_(read_convention(*root.find("system"))),
      angle_unit_(read_angle_unit(*root.find("system"))) {
  const Field system = *root.find("system");
  if (pattern != nullptr) adopt(*pattern, *system.find("file"));
  for (const Field& table : root.tables("body")) {
    pattern != nullptr ? change_body(table) : add_bodies(table);
  }
  if (bodies_.size() < 2) {
    root.find("body").value_or(system).refuse("has no planet. Add a [[body]] with mass and a.");
  }
  check_neighbours();
  lay_out_grid(system);

  const std::optional<Field> seed = system.find("seed");
  if (seed || std::ranges::any_of(columns_, &Distribution::random, &Column::law)) {
    stream_.emplace(system.require("seed", "Values are drawn at random: add seed = 1.").count(),
                    Purpose::ensemble_draws);
  }
}

void Generator::add_bodies(const Field& table) {
  const std::size_t first = bodies_.size();
  allow_keys(table, first == 0, "repeat");
  std::ignore = table.require("mass", "Give one; 0 makes the body a test particle.");
  if (first > 0) std::ignore = table.one_of(sizes, "Add one, like a = 1.0.");
  const std::optional<Field> repeat = table.find("repeat");
  const std::size_t count = repeat ? repeat->count(1) : 1;
  if (count > ensemble::max_bodies - first) {
    repeat.value_or(table).refuse(
        fmt::format("makes {} bodies, and the limit in one system is {}. Use fewer.", first + count,
                    ensemble::max_bodies));
  }
  while (bodies_.size() < first + count) {
    bodies_.push_back({.table = table, .id = std::ssize(bodies_)});
  }
  read_settings(table, first, count, false);
}

void Generator::adopt(const EnsembleStart& pattern, const Field& file) {
  const Bodies& given = pattern.systems.bodies;
  has_radii_ = !given.radii.empty();
  for (std::size_t body = 0; body < given.size(); ++body) {
    bodies_.push_back({.table = file,
                       .id = pattern.systems.ids[body],
                       .mass = given.masses[body],
                       .radius = has_radii_ ? given.radii[body] : 0,
                       .orbit = body > 0 ? pattern.elements[body - 1] : Elements{}});
  }
}

void Generator::change_body(const Field& table) {
  const Field id = table.require(
      "id", "With a file, a [[body]] changes the body of that id. The star's is 0 by default.");
  const auto body = std::ranges::find(bodies_, id.count(), &Body::id);
  if (body == bodies_.end()) {
    std::vector<std::int64_t> ids(bodies_.size());
    std::ranges::transform(bodies_, ids.begin(), &Body::id);
    id.refuse(fmt::format("is no body of the file, whose ids are {}.", fmt::join(ids, ", ")));
  }
  if (body->table.is_table()) id.refuse("comes twice. Give each body one table.");
  allow_keys(table, body == bodies_.begin(), "id");
  body->table = table;
  read_settings(table, body - bodies_.begin(), 1, true);
}

void Generator::read_settings(const Field& table, std::size_t first, std::size_t count,
                              bool has_values) {
  check_alternatives(table);
  for (const Field& field : table.entries()) {
    const std::string& name = field.node().key;
    const std::size_t key = std::ranges::find(value_keys(), name) - value_keys().begin();
    if (key == value_keys().size()) continue;
    has_radii_ = has_radii_ || key == radius;

    Column column{.name = "", .axis = Axis::find(field)};
    if (!column.axis) {
      column.law =
          read_distribution(field, has_values ? value_in(bodies_[first], key) : std::nullopt);
    }
    Setting setting{.key = key, .fixed = column.law.centre};
    // Repeated bodies share a value of the grid, and make their own draws.
    for (std::size_t body = first; body < first + count; ++body) {
      if (column.law.random() || (column.axis && body == first)) {
        column.name = fmt::format("{}_{}", name, bodies_[body].id);
        column.draw = static_cast<std::uint32_t>(body * draws_for_a_body + key);
        setting.column = columns_.size();
        columns_.push_back(column);
      }
      bodies_[body].settings.push_back(setting);
    }
  }
}

std::optional<double> Generator::value_in(const Body& body, std::size_t key) const {
  if (key == mass) return body.mass;
  if (key == radius) return body.radius;
  if (key < element) return std::nullopt;
  const Elements& orbit = body.orbit;
  const auto wanted = static_cast<Element>(key - element);
  for (const auto& [which, given] : {std::pair{orbit.size_is, orbit.size},
                                     {Element::e, orbit.e},
                                     {Element::inc, orbit.inc},
                                     {Element::node, orbit.node},
                                     {orbit.pericentre_is, orbit.pericentre},
                                     {orbit.phase_is, orbit.phase}}) {
    if (which == wanted) return is_angle(which) ? given / angle_unit_ : given;
  }
  return std::nullopt;
}

void Generator::check_neighbours() const {
  std::optional<Element> inner;
  for (const Body& body : std::span(bodies_).subspan(1)) {
    Elements orbit = body.orbit;
    for (const Setting& setting : body.settings) {
      if (setting.key >= element) orbit.set(static_cast<Element>(setting.key - element), 0);
      if (setting.key != spacing && setting.key != period_ratio) continue;
      orbit.size_is = setting.key == spacing ? Element::a : Element::period;
      if (inner != orbit.size_is) {
        body.table.find(value_keys()[setting.key])
            ->refuse(fmt::format("counts from the planet before it, which must be given by its {}.",
                                 name_of(orbit.size_is)));
      }
    }
    inner = orbit.size_is;
  }
}

void Generator::lay_out_grid(const Field& system) {
  std::size_t stride = system.get("copies", std::int64_t{1}).count(1);
  systems_ = static_cast<double>(stride);
  for (std::size_t index = columns_.size(); index-- > 0;) {
    Column& column = columns_[index];
    if (!column.axis) continue;
    column.stride = stride;
    stride *= column.axis->size();
    systems_ *= static_cast<double>(column.axis->size());
  }
}

double Generator::value(std::size_t column, std::size_t system) const {
  const Column& source = columns_[column];
  if (source.axis) return (*source.axis)[system / source.stride % source.axis->size()];
  return source.law.draw(stream_.value(), static_cast<std::uint32_t>(system), source.draw);
}

void Generator::place(std::size_t system, double gravity, double time,
                      std::vector<Elements>& orbits, Bodies& bodies) const {
  const std::size_t size = bodies_.size();
  const auto part = [&](auto& column) { return std::span(column).subspan(system * size, size); };
  const std::span masses = part(bodies.masses);
  for (std::size_t index = 0; index < size; ++index) {
    const Body& body = bodies_[index];
    std::array<std::optional<double>, element> own = {body.mass, body.radius};
    Elements& orbit = orbits[index] = body.orbit;
    for (const Setting& setting : body.settings) {
      const double given = setting.column ? value(*setting.column, system) : setting.fixed;
      if (setting.key >= element) {
        const auto which = static_cast<Element>(setting.key - element);
        orbit.set(which, is_angle(which) ? given * angle_unit_ : given);
      } else if (given >= 0) {
        own[setting.key] = given;
      } else {
        throw BadOrbit(
            fmt::format("{} = {} is negative. Give 0 or more.", value_keys()[setting.key], given),
            index);
      }
    }
    masses[index] = own[mass].value();
    if (has_radii_) part(bodies.radii)[index] = own[radius].value();
    if (const std::optional<double> gap = own[spacing]) {
      const double mass_ratio = (masses[index - 1] + masses[index]) / masses[0];
      orbit.set(Element::a, spaced_from(orbits[index - 1].size, *gap, mass_ratio, index));
    }
    if (const std::optional<double> ratio = own[period_ratio]) {
      orbit.set(Element::period, *ratio * orbits[index - 1].size);
    }
  }
  place_system(convention_, gravity, time, masses, std::span(orbits).subspan(1),
               part(bodies.positions), part(bodies.velocities));
}

io::Systems Generator::generate(double gravity, double time, int threads) const {
  const auto count = static_cast<std::size_t>(systems_);
  const std::size_t size = bodies_.size();
  io::Systems systems;
  systems.bodies.masses.resize(count * size);
  systems.bodies.positions.resize(count * size);
  systems.bodies.velocities.resize(count * size);
  systems.bodies.radii.resize(has_radii_ ? count * size : 0);
  systems.ids.resize(count * size);
  systems.first.resize(count + 1);
  systems.labels.resize(count);
  systems.times.assign(count, time);

  // A thread must not take memory, since its failure could not leave the region.
  std::vector<std::vector<Elements>> orbits(threads, std::vector<Elements>(size));
  std::size_t first_bad = count;
#pragma omp parallel for num_threads(threads) reduction(min : first_bad)
  for (std::size_t system = 0; system < count; ++system) {
    if (first_bad < system) continue;
    systems.first[system + 1] = (system + 1) * size;
    systems.labels[system] = fmt::to_string(system);
    std::ranges::transform(bodies_, &systems.ids[system * size], &Body::id);
    try {
      place(system, gravity, time, orbits[omp_get_thread_num()], systems.bodies);
    } catch (const BadOrbit&) {
      first_bad = system;
    }
  }
  // An exception cannot leave a thread, so the culprit is placed once more.
  try {
    if (first_bad < count) place(first_bad, gravity, time, orbits.front(), systems.bodies);
  } catch (const BadOrbit& error) {
    refuse(first_bad, error);
  }
  return systems;
}

void Generator::refuse(std::size_t system, const BadOrbit& error) const {
  const Body& body = bodies_[error.body()];
  std::vector<std::string> values;
  for (const Setting& setting : body.settings) {
    if (!setting.column) continue;
    values.push_back(fmt::format("{} = {}", name(*setting.column), value(*setting.column, system)));
  }
  throw InputError(fmt::format(
      "{}: body {} of system {}{}: {}", body.table.node().origin.text(), body.id, system,
      values.empty() ? "" : fmt::format(" ({})", fmt::join(values, ", ")), error.what()));
}

}  // namespace warpstep::run
