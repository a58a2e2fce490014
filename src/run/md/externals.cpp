#include "run/md/externals.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <numeric>
#include <tuple>

#include "md/potentials.hpp"
#include "run/md/baths.hpp"
#include "run/md/groups.hpp"
#include "run/md/parameters.hpp"
#include "run/md/wall_seams.hpp"

namespace warpstep::run {
namespace {

using Kind = md::External::Kind;

/// A value as a stage starts, and as it ends.
template <class Value>
struct Ends {
  Value from{}, to{};

  bool operator==(const Ends&) const = default;
};

/// What a table does to each type that it covers.
using ByType = std::vector<Ends<md::External>>;

Words with_general_keys(Words keys) {
  keys.insert(keys.begin(), {"potential", "name", "types", "group", "stages", "add"});
  return keys;
}

Words wall_keys(const md::PotentialInfo& potential) {
  Words keys = names_of(potential.parameters);
  keys.insert(keys.end(), {"cutoff", "cutoff_sigma", "shift", "diameters", "point", "normal",
                           "center", "radius", "axis", "outside"});
  return with_general_keys(keys);
}

class ExternalReader {
 public:
  ExternalReader(const Field& table, const System& system, std::vector<MdStage>& stages,
                 Observer& observer)
      : table_(table), system_(system), stages_(stages), observer_(observer) {}

  /// `walls` counts the run file's walls so far.
  void read(int& walls) {
    Words names = {"field", "tether", "active_brownian", "active_ou", "none"};
    for (const md::PotentialInfo& potential : md::potentials()) names.push_back(potential.name);
    const Field potential = table_.require(
        "potential",
        R"(Add "field", "tether", "active_brownian", "active_ou" or, for a wall, one like "lj93".)");
    const std::string_view name = names[potential.choice(names)];
    if (name == "none") return;

    read_types();
    if (name == "field") {
      add(read_field());
    } else if (name == "tether") {
      add(read_tether());
    } else if (name.starts_with("active")) {
      read_propulsion(name == "active_brownian");
    } else {
      add(read_wall(md::potential_named(name)));
      name_wall(walls++);
    }
    if (const std::optional<Field> adds = table_.find("add")) std::ignore = adds->flag();
  }

 private:
  void read_types() {
    const std::vector<std::string>& all = system_.start.type_names;
    if (table_.find("types")) {
      types_ = read_type_list(table_.one_of({"types", "group"}, ""), all, "a type");
    } else {
      types_.resize(all.size());
      std::iota(types_.begin(), types_.end(), 0);
    }
    for (const std::uint32_t type : types_) type_names_.push_back(all[type]);
  }

  [[nodiscard]] std::vector<md::Ramp> values_of(const Field& field, md::Range range) const {
    if (!table_.find("types")) system_.check_order(field, observer_);
    return read_values(field, type_names_, range);
  }

  [[nodiscard]] Ends<Vec3d> read_moving_vector(const Field& field) const {
    const int dimensions = system_.box.dimensions;
    if (!field.is_table()) return {read_point(field, dimensions), read_point(field, dimensions)};
    constexpr std::string_view advice = "Write a ramp like { from = [0, 0, 1], to = [0, 0, 2] }.";
    field.allow({"from", "to"});
    return {read_point(field.require("from", advice), dimensions),
            read_point(field.require("to", advice), dimensions)};
  }

  [[nodiscard]] ByType read_field() const {
    table_.allow(with_general_keys({"force", "acceleration"}));
    const Field field =
        table_.one_of({"force", "acceleration"}, "Add one, like force = [1, 0, 0].");
    const Kind kind = field.node().key == "force" ? Kind::force : Kind::acceleration;
    const auto [from, to] = read_moving_vector(field);
    return {{{.kind = kind, .vector = from}, {.kind = kind, .vector = to}}};
  }

  [[nodiscard]] ByType read_tether() const {
    table_.allow(with_general_keys({"k", "axes"}));
    Vec3d along = {1, 1, 1};
    if (const std::optional<Field> field = table_.find("axes")) {
      const md::Axes axes = read_axes(*field, system_.box.dimensions);
      if (axes == md::Axes{}) field->refuse("names no axis. Name some, or leave it out for all.");
      along = vec_cast<double>(Vec3<bool>{axes[0], axes[1], axes[2]});
    }
    ByType tethers;
    const Field stiffness = table_.require("k", "Give the stiffness: the energy is k r^2 / 2.");
    for (const md::Ramp& k : values_of(stiffness, md::Range::non_negative)) {
      tethers.push_back({{.kind = Kind::tether, .vector = k.from * along},
                         {.kind = Kind::tether, .vector = k.to * along}});
    }
    return tethers;
  }

  [[nodiscard]] Ends<md::External> read_shape() const {
    const Field sign = table_.one_of(
        {"normal", "radius"},
        "A wall is a plane, with point and normal; a sphere, with center and radius; or a "
        "cylinder, with an axis too.");
    const bool flat = sign.node().key == "normal";
    for (const std::string_view key : flat ? Words{"center", "axis", "outside"} : Words{"point"}) {
      if (const std::optional<Field> stray = table_.find(key)) {
        stray->refuse(flat ? "is not for a plane, which takes point and normal. Remove it."
                           : "is for a plane. A sphere or a cylinder takes center.");
      }
    }

    md::External wall{.kind = Kind::sphere};
    if (const std::optional<Field> direction = flat ? sign : table_.find("axis")) {
      if (!flat && system_.box.dimensions == 2) {
        direction->refuse("needs three dimensions. For a circle, give only center and radius.");
      }
      wall.kind = flat ? Kind::plane : Kind::cylinder;
      wall.vector = read_point(*direction, system_.box.dimensions);
      if (wall.vector == Vec3d{}) direction->refuse("has no direction. Give one like [0, 1, 0].");
    }
    if (const std::optional<Field> outside = table_.find("outside")) wall.outside = outside->flag();

    const Field place = flat ? table_.require("point", "Give one point of the plane.")
                             : table_.get("center", list_of(std::array{0.0, 0.0, 0.0}));
    check_origin(place, system_, observer_);
    const Ends<Vec3d> point = read_moving_vector(place);
    const md::Ramp radius = flat ? md::Ramp{} : read_ramp(sign, &Field::positive);
    Ends<md::External> ends{wall, wall};
    std::tie(ends.from.point, ends.from.radius) = std::pair(point.from, radius.from);
    std::tie(ends.to.point, ends.to.radius) = std::pair(point.to, radius.to);
    return ends;
  }

  [[nodiscard]] ByType read_wall(const md::PotentialInfo& potential) const {
    table_.allow(wall_keys(potential));
    Ends<md::External> shape = read_shape();
    shape.from.wall = shape.to.wall = {.potential = potential.name,
                                       .parameters = {},
                                       .shift = read_shift(table_),
                                       .sizing = read_sizing(potential)};
    ByType walls(types_.size(), shape);
    for (const md::Parameter& parameter : potential.parameters) {
      const std::vector<md::Ramp> values =
          values_of(parameter_field(table_, parameter, potential.name, potential.parameters),
                    parameter.range);
      for (std::size_t index = 0; index < walls.size(); ++index) {
        md::PairInteraction &from = walls[index].from.wall, &to = walls[index].to.wall;
        from.parameters.push_back(values[index].from);
        to.parameters.push_back(values[index].to);
        if (parameter.name != "sigma") continue;
        from.reference = values[index].from;
        to.reference = values[index].to;
      }
    }
    // A zero in a list switches one type off; a lone zero is a slip.
    if (const auto sigma = table_.find("sigma"); sigma && !sigma->is_list() && !sigma->is_table()) {
      std::ignore = sigma->positive();
    }
    read_cutoffs(potential, walls);
    return walls;
  }

  [[nodiscard]] md::Sizing read_sizing(const md::PotentialInfo& potential) const {
    const std::optional<Field> field = table_.find("diameters");
    if (!field) return md::Sizing::none;
    constexpr std::array sizings = {md::Sizing::none, md::Sizing::scale, md::Sizing::shift};
    const md::Sizing sizing = sizings[field->choice({"none", "scale", "shift"})];
    if (sizing == md::Sizing::none) return sizing;
    if (!system_.has_diameters()) {
      field->refuse(
          "finds no diameters. Start from a file that has them, or set system.diameters.");
    }
    if (std::ranges::count(potential.parameters, "sigma", &md::Parameter::name) == 0) {
      field->refuse("needs a wall whose potential has a sigma. Use another, or remove it.");
    }
    std::ignore = table_.get("sigma", system_.mean_diameter());
    return sizing;
  }

  void read_cutoffs(const md::PotentialInfo& potential, ByType& walls) const {
    std::vector<md::Ramp> cutoffs;
    const bool relative = table_.find("cutoff_sigma").has_value();
    if (potential.cutoff == nullptr || relative || table_.find("cutoff")) {
      const Field field = table_.one_of({"cutoff", "cutoff_sigma"}, "Add one, like cutoff = 2.5.");
      if (relative && !table_.find("sigma")) field.refuse("has no sigma to multiply. Use cutoff.");
      cutoffs = values_of(field, md::Range::non_negative);
    }
    const auto settle = [&](md::PairInteraction& wall, std::optional<double> given) {
      if (const std::string_view objection = potential.objection(wall.parameters);
          !objection.empty()) {
        table_.refuse(fmt::format("cannot be used: {}.", objection));
      }
      wall.cutoff =
          given ? *given * (relative ? wall.reference : 1) : potential.cutoff(wall.parameters);
      if (potential.cutoff != nullptr) {
        wall.cutoff = std::min(wall.cutoff, potential.cutoff(wall.parameters));
      }
    };
    for (std::size_t index = 0; index < walls.size(); ++index) {
      settle(walls[index].from.wall,
             cutoffs.empty() ? std::nullopt : std::optional(cutoffs[index].from));
      settle(walls[index].to.wall,
             cutoffs.empty() ? std::nullopt : std::optional(cutoffs[index].to));
    }
  }

  void name_wall(int number) {
    const std::optional<Field> field = table_.find("name");
    const std::string name = field ? field->name() : std::to_string(number);
    for (MdStage* stage : stages_of(table_, stages_)) {
      if (std::ranges::count(stage->walls, name) > 0) {
        field.value_or(table_).refuse(
            "goes by the name of an earlier wall. Give each its own name.");
      }
      if (stage->walls.size() == md::max_walls) {
        table_.refuse(fmt::format("is one wall too many: the limit is {} in a stage. Use fewer.",
                                  md::max_walls));
      }
      stage->walls.push_back(name);
    }
  }

  int group_of(std::vector<std::uint32_t> types) {
    if (types.size() == system_.start.type_names.size()) return md::everyone;
    std::ranges::sort(types);
    const std::vector<md::Group>& groups = stages_.front().physics.groups;
    const auto found = std::ranges::find_if(
        groups, [&](const md::Group& group) { return group.name.empty() && group.types == types; });
    if (found != groups.end()) return static_cast<int>(found - groups.begin());
    return add_group({.name = "", .types = types}, table_, stages_);
  }

  void add(ByType by_type) {
    const std::optional<Field> group = table_.find("group");
    const bool alike = std::ranges::count(by_type, by_type.front()) == std::ssize(by_type);
    if (alike) by_type.resize(1);
    if (group && !alike) {
      group->refuse("cannot stand beside values by type. Write one table for each type's group.");
    }
    for (std::size_t index = 0; index < by_type.size(); ++index) {
      auto& [from, to] = by_type[index];
      from.group = to.group = group ? find_group(*group, stages_.front().physics.groups)
                                    : group_of(alike ? types_ : std::vector{types_[index]});
      from.same_wall = to.same_wall = from.is_wall() && index > 0;
      for (MdStage* stage : stages_of(table_, stages_)) {
        stage->physics.interactions.externals.push_back(from);
        stage->physics.final_interactions->externals.push_back(to);
      }
    }
  }

  [[nodiscard]] std::vector<double> steady_values(const Field& field, md::Range range) const {
    std::vector<double> values;
    for (const md::Ramp& ramp : values_of(field, range)) {
      if (ramp.from != ramp.to) field.refuse("cannot be a ramp. Give each stage its own table.");
      values.push_back(ramp.from);
    }
    return values;
  }

  void read_propulsion(bool brownian) {
    const std::string_view memory = brownian ? "rotational_diffusion" : "persistence_time";
    table_.allow(with_general_keys({"speed", "force", memory}));
    if (const std::optional<Field> group = table_.find("group")) {
      group->refuse("cannot be propelled: self-propulsion goes by type. Use types.");
    }
    const Field drive = table_.one_of({"speed", "force"}, "Add one, like speed = 1.");
    const std::vector<double> drives = steady_values(drive, md::Range::non_negative);
    const std::vector<double> memories =
        steady_values(table_.require(memory, "It sets how long a particle keeps its course."),
                      brownian ? md::Range::non_negative : md::Range::positive);

    using Drive = md::Propulsion::Kind;
    for (MdStage* stage : stages_of(table_, stages_)) {
      if (stage->physics.tolerance) continue;  // A minimisation has no propulsion.
      stage->physics.propulsion.resize(system_.start.type_names.size());
      for (std::size_t index = 0; index < types_.size(); ++index) {
        md::Propulsion& propulsion = stage->physics.propulsion[types_[index]];
        if (propulsion.kind != Drive::none) {
          table_.refuse(fmt::format("propels type {} a second time in stage {}. Keep one table.",
                                    type_names_[index], stage->label));
        }
        const double drag = drive.node().key == "speed" ? drag_of(drive, *stage, types_[index]) : 1;
        propulsion = {.kind = brownian ? Drive::brownian : Drive::ornstein_uhlenbeck,
                      .force = drives[index] * drag,
                      .rate = brownian ? memories[index] : 1 / memories[index]};
      }
    }
  }

  static double drag_of(const Field& speed, const MdStage& stage, std::uint32_t type) {
    const md::Bath& bath = stage.physics.bath;
    for (const md::Stage& repetition : stage.series) {
      if (repetition.bath.gamma == bath.gamma) continue;
      speed.refuse(fmt::format(
          "needs one drag to set the force, and that of stage {} varies. Give force instead.",
          stage.label));
    }
    if (bath.thermostat == md::Thermostat::dpd || bath.gamma.empty() || bath.gamma[type] == 0) {
      speed.refuse(fmt::format(
          R"(needs a drag to set the force, and stage {} has none. Use method = "brownian" or )"
          R"("langevin" there, or give force instead.)",
          stage.label));
    }
    for (const md::GroupBath& own : stage.physics.group_baths) {
      if (own.bath.gamma.empty() || own.bath.gamma[type] != bath.gamma[type]) {
        speed.refuse(
            fmt::format("needs one drag for each type, and in stage {} group {} has its own. Give "
                        "force instead.",
                        stage.label, stage.physics.groups[own.group].name));
      }
    }
    return bath.gamma[type];
  }

  const Field& table_;
  const System& system_;
  std::vector<MdStage>& stages_;
  Observer& observer_;
  std::vector<std::uint32_t> types_;
  std::vector<std::string> type_names_;
};

}  // namespace

void read_externals(const Field& root, const System& system, std::vector<MdStage>& stages,
                    Observer& observer) {
  int walls = 0;
  for (const Field& table : root.tables("external")) {
    ExternalReader(table, system, stages, observer).read(walls);
  }
  check_wall_seams(stages, system.box, observer);
}

}  // namespace warpstep::run
