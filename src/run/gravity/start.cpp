#include "run/gravity/start.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <numbers>
#include <numeric>
#include <unordered_map>
#include <utility>

#include "io/body_file.hpp"
#include "run/gravity/header_units.hpp"

namespace warpstep::run {
namespace {

constexpr std::size_t most_in_ensemble_system = 64;

std::filesystem::path find_file(const Field& table, const std::filesystem::path& base) {
  const Field field = table.require("file", "Name the file that holds the bodies.");
  std::filesystem::path path = base / field.name();
  if (std::error_code error; !std::filesystem::exists(path, error)) {
    field.refuse(
        fmt::format("is not there: looked for {}. A path starts from the run file's folder.",
                    std::filesystem::absolute(path).string()));
  }
  return path;
}

std::vector<std::string> read_column_names(const Field& table) {
  const std::optional<Field> field = table.find("columns");
  if (!field) return {};
  std::vector<std::string> names;
  for (const Field& item : field->items()) names.push_back(item.name());
  if (names.empty()) field->refuse("is empty. Name the columns, or leave it out.");
  return names;
}

Units choose_units(const Field& table, const io::BodyFile& file, Observer& observer) {
  if (file.format != io::Format::swarm_text && file.format != io::Format::swarm_binary) {
    return require_units(table);
  }
  const Units units = find_units(table).value_or(Units{});
  if (units.gravity != 1) {
    observer.warn(fmt::format("{}: Swarm-NG's files are made for G = 1, and the run has G = {}.",
                              file.name, units.gravity));
  }
  return units;
}

/// Turns the angles of the file's elements into radians.
void apply_angle_unit(const Field& table, io::BodyFile& file, Observer& observer) {
  const double unit = read_angle_unit(table);
  compare_angles(file, *table.find("angles"), unit);
  bool in_doubt = false;
  for (Elements& elements : file.elements) {
    elements.inc *= unit;
    elements.node *= unit;
    elements.pericentre *= unit;
    if (is_angle(elements.phase_is)) elements.phase *= unit;
    const bool has_longitude =
        elements.pericentre_is == Element::pomega || elements.phase_is == Element::mean_longitude;
    in_doubt = in_doubt || (has_longitude && std::cos(elements.inc) < -1e-12);
  }
  if (in_doubt) {
    observer.warn(
        fmt::format("{}: some orbits are retrograde. Their pomega is still node + omega, and their "
                    "mean_longitude pomega + mean_anomaly, where REBOUND subtracts.",
                    file.name));
  }
}

[[noreturn]] void refuse_row(const io::BodyFile& file, std::size_t body, std::string_view cause) {
  throw InputError(fmt::format("{}: {}", file.where(body), cause));
}

void place_systems(Convention convention, double gravity, io::BodyFile& file) {
  io::Systems& systems = file.systems;
  Bodies& bodies = systems.bodies;
  for (std::size_t system = 0; system < systems.size(); ++system) {
    const std::size_t first = systems.first[system];
    const auto own = [&](auto& all) {
      return std::span(all).subspan(first, systems.bodies_in(system));
    };
    try {
      place_system(convention, gravity, systems.times[system], own(bodies.masses),
                   own(file.elements).subspan(1), own(bodies.positions), own(bodies.velocities));
    } catch (const BadOrbit& fault) {
      refuse_row(file, first + fault.body(), fault.what());
    }
  }
}

struct Start {
  io::BodyFile file;
  Units units;
};

/// The file's bodies as states, at the start time.
Start read_start(const Field& table, const std::filesystem::path& path, std::size_t most_in_system,
                 Observer& observer) {
  // A slip in the run file is reported before a long file is read.
  static_cast<void>(find_units(table));
  if (table.find("angles")) static_cast<void>(read_angle_unit(table));
  if (table.find("elements")) static_cast<void>(read_convention(table));
  const std::optional<Field> time = table.find("time");
  const double start_time = time ? time->real() : 0;

  io::BodyFile file = io::read_bodies(
      path, {.columns = read_column_names(table), .most_in_system = most_in_system});
  for (const std::string& warning : file.warnings) observer.warn(warning);
  if (file.columns_inferred) {
    observer.note(fmt::format("{} has no header, and is read as {}mass x y z vx vy vz.", file.name,
                              io::has(file.columns, io::Role::id) ? "id " : ""));
  }
  if (io::has(file.columns, io::Role::host)) {
    table.find("file")->refuse(
        "has a host column, so it holds tracers about stars. Give the stars here.");
  }
  const Units units = choose_units(table, file, observer);
  compare_units(file, units, observer);
  if (time) std::ranges::fill(file.systems.times, file.time = start_time);
  if (io::has(file.columns, io::Role::element)) {
    apply_angle_unit(table, file, observer);
    place_systems(read_convention(table), units.gravity, file);
  }
  return {std::move(file), units};
}

/// The tracers' own ids, or else those that follow the largest in `taken`.
void number_tracers(io::BodyFile& tracers,
                    const std::unordered_map<std::int64_t, std::size_t>& taken) {
  std::vector<std::int64_t>& ids = tracers.systems.ids;
  if (tracers.gives_ids) {
    const auto twin =
        std::ranges::find_if(ids, [&](std::int64_t id) { return taken.contains(id); });
    if (twin == ids.end()) return;
    refuse_row(tracers, twin - ids.begin(),
               fmt::format("the id {} is a star's. Give another, or leave out the ids.", *twin));
  }
  std::int64_t largest = -1;
  for (const auto& [id, body] : taken) largest = std::max(largest, id);
  if (ids.empty()) return;
  if (largest >= std::numeric_limits<std::int64_t>::max() - std::ssize(ids)) {
    refuse_row(tracers, 0, "no ids are left above the stars'. Add an id column.");
  }
  std::iota(ids.begin(), ids.end(), largest + 1);
}

}  // namespace

Words with_start_keys(Words own) {
  own.insert(own.end(), {"file", "columns", "G", "units", "angles", "elements", "time"});
  return own;
}

double read_angle_unit(const Field& table) {
  const Field field = table.require("angles", R"(Add angles = "deg" or "rad".)");
  return field.choice({"deg", "rad"}) == 0 ? std::numbers::pi / 180 : 1;
}

Convention read_convention(const Field& table) {
  const Field field = table.require(
      "elements",
      R"(Say what the planets orbit: add elements = "heliocentric", "jacobi" (as in REBOUND) or "jacobi-wh" (as in TTVFast).)");
  return static_cast<Convention>(field.choice({convention_names.begin(), convention_names.end()}));
}

ClusterStart read_cluster_start(const Field& table, const std::filesystem::path& base,
                                Observer& observer) {
  const std::filesystem::path path = find_file(table, base);
  auto [file, units] = read_start(table, path, max_particles, observer);
  if (file.systems.size() > 1) {
    table.find("file")->refuse(fmt::format(
        R"(holds {} systems, and a cluster is one. Keep one, or use kind = "ensemble".)",
        file.systems.size()));
  }
  return {.bodies = std::move(file.systems.bodies),
          .ids = std::move(file.systems.ids),
          .time = file.time,
          .units = units,
          .file = path};
}

std::vector<std::size_t> add_tracers(const Field& table, const std::filesystem::path& file,
                                     ClusterStart& start, Observer& observer) {
  io::BodyFile tracers = io::read_bodies(file);
  if (!io::has(tracers.columns, io::Role::host) || tracers.systems.size() > 1) {
    throw InputError(
        fmt::format("{}: this is no table of tracers. Give it a header such as "
                    "host,a,e,inc,node,omega,mean_anomaly, where host is a star's id.",
                    tracers.name));
  }
  for (const std::string& warning : tracers.warnings) observer.warn(warning);
  compare_units(tracers, start.units, observer);
  apply_angle_unit(table, tracers, observer);

  std::unordered_map<std::int64_t, std::size_t> body_with_id;
  for (std::size_t body = 0; body < start.ids.size(); ++body) body_with_id[start.ids[body]] = body;
  number_tracers(tracers, body_with_id);

  Bodies& bodies = start.bodies;
  const Bodies& given = tracers.systems.bodies;
  std::vector<std::size_t> hosts;
  for (std::size_t row = 0; row < given.size(); ++row) {
    if (given.masses[row] != 0) refuse_row(tracers, row, "a tracer has no mass. Give 0, or none.");
    const auto found = body_with_id.find(tracers.hosts[row]);
    if (found == body_with_id.end()) {
      refuse_row(tracers, row,
                 fmt::format("no star has the id {}. Stars that are given no ids count from 0.",
                             tracers.hosts[row]));
    }
    const std::size_t host = hosts.emplace_back(found->second);
    try {
      const double mu = start.units.gravity * bodies.masses[host];
      const OrbitState state = state_of(tracers.elements[row], mu, start.time);
      bodies.positions.push_back(bodies.positions[host] + state.position);
      bodies.velocities.push_back(bodies.velocities[host] + state.velocity);
    } catch (const BadOrbit& fault) {
      refuse_row(tracers, row, fault.what());
    }
  }
  if (!given.radii.empty()) {
    bodies.radii.resize(bodies.size());
    bodies.radii.insert(bodies.radii.end(), given.radii.begin(), given.radii.end());
  }
  bodies.masses.resize(bodies.positions.size());
  if (!bodies.radii.empty()) bodies.radii.resize(bodies.size());
  start.ids.insert(start.ids.end(), tracers.systems.ids.begin(), tracers.systems.ids.end());
  return hosts;
}

EnsembleStart read_ensemble_start(const Field& table, const std::filesystem::path& base,
                                  Observer& observer) {
  const std::filesystem::path path = find_file(table, base);
  auto [file, units] = read_start(table, path, most_in_ensemble_system, observer);
  std::vector<Elements> planets;
  if (file.systems.size() == 1 && !file.elements.empty()) {
    planets.assign(file.elements.begin() + 1, file.elements.end());
  }
  return {.systems = std::move(file.systems),
          .units = units,
          .file = path,
          .elements = std::move(planets)};
}

}  // namespace warpstep::run
