#include "run/cluster/tracer_clouds.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <numbers>
#include <tuple>
#include <unordered_map>

namespace warpstep::run {
namespace {

std::vector<Field> read_hosts(const Field& table) {
  const Field field = table.require("hosts", R"(Give the stars' ids, like [0, 7], or "all".)");
  if (const auto* word = field.node().as<std::string>()) {
    if (*word != "all") field.refuse(R"(is unknown. Give the stars' ids, like [0, 7], or "all".)");
    return {};
  }
  if (!field.is_list()) return {field};
  if (field.items().empty()) field.refuse("is empty. Name a star, or remove the table.");
  return field.items();
}

TracerCloud::Draw read_draw(const Field& field, Element element, const Field& system) {
  if (!is_angle(element)) return {element, read_distribution(field)};
  if (field.node().as<std::string>() == nullptr) {
    return {element, read_distribution(field), read_angle_unit(system)};
  }
  std::ignore = field.choice({"random"});
  return {element, std::nullopt};
}

Elements draw_elements(const TracerCloud& cloud, std::uint32_t index, std::uint32_t tracer) {
  const RandomStream stream(cloud.seed, Purpose::tracer_orbits);
  Elements elements;
  for (const auto& [element, distribution, unit] : cloud.draws) {
    const auto draw = static_cast<std::uint32_t>(index * element_names.size()) +
                      static_cast<std::uint32_t>(element);
    if (distribution) {
      elements.set(element, unit * distribution->draw(stream, tracer, draw));
    } else {
      const double uniform = stream.uniform(0, tracer, draw);
      elements.set(element, element == Element::inc ? std::acos(2 * uniform - 1)
                                                    : 2 * std::numbers::pi * uniform);
    }
  }
  return elements;
}

std::vector<std::size_t> host_rows(const TracerCloud& cloud, double tracer_mass,
                                   const ClusterStart& start) {
  std::vector<std::size_t> rows;
  std::unordered_map<std::int64_t, std::size_t> stars;
  for (std::size_t row = 0; row < start.bodies.size(); ++row) {
    if (start.bodies.masses[row] <= tracer_mass) continue;
    if (cloud.hosts.empty()) {
      rows.push_back(row);
    } else {
      stars.emplace(start.ids[row], row);
    }
  }
  for (const Field& host : cloud.hosts) {
    const auto found = stars.find(host.count(std::numeric_limits<std::int64_t>::min()));
    if (found == stars.end()) {
      host.refuse("is not the id of a star. Ids are the file's, or else the rows from 0.");
    }
    rows.push_back(found->second);
  }
  return rows;
}

}  // namespace

TracerCloud read_tracer_cloud(const Field& table, const Field& system) {
  Words keys = {"hosts", "count"};
  keys.insert(keys.end(), element_names.begin(), element_names.end());
  table.allow(keys);
  TracerCloud cloud{.table = table,
                    .hosts = read_hosts(table),
                    .count = table.get("count", std::int64_t{1}).count()};

  std::ignore = table.one_of({"a", "period", "q"}, "Give the size of the orbits, like a = 0.01.");
  for (const Words& alternatives :
       {Words{"omega", "pomega"},
        Words{"mean_anomaly", "true_anomaly", "mean_longitude", "transit_time"}}) {
    const auto given = [&](std::string_view key) { return table.find(key).has_value(); };
    if (std::ranges::any_of(alternatives, given)) std::ignore = table.one_of(alternatives, "");
  }
  for (std::size_t element = 0; element < element_names.size(); ++element) {
    if (const std::optional<Field> field = table.find(element_names[element])) {
      cloud.draws.push_back(read_draw(*field, static_cast<Element>(element), system));
    }
  }
  const auto random = [](const TracerCloud::Draw& draw) {
    return !draw.distribution || draw.distribution->random();
  };
  if (std::ranges::any_of(cloud.draws, random)) {
    cloud.seed =
        system.require("seed", "Tracers are drawn at random: add one, like seed = 1.").count();
  }
  return cloud;
}

void add_tracer_cloud(const TracerCloud& cloud, std::uint32_t index, double tracer_mass,
                      ClusterStart& start, std::vector<std::size_t>& hosts) {
  Bodies& bodies = start.bodies;
  std::int64_t id = start.ids.empty() ? -1 : std::ranges::max(start.ids);
  std::uint32_t tracer = 0;
  for (const std::size_t host : host_rows(cloud, tracer_mass, start)) {
    const double mu = start.units.gravity * bodies.masses[host];
    for (std::int64_t made = 0; made < cloud.count; ++made) {
      if (id == std::numeric_limits<std::int64_t>::max()) {
        cloud.table.refuse("needs ids past 2^63. Give the stars smaller ones.");
      }
      try {
        const OrbitState state = state_of(draw_elements(cloud, index, tracer++), mu, start.time);
        bodies.positions.push_back(bodies.positions[host] + state.position);
        bodies.velocities.push_back(bodies.velocities[host] + state.velocity);
      } catch (const BadOrbit& error) {
        cloud.table.refuse(fmt::format("gives tracer {} no orbit: {}", id + 1, error.what()));
      }
      bodies.masses.push_back(0);
      if (!bodies.radii.empty()) bodies.radii.push_back(0);
      start.ids.push_back(++id);
      hosts.push_back(host);
    }
  }
}

}  // namespace warpstep::run
