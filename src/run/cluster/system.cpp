#include "run/cluster/system.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <tuple>
#include <utility>

#include "cluster/frame.hpp"
#include "run/cluster/sphere_keys.hpp"
#include "run/keys.hpp"

namespace warpstep::run {
namespace {

void refuse_any(const Field& table, const Words& keys, std::string_view complaint) {
  for (const std::string_view key : keys) {
    if (const std::optional<Field> field = table.find(key)) field->refuse(complaint);
  }
}

void read_model(ClusterSource& source, Observer& observer) {
  const Field& table = source.table;
  refuse_any(table, {"columns", "elements"}, "is for a file, not a model. Remove it.");
  if (!table.find("G")) std::ignore = table.get("units", std::string("nbody"));
  source.start.units = require_units(table);
  source.start.time = table.get("time", 0.0).real();
  const cluster::Sphere& sphere =
      source.sphere.emplace(read_sphere(table, source.start.units, observer));
  const auto stars = static_cast<double>(sphere.stars);
  check_size(stars, cluster_bytes_for_a_body, *table.find("particles"));
  check_size(stars + static_cast<double>(sphere.tracers), cluster_bytes_for_a_body,
             *table.find("tracers"));
}

void read_given(ClusterSource& source, ClusterStart given) {
  const Field& table = source.table;
  Words others = sphere_keys();
  others.insert(others.end(), {"file", "columns", "elements"});
  refuse_any(table, others,
             "cannot stand beside arrays of bodies, which are taken as they are. Remove it.");
  std::ignore = table.one_of(
      {"G", "units"},
      R"(Arrays do not say which units they are in. Add G=1.0, or one like units="pc-myr-msun".)");
  source.start = std::move(given);
  source.start.units = require_units(table);
  source.start.time = table.get("time", 0.0).real();
  check_size(static_cast<double>(source.start.bodies.size()), cluster_bytes_for_a_body, table);
}

void read_clouds(const Field& root, ClusterSource& source) {
  const std::vector<double>& masses = source.start.bodies.masses;
  const auto heavy = [&](double mass) { return mass > source.tracer_mass; };
  const std::size_t stars =
      source.sphere ? source.sphere->stars : std::ranges::count_if(masses, heavy);
  auto bodies = static_cast<double>(source.sphere ? stars + source.sphere->tracers : masses.size());
  for (const Field& table : root.tables("tracers")) {
    const TracerCloud& cloud = source.clouds.emplace_back(read_tracer_cloud(table, source.table));
    const std::size_t hosts = cloud.hosts.empty() ? stars : cloud.hosts.size();
    bodies += static_cast<double>(cloud.count) * static_cast<double>(hosts);
    check_size(bodies, cluster_bytes_for_a_body, *table.find("count"));
  }
  source.size = static_cast<std::size_t>(bodies);
}

/// Elements describe Kepler's orbits. The tracers that were given by them are the last bodies.
void warn_of_softened_orbits(const ClusterSource& source, const std::vector<std::size_t>& hosts,
                             Observer& observer) {
  const Bodies& bodies = source.start.bodies;
  std::size_t tracer = bodies.size() - hosts.size();
  std::size_t softened = 0;
  for (const std::size_t host : hosts) {
    const double mu = source.start.units.gravity * bodies.masses[host];
    const Vec3d r = bodies.positions[tracer] - bodies.positions[host];
    const Vec3d v = bodies.velocities[tracer++] - bodies.velocities[host];
    const Vec3d spin = cross(r, v);
    const Vec3d e = 1 / mu * cross(v, spin) - 1 / std::sqrt(dot(r, r)) * r;
    const double pericentre = dot(spin, spin) / (mu * (1 + std::sqrt(dot(e, e))));
    if (pericentre < 10 * source.softening) ++softened;
  }
  if (softened == 0) return;
  observer.warn(
      source.table.find("softening")
          ->message(fmt::format("is over a tenth of the pericentre of {} of the tracers, whose "
                                "orbits will not be those of their elements. Use less, or none.",
                                softened)));
}

}  // namespace

cluster::System ClusterSource::constants(Precision precision) const {
  return {.time = start.time,
          .gravitational_constant = start.units.gravity,
          .softening = softening,
          .tracer_mass = tracer_mass,
          .precision = precision};
}

double ClusterSource::dynamical_time() const {
  const double gravity = start.units.gravity;
  if (sphere) {
    const double mass = sphere->total_mass.value_or(
        sphere->solar_mass * static_cast<double>(std::max<std::size_t>(sphere->stars, 1)));
    return sphere->virial_radius * std::sqrt(sphere->virial_radius / (gravity * mass));
  }
  Bodies stars;
  for (std::size_t row = 0; row < start.bodies.size(); ++row) {
    if (start.bodies.masses[row] <= tracer_mass) continue;
    stars.masses.push_back(gravity * start.bodies.masses[row]);
    stars.positions.push_back(start.bodies.positions[row]);
    stars.velocities.push_back(start.bodies.velocities[row]);
  }
  return cluster::choose_frame(stars, 1).time;
}

ClusterSource read_cluster_source(const Field& root, const std::filesystem::path& base,
                                  Observer& observer, std::optional<ClusterStart> given) {
  const Field table = root.require(
      "system", "Add a [system]; `warpstep example core-collapse` prints a whole run file.");
  Words keys = sphere_keys();
  keys.insert(keys.end(), {"seed", "softening", "tracer_mass", "radius", "tracer_file"});
  refuse_any(table, {"eps", "epsilon", "eps2", "epsilon_squared"},
             "is not a key. Give softening, which is a length.");
  refuse_any(table, {"imf", "mass_spectrum"}, "is not a key. Give mass_function.");
  refuse_any(table, {"mass_threshold", "test_particle_mass"}, "is not a key. Give tracer_mass.");
  table.allow(with_start_keys(keys));

  ClusterSource source{.table = table};
  const std::string_view advice = R"(Add one, like model = "plummer".)";
  if (given) {
    read_given(source, std::move(*given));
  } else if (const Field origin = table.one_of({"model", "file"}, advice);
             origin.node().key == "model") {
    read_model(source, observer);
  } else {
    refuse_any(table, sphere_keys(),
               "is for a model, not a file. Remove it: a file's rows are taken as they are, and "
               "those with no mass are tracers.");
    source.start = read_cluster_start(table, base, observer);
    check_size(static_cast<double>(source.start.bodies.size()), cluster_bytes_for_a_body, origin);
  }
  source.softening = table.get("softening", 0.0).non_negative();
  source.tracer_mass = table.get("tracer_mass", 0.0).non_negative();
  if (const auto radius = table.find("radius")) source.radius = radius->non_negative();
  if (const auto file = table.find("tracer_file")) source.tracer_file = base / file->name();
  if (const auto seed = table.find("seed")) std::ignore = seed->count();
  read_clouds(root, source);
  return source;
}

void give_stars_radius(Bodies& bodies, double radius, double tracer_mass) {
  bodies.radii.resize(bodies.size());
  std::ranges::transform(bodies.masses, bodies.radii.begin(),
                         [&](double mass) { return mass > tracer_mass ? radius : 0.0; });
}

Population populate(ClusterSource source, Precision precision, const std::optional<Device>& device,
                    Observer& observer, const cluster::GivesUp& gives_up,
                    parallel::Communicator* ranks) {
  ClusterStart& start = source.start;
  if (source.sphere) {
    start.bodies = cluster::realise(*source.sphere, device, gives_up, ranks);
    start.ids.resize(start.bodies.size());
    std::iota(start.ids.begin(), start.ids.end(), 0);
  }
  if (source.radius) give_stars_radius(start.bodies, *source.radius, source.tracer_mass);
  std::vector<std::size_t> hosts;
  if (!source.tracer_file.empty()) {
    hosts = add_tracers(source.table, source.tracer_file, start, observer);
  }
  for (std::uint32_t index = 0; index < source.clouds.size(); ++index) {
    add_tracer_cloud(source.clouds[index], index, source.tracer_mass, start, hosts);
  }
  warn_of_softened_orbits(source, hosts, observer);
  Population population{.system = source.constants(precision), .first_hosts = {}};
  if (!hosts.empty()) {
    population.first_hosts.assign(start.bodies.size() - hosts.size(), -1);
    population.first_hosts.insert(population.first_hosts.end(), hosts.begin(), hosts.end());
  }
  population.system.bodies = std::move(start.bodies);
  population.system.ids = std::move(start.ids);
  return population;
}

}  // namespace warpstep::run
