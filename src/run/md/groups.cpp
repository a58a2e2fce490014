#include "run/md/groups.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>

#include "run/md/baths.hpp"

namespace warpstep::run {
namespace {

using IdRange = std::array<std::uint32_t, 2>;

constexpr double infinity = std::numeric_limits<double>::infinity();

std::vector<Field> one_or_many(const Field& field) {
  if (!field.is_list()) return {field};
  if (field.items().empty()) field.refuse("is empty. Name some, or leave it out for all.");
  return field.items();
}

IdRange read_id_range(const Field& field, const System& system) {
  if (!field.is_table()) {
    if (field.is_list() || field.node().as<std::string>() != nullptr) {
      field.refuse("is not an id. Write ids and ranges like [0, 7, { from = 10, to = 19 }].");
    }
    return {read_id(field, system), read_id(field, system)};
  }
  field.allow({"from", "to"});
  const IdRange range = {read_id(field.require("from", "Give the first id."), system),
                         read_id(field.require("to", "Give the last id."), system)};
  if (range[0] > range[1]) field.refuse("runs backwards. Give the smaller id as from.");
  return range;
}

double read_bound(const Field& field) {
  const double* value = field.node().as<double>();
  return value != nullptr && std::isinf(*value) ? *value : field.real();
}

md::Group::Block read_block(const Field& region, int dimensions) {
  md::Group::Block block{{-infinity, -infinity, -infinity}, {infinity, infinity, infinity}};
  for (int axis = 0; axis < 3; ++axis) {
    const std::optional<Field> field = region.find(std::string(1, "xyz"[axis]));
    if (!field) continue;
    if (axis >= dimensions) field->refuse("has no meaning in two dimensions. Remove it.");
    if (!field->is_list() || field->items().size() != 2) {
      field->refuse("is not a range. Give both ends, like [-2, 2] or [3, inf].");
    }
    block.low[axis] = read_bound(field->items()[0]);
    block.high[axis] = read_bound(field->items()[1]);
    if (block.low[axis] >= block.high[axis]) field->refuse("is empty. Give the lower end first.");
  }
  return block;
}

void read_region(const Field& region, int dimensions, md::Group& group) {
  constexpr std::string_view advice =
      "Write a block like { z = [-5, -3] }, or a sphere like { center = [0, 0, 0], radius = 2 }.";
  if (!region.is_table()) region.refuse(fmt::format("is not a region. {}", advice));
  region.allow({"x", "y", "z", "center", "radius", "outside"});
  const bool block = region.find("x") || region.find("y") || region.find("z");
  const std::optional<Field> center = region.find("center");
  if (block == (center || region.find("radius"))) {
    region.refuse(fmt::format("is neither a block nor a sphere. {}", advice));
  }
  if (block) {
    group.block = read_block(region, dimensions);
  } else {
    group.sphere = {.centre = center ? read_point(*center, dimensions) : Vec3d{},
                    .radius = region.require("radius", advice).positive()};
  }
  if (const std::optional<Field> outside = region.find("outside")) group.outside = outside->flag();
}

/// A table that repeats a name gives that group another role, usually in other stages.
int read_group(const Field& table, const System& system, std::vector<MdStage>& stages) {
  const Field name = table.require("name", R"(Add one, like name = "substrate".)");
  const std::vector<md::Group>& groups = stages.front().physics.groups;
  if (std::ranges::count(groups, name.name(), &md::Group::name) == 0) {
    md::Group group = read_members(table, system);
    group.name = name.name();
    return add_group(group, table, stages);
  }
  if (std::ranges::any_of(member_keys, [&](auto key) { return table.find(key).has_value(); })) {
    name.refuse(
        "is the name of an earlier group. Give each its own name, or leave out types, ids and "
        "region to mean the same particles.");
  }
  return find_group(name, groups);
}

/// Whether two groups have a member in common wherever the particles are, and whatever their types.
bool surely_overlap(const md::Group& a, const md::Group& b) {
  if (a.block || a.sphere || b.block || b.sphere) return false;
  if (a.ids.empty() && b.ids.empty()) {
    return a.types.empty() || b.types.empty() ||
           std::ranges::find_first_of(a.types, b.types) != a.types.end();
  }
  const auto meet = [](IdRange x, IdRange y) { return x[0] <= y[1] && y[0] <= x[1]; };
  return a.types.empty() && b.types.empty() &&
         (a.ids.empty() || b.ids.empty() ||
          std::ranges::find_first_of(a.ids, b.ids, meet) != a.ids.end());
}

void give_bath(const Field& table, md::GroupBath bath, MdStage& stage) {
  const std::vector<md::Group>& groups = stage.physics.groups;
  for (const md::GroupBath& earlier : stage.physics.group_baths) {
    if (earlier.group != bath.group && !surely_overlap(groups[earlier.group], groups[bath.group])) {
      continue;
    }
    table.refuse(fmt::format(
        "gives a second thermostat in stage {} to particles that have one as members of \"{}\". "
        "Keep the groups apart, or give each table its own stages.",
        stage.label, groups[earlier.group].name));
  }
  stage.physics.group_baths.push_back(std::move(bath));
}

void read_roles(const Field& table, int group, const System& system, std::vector<MdStage>& stages,
                Observer& observer) {
  using md::Thermostat;
  const std::optional<Field> frozen = table.find("frozen"), thermostat = table.find("thermostat");
  const md::Axes axes = frozen ? read_axes(*frozen, system.box.dimensions) : md::Axes{};
  if (thermostat && axes == md::all_axes) {
    thermostat->refuse("has nothing to act on in a frozen group. Remove it, or freeze fewer axes.");
  }
  for (const std::string_view key : {"temperature", "tau", "gamma", "axes"}) {
    if (const std::optional<Field> field = table.find(key); field && !thermostat) {
      field->refuse(key == "axes" && frozen
                        ? R"(belongs to a thermostat. Name frozen axes like frozen = "xy".)"
                        : R"(needs a thermostat. Add one, like thermostat = "langevin".)");
    }
  }
  if (const std::optional<Field> field = table.find("stages"); field && !frozen && !thermostat) {
    observer.warn(field->message("has no effect on a group with neither frozen nor thermostat."));
  }

  for (MdStage* stage : stages_of(table, stages)) {
    if (axes != md::Axes{}) stage->physics.frozen.push_back({.group = group, .axes = axes});
    if (!thermostat) continue;
    const Thermostat kind = read_thermostat(
        *thermostat, {Thermostat::none, Thermostat::nose_hoover, Thermostat::rescaling,
                      Thermostat::langevin, Thermostat::brownian});
    if (stage->physics.tolerance) continue;  // A minimisation has no baths.
    give_bath(table, {group, read_bath(table, kind, stage->physics.dt, system, observer)}, *stage);
  }
}

}  // namespace

md::Group read_members(const Field& table, const System& system) {
  md::Group group;
  if (const std::optional<Field> types = table.find("types")) {
    group.types = read_type_list(*types, system.start.type_names, "a type");
  }
  if (const std::optional<Field> ids = table.find("ids")) {
    for (const Field& item : one_or_many(*ids)) group.ids.push_back(read_id_range(item, system));
  }
  if (const std::optional<Field> region = table.find("region")) {
    read_region(*region, system.box.dimensions, group);
  }
  return group;
}

std::vector<std::uint32_t> read_type_list(const Field& field, const std::vector<std::string>& names,
                                          std::string_view what) {
  std::vector<std::uint32_t> types;
  for (const Field& item : one_or_many(field)) {
    const auto found = std::ranges::find(names, item.name());
    if (found == names.end()) {
      item.refuse(
          fmt::format("is not {} of this system. Use one of {}.", what, fmt::join(names, ", ")));
    }
    const auto type = static_cast<std::uint32_t>(found - names.begin());
    if (std::ranges::count(types, type) > 0) item.refuse("is there twice. Name each type once.");
    types.push_back(type);
  }
  return types;
}

std::uint32_t read_id(const Field& field, const System& system) {
  if (field.count() >= system.count()) {
    field.refuse(fmt::format("is not a particle: there are {}, and their ids count from 0.",
                             system.count()));
  }
  return static_cast<std::uint32_t>(field.count());
}

Vec3d read_point(const Field& field, int dimensions) {
  const std::vector<Field> parts = field.is_list() ? field.items() : std::vector<Field>{};
  if (parts.size() != 3 && std::ssize(parts) != dimensions) {
    field.refuse(dimensions == 2 ? "is not a vector. Give two numbers, like [0, 1]."
                                 : "is not a vector. Give three numbers, like [0, 0, 1].");
  }
  const Vec3d point = {parts[0].real(), parts[1].real(), parts.size() == 3 ? parts[2].real() : 0};
  if (dimensions == 2 && point.z != 0) {
    field.refuse("has a z, and the system has two dimensions. Give only x and y.");
  }
  return point;
}

void check_ids(const Field& field, const System& system, Observer& observer) {
  if (system.ids.empty() || system.ids.back() + 1 == std::ssize(system.ids)) return;
  observer.warn(field.message(
      fmt::format("counts particles from 0, in the order of the file's ids: 0 is the file's {}.",
                  system.ids.front())));
}

void check_origin(const Field& field, const System& system, Observer& observer) {
  const Vec3d offset = system.box.to_fractions(system.centre);
  for (int axis = 0; axis < system.box.dimensions; ++axis) {
    if (!system.box.periodic[axis] || std::abs(offset[axis]) <= 1e-9) continue;
    const double half = system.box.edge(axis)[axis] / 2;
    observer.warn(field.message(fmt::format(
        "is in the file's coordinates, but along the periodic {} they are wrapped to between {:g} "
        "and {:g}, not to the file's own bounds.",
        "xyz"[axis], -half, half)));
    return;
  }
}

int find_group(const Field& field, const std::vector<md::Group>& groups) {
  const auto found = std::ranges::find(groups, field.name(), &md::Group::name);
  if (found != groups.end()) return static_cast<int>(found - groups.begin());
  Words names;
  for (const md::Group& group : groups) {
    if (!group.name.empty()) names.push_back(group.name);
  }
  field.refuse(names.empty() ? "is not a group. Add a [[group]] with this name."
                             : fmt::format("is not a group. Use one of {}, or add a [[group]].",
                                           fmt::join(names, ", ")));
}

int add_group(const md::Group& group, const Field& cause, std::vector<MdStage>& stages) {
  const std::size_t number = stages.front().physics.groups.size();
  if (number == md::max_groups) {
    cause.refuse(fmt::format(
        "is one group too many: the limit is {}, and each choice of types in an [[external]] "
        "counts as one. Use fewer.",
        md::max_groups));
  }
  for (MdStage& stage : stages) stage.physics.groups.push_back(group);
  return static_cast<int>(number);
}

void read_groups(const Field& root, const System& system, std::vector<MdStage>& stages,
                 Observer& observer) {
  for (const Field& table : root.tables("group")) {
    table.allow({"name", "types", "ids", "region", "frozen", "thermostat", "temperature", "tau",
                 "gamma", "axes", "stages"});
    read_roles(table, read_group(table, system, stages), system, stages, observer);
    if (const auto ids = table.find("ids")) check_ids(*ids, system, observer);
    if (const auto region = table.find("region")) check_origin(*region, system, observer);
  }
}

}  // namespace warpstep::run
