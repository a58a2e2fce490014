#include "run/md/model.hpp"

#include <algorithm>
#include <utility>

#include "run/field.hpp"
#include "run/keys.hpp"
#include "run/md/baths.hpp"
#include "run/md/exclusions.hpp"
#include "run/md/externals.hpp"
#include "run/md/groups.hpp"
#include "run/md/links.hpp"
#include "run/md/methods.hpp"
#include "run/md/pairs.hpp"

namespace warpstep::run {
namespace {

/// Of the host's memory. A million in the melt peak at 405 each on the CPU, about half of it the
/// engine's. Ranks need twice as much for theirs, with their ghosts and while they regroup.
double bytes_for_a_particle(bool on_host, Seating seating) {
  const double engine = seating.ranks > 1 ? 400 : 200;
  return Footprint{.on_the_leader = 200, .divided = on_host ? engine : 0}.bytes(seating);
}

void warn_of_rest(const Field& table, const System& system, const std::vector<MdStage>& stages,
                  Observer& observer) {
  const md::Stage& first = stages.front().physics;
  if (!system.lattice || system.temperature > 0 || first.start_temperature ||
      !scales_velocities(first.bath.thermostat)) {
    return;
  }
  observer.warn(table.message(
      "is a lattice at rest, and the thermostat only scales the velocities that there are. Give "
      "system.temperature."));
}

void warn_of_unused_diameters(const Field& table, const System& system,
                              const std::vector<MdStage>& stages, Observer& observer) {
  if (system.mean_diameter() == 1 && system.max_diameter() == 1) return;
  if (table.find("packing_fraction") || table.find("mass_exponent")) return;
  for (const MdStage& stage : stages) {
    const md::Interactions& acting = stage.physics.interactions;
    if (std::ranges::any_of(acting.pairs, is_sized) ||
        std::ranges::any_of(acting.externals, is_sized, &md::External::wall)) {
      return;
    }
  }
  observer.warn(table.message(
      R"(has diameters that are not used. A [[pair]] takes them with diameters = "scale".)"));
}

void warn_of_dump(const Field& root, const std::vector<MdStage>& stages, Observer& observer) {
  if (std::ranges::none_of(stages, [](const MdStage& stage) { return stage.sampling.dump; }))
    return;
  observer.warn(
      root.message("writes a LAMMPS dump, which holds no type names, links, stage or shear rate. "
                   "frames.gsd has them."));
}

}  // namespace

MdModel read_md_model(Settings& settings, bool on_host, Observer& observer, Seating seating) {
  const Field root(settings.tree);
  root.allow({"kind", "precision", "system", "pair", "bond", "angle", "dihedral", "external",
              "group", "stage", "repeat", "output", "plan", "vars", "scan"},
             {"stop"});

  MdModel model;
  model.precision = read_precision(root);
  model.system = read_md_system(root, settings.file.parent_path(), on_host, observer, {}, seating);
  model.stages = read_md_stages(root, model.system, settings.file.parent_path(), observer);
  return model;
}

System read_md_system(const Field& root, const std::filesystem::path& base, bool on_host,
                      Observer& observer, std::optional<io::Frame> given, Seating seating) {
  const Field table =
      root.require("system", "Add a [system]; `warpstep example melt` prints a whole run file.");
  return read_system(table, base, bytes_for_a_particle(on_host, seating), observer,
                     std::move(given));
}

std::vector<MdStage> read_md_stages(const Field& root, const System& system,
                                    const std::filesystem::path& base, Observer& observer,
                                    const std::optional<Sequel>& sequel) {
  std::vector<MdStage> stages = read_stages(root, system, observer, sequel);
  read_groups(root, system, stages, observer);
  read_exclusions(root, system, stages, observer);
  read_pairs(root, system, base, stages, observer);
  read_links(root, system, stages, observer);
  read_externals(root, system, stages, observer);
  complete_stages(root, system, read_precision(root), stages, observer);
  const Field table = root.require("system", "Add one.");
  warn_of_rest(table, system, stages, observer);
  warn_of_unused_diameters(table, system, stages, observer);
  warn_of_dump(root, stages, observer);
  return stages;
}

}  // namespace warpstep::run
