#include "run/md/model.hpp"

#include "run/field.hpp"
#include "run/keys.hpp"
#include "run/md/pairs.hpp"

namespace warpstep::run {
namespace {

// Bytes of the host's memory for a particle. A million in the melt peak at 405 each on the CPU, of
// which 224 are the engine's.
constexpr double bytes_beside_a_card = 200;
constexpr double bytes_on_host = 400;

}  // namespace

MdModel read_md_model(Settings& settings, bool on_host, Observer& observer) {
  const Field root(settings.tree);
  root.allow({"kind", "precision", "system", "pair", "stage", "output", "plan"},
             {"vars", "scan", "bond", "angle", "dihedral", "external", "stop"});

  MdModel model;
  model.precision = read_precision(root);
  const Field system =
      root.require("system", "Add a [system]; `warpstep example melt` prints a whole run file.");
  model.system = read_system(system, settings.file.parent_path(),
                             on_host ? bytes_on_host : bytes_beside_a_card, observer);
  model.stages = read_stages(root, model.system.start.step, observer);
  read_pairs(root, model.system, model.stages, observer);
  if (model.system.lattice && model.system.temperature.value_or(0) == 0 &&
      model.stages.front().physics.method == md::Method::nvt) {
    observer.warn(system.message(
        "is a lattice at rest, and the thermostat only scales the velocities that there are. Give "
        "system.temperature."));
  }
  return model;
}

}  // namespace warpstep::run
