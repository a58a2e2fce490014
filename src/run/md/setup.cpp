#include "run/md/setup.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <set>
#include <tuple>
#include <utility>

#include "md/cuda/propose.hpp"
#include "run/tuning.hpp"
#include "warpstep/tune/device.hpp"

namespace warpstep::run {

double longest_cutoff(const md::Stage& stage) {
  double longest = 0;
  for (const md::PairInteraction& pair : stage.pairs) longest = std::max(longest, pair.cutoff);
  return longest;
}

Pins read_md_pins(Settings& settings, const tune::Space& own, const md::Workload& workload,
                  bool on_cpu, Observer& observer) {
  // Only the names of the other kind's knobs matter, and every device of a kind has the same.
  const tune::Proposal foreign = on_cpu ? md::cuda::propose(workload, tune::built_in_gpu("h100"))
                                        : md::propose(workload, choose_cpu(0));
  return {Field(settings.tree), own, foreign.space, observer};
}

MdSetup::MdSetup(Settings& settings, MdModel model, ChosenDevice device, Observer& observer)
    : device_(std::move(device)), stages_(std::move(model.stages)) {
  const std::filesystem::path source = model.system.lattice ? settings.file : model.system.file;
  const Configuration start = populate(std::move(model.system));
  try {
    simulation_.emplace(start, stages_.front().physics, model.precision, device_.device);
  } catch (const InputError& error) {
    throw InputError(fmt::format("{}: {}", source.string(), error.what()));
  }
  pins_ = read_md_pins(settings, simulation_->proposal().space, simulation_->workload(),
                       device_.is_cpu(), observer);
  if (pins_->empty()) return;

  std::ignore = proposal();
  std::set<double> checked = {longest_cutoff(stages_.front().physics)};
  for (const MdStage& stage : stages_) {
    if (!checked.insert(longest_cutoff(stage.physics)).second) continue;
    std::ignore = pins_->applied_to(
        md::propose(md::describe(start, stage.physics, model.precision), device_.device));
  }
}

tune::Proposal MdSetup::proposal() const { return pins_->applied_to(simulation_->proposal()); }

tune::WisdomKey MdSetup::wisdom_key() const {
  const md::Workload& workload = simulation_->workload();
  const int dimensions = workload.frame.dimensions;
  const double reach = workload.max_cutoff > 0 ? workload.max_cutoff : 1.0;
  // The offsets keep the sizes positive, and make all that are too small to matter alike.
  return {.device = device_.identity,
          .build = build_identity(),
          .workload = fmt::format("md, {}-D, {}, pair form {}", dimensions,
                                  workload.precision == Precision::mixed ? "mixed" : "double",
                                  static_cast<int>(workload.form)),
          .sizes = {{"particles", 1 + static_cast<double>(workload.particles)},
                    {"cutoff", reach * workload.length_unit},
                    {"crowding", 0.01 + workload.density * std::pow(reach, dimensions)},
                    {"mobility", 1e-5 + workload.step_length / reach}}};
}

}  // namespace warpstep::run
