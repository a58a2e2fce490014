#include "run/ensemble/model.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <tuple>
#include <utility>

#include "ensemble/workload.hpp"
#include "io/swarm.hpp"
#include "run/gravity/start.hpp"
#include "run/host.hpp"
#include "run/keys.hpp"

namespace warpstep::run {
namespace {

// Beside the engine's memory: labels, ids, and the copies that final files are written from.
constexpr double output_bytes_per_system = 64;
constexpr double output_bytes_per_body = 200;

void check_memory(double systems, double bodies, const std::vector<EnsembleStage>& stages,
                  const Field& cause, Seating seating) {
  ensemble::Stage largest;
  for (const EnsembleStage& stage : stages) {
    if (memory_needed(systems, bodies, stage.physics) > memory_needed(systems, bodies, largest)) {
      largest = stage.physics;
    }
  }
  check_ensemble_memory(systems, bodies, largest, cause, seating);
}

/// Fills in the model's source, systems and generator.
Units read_systems(const Settings& settings, const Field& root, int threads, EnsembleModel& model,
                   Observer& observer, Seating seating = {}) {
  const Field table = *root.find("system");
  const bool has_bodies = root.find("body").has_value();
  std::optional<EnsembleStart> file;
  if (table.find("file")) {
    file = read_ensemble_start(table, settings.file.parent_path(), observer);
  } else if (!has_bodies) {
    table.refuse("has no file. Name one, or describe a system in [[body]] tables.");
  }

  if (!has_bodies && !table.find("copies")) {
    model.source = file.value().file.string();
    model.systems = std::move(file->systems);
    check_memory(static_cast<double>(model.systems.size()),
                 static_cast<double>(model.systems.bodies.size()), model.stages,
                 *table.find("file"), seating);
    return file->units;
  }
  if (file && file->elements.empty()) {
    table.find("file")->refuse(
        "cannot be a template for copies or [[body]]. A template is one system, given by its "
        "orbital elements.");
  }
  const Units units = file ? file->units : require_units(table);
  const Generator& generator = model.generator.emplace(root, file ? &*file : nullptr);
  const double systems = generator.systems();
  check_memory(systems, systems * static_cast<double>(generator.bodies_each()), model.stages, table,
               seating);
  const double time = file ? file->systems.times.front() : table.get("time", 0.0).real();
  model.source = settings.file.string();
  model.systems = generator.generate(units.gravity, time, threads);
  return units;
}

/// Zero for no relativity.
double read_light_speed(const Field& table, const Units& units, Observer& observer) {
  if (!table.get("relativity", false).flag()) {
    if (const std::optional<Field> field = table.find("light_speed")) {
      observer.warn(field->message("has no effect without relativity = true."));
    }
    return 0;
  }
  if (units.scales) return table.get("light_speed", units.scales->speed_of_light).positive();
  return table.require("light_speed", "Relativity needs it, in your units; or name the units.")
      .positive();
}

ensemble::Ensemble take_start(io::Systems& systems) {
  ensemble::Ensemble start;
  start.bodies = std::exchange(systems.bodies, {});
  start.starts = systems.first;
  start.times = systems.times;
  for (const io::SwarmState state : systems.swarm.states) {
    const bool runs = state == io::SwarmState::active || state == io::SwarmState::inactive;
    start.statuses.push_back(runs ? ensemble::Status::inactive : ensemble::Status::disabled);
  }
  return start;
}

/// By default as the start gives them.
std::optional<ElementStyle> read_output_style(const Field& output, const Field& system) {
  const std::optional<Field> elements = output.find("elements");
  if (elements && elements->node().as<bool>() != nullptr && !elements->flag()) return std::nullopt;
  inherit_element_style(output, system);
  return read_element_style(output);
}

bool read_swarm_text(const Field& output, const io::Systems& systems, double gravity,
                     Observer& observer) {
  const Field field = output.get("swarm", false);
  if (!field.flag()) return false;
  if (!io::fits_swarm(systems)) {
    field.refuse("needs systems that all have the same number of bodies, as Swarm-NG's files do.");
  }
  if (gravity != 1) observer.warn(field.message("writes a format that is read with G = 1."));
  return true;
}

/// Returns `[system]`.
Field allow_tables(const Field& root, Words system_keys, Observer& observer) {
  root.allow(
      {"kind", "precision", "system", "body", "stage", "stop", "output", "plan", "vars", "scan"},
      {"external"});
  if (root.find("precision") && read_precision(root) == Precision::mixed) {
    observer.warn(root.find("precision")->message("has no effect: ensembles are always double."));
  }
  Field system = root.require(
      "system", "Add a [system]; `warpstep example megno-map` prints a whole run file.");
  system_keys.insert(system_keys.begin(), {"copies", "seed", "relativity", "light_speed"});
  system.allow(with_start_keys(std::move(system_keys)));
  return system;
}

/// Once it has its stages and its systems.
void complete(EnsembleModel& model, const Field& root, const Units& units, Observer& observer) {
  const Field system = *root.find("system");
  const Field output = *root.find("output");
  model.elements = read_output_style(output, system);
  model.swarm_text = read_swarm_text(output, model.systems, units.gravity, observer);
  model.has_radii = !model.systems.bodies.radii.empty();
  model.start = take_start(model.systems);
  model.start.gravity = units.gravity;
  model.start.light_speed = read_light_speed(system, units, observer);
  try {
    validate(model.start);
    for (const EnsembleStage& stage : model.stages) {
      validate(model.start, stage.physics);
      check_ensemble_stage(stage, model.start, model.source, observer);
    }
  } catch (const ensemble::BadSystem& error) {
    throw InputError(model.explain(model.systems.labels[error.system], error.what()));
  }
}

}  // namespace

ElementStyle read_element_style(const Field& table) {
  return {.convention = read_convention(table), .angle_unit = read_angle_unit(table)};
}

void inherit_element_style(const Field& table, const Field& other) {
  for (const auto& [key, fallback] : {std::pair("elements", "heliocentric"), {"angles", "deg"}}) {
    const std::optional<Field> given = other.find(key);
    std::ignore = table.get(key, given ? given->node().value : std::string(fallback));
  }
}

void check_ensemble_memory(double systems, double bodies, const ensemble::Stage& stage,
                           const Field& cause, Seating seating) {
  // A checkpoint's records are loaded through a copy.
  const Footprint footprint{
      .on_the_leader = systems * output_bytes_per_system + bodies * output_bytes_per_body,
      .divided = 2 * memory_needed(systems, bodies, stage)};
  const double needed = footprint.bytes(seating);
  if (const double memory = usable_memory(); needed > memory) {
    cause.refuse(fmt::format(
        "gives {:.6g} systems, which need about {:.3g} GB of memory, and this process may use "
        "{:.3g} GB. Use at most about {:.2g} systems in one run.",
        systems, needed / 1e9, memory / 1e9, systems * memory / needed));
  }
  check_size(bodies, 0, cause);
}

void check_ensemble_stage(const EnsembleStage& stage, const ensemble::Ensemble& start,
                          std::string_view source, Observer& observer) {
  if (const std::optional<Field> duration = stage.table.find("time")) {
    const double length = duration->real();
    const auto swallows = [&](double time) { return length != 0 && time + length == time; };
    if (std::ranges::any_of(start.times, swallows)) {
      duration->refuse("is lost in rounding beside a system's clock. Start nearer to time 0.");
    }
  }
  if (const auto& rule = stage.physics.stops.collision;
      rule && rule->threshold == 0 &&
      std::ranges::all_of(start.bodies.radii, [](double radius) { return radius == 0; })) {
    observer.warn(
        fmt::format("{}: no body has a radius, so none can collide. Give radii, or "
                    "stop.collision a distance.",
                    source));
  }
}

std::string EnsembleModel::explain(std::string_view label, std::string_view fault) const {
  return fmt::format("{}: system {}: {}", source, label, fault);
}

EnsembleModel read_ensemble_model(Settings& settings, int threads, Observer& observer,
                                  Seating seating) {
  const Field root(settings.tree);
  allow_tables(root, {}, observer);
  EnsembleModel model;
  model.stages = read_ensemble_stages(root, observer);
  const Units units = read_systems(settings, root, threads, model, observer, seating);
  complete(model, root, units, observer);
  return model;
}

EnsembleModel read_live_ensemble_model(Settings& settings, const Words& array_names,
                                       bool has_arrays, int threads, Observer& observer) {
  const Field root(settings.tree);
  const Field system = allow_tables(root, array_names, observer);
  for (const auto& table : {root.find("vars"), root.find("scan")}) {
    if (table) table->refuse("belongs to a whole run file. Use warpstep.run or warpstep.scan.");
  }
  check_shared_ensemble_tables(root, observer);
  for (const auto& other : {system.find("file"), system.find("copies"), root.find("body")}) {
    if (has_arrays && other) other->refuse("cannot stand beside arrays. Give one or the other.");
  }
  EnsembleModel model;
  const Units units =
      has_arrays ? require_units(system) : read_systems(settings, root, threads, model, observer);
  complete(model, root, units, observer);
  return model;
}

}  // namespace warpstep::run
