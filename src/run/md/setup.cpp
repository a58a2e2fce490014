#include "run/md/setup.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <span>
#include <tuple>
#include <utility>

#include "md/cuda/propose.hpp"
#include "md/reshape.hpp"
#include "md/roles.hpp"
#include "run/tuning.hpp"
#include "warpstep/tune/device.hpp"

namespace warpstep::run {

namespace {

/// A box that a longer repeat ruins is found by the run.
constexpr std::int64_t most_repetitions_checked = 100'000;

void check_fit(const Box& box, double cutoff, const MdStage& stage, std::int64_t repetition) {
  for (int axis = 0; axis < box.dimensions; ++axis) {
    if (!box.periodic[axis] || 2 * cutoff <= box.width(axis) * (1 + 1e-14)) continue;
    throw InputError(fmt::format(
        "{}: in stage {} the cutoff of {:g} is more than half the box ({:g} along {}), so a "
        "particle would meet two images of one neighbour. Use more particles or a shorter cutoff.",
        stage.origin, stage.label_in(repetition), cutoff, box.width(axis), "xyz"[axis]));
  }
}

}  // namespace

void check_boxes(std::span<const MdStage> stages, Box box, const std::vector<double>& cutoffs) {
  const auto follow = [&](const MdStage& stage, std::int64_t repetition) {
    const md::Stage& method = stage.method_in(repetition);
    const auto check = [&](const Box& each) {
      check_fit(each, cutoffs[&stage - stages.data()], stage, repetition);
    };
    if (method.jump) box = md::upright(md::reshaped(box, *method.jump));
    check(box);
    if (method.box_ramp) check(box = md::upright(md::reshaped(box, *method.box_ramp)));
    // Shear tilts the box by up to half its length before it flips.
    const double shear = method.shear_rate * static_cast<double>(method.steps) * method.dt;
    if (shear != 0) {
      Box tilted = box;
      tilted.xy = std::min(std::abs(box.xy + shear * box.ly), box.lx / 2);
      check(tilted);
      box = md::upright(md::reshaped(box, {.strain = {0, 0, 0, shear, 0, 0}}));
    }
    return !method.barostat;
  };
  walk(stages, follow, most_repetitions_checked);
}

md::Stage opening_physics(md::Stage first, std::optional<double> temperature) {
  // The start's velocities are drawn for a system that conserves its momentum.
  if (!first.start_temperature && !first.tolerance && !md::conserves_momentum(first)) {
    first.start_temperature = temperature;
  }
  return first;
}

Pins read_md_pins(Settings& settings, const tune::Space& own, const md::Workload& workload,
                  bool on_cpu, Observer& observer) {
  // Only the names of the other kind's knobs matter, and every device of a kind has the same.
  const tune::Proposal foreign = on_cpu ? md::cuda::propose(workload, tune::built_in_gpu("h100"))
                                        : md::propose(workload, choose_cpu(0));
  return {Field(settings.tree), own, foreign.space, observer};
}

MdSetup::MdSetup(Settings& settings, MdModel model, ChosenDevice device, Observer& observer,
                 const Company& company)
    : device_(std::move(device)), company_(company), stages_(std::move(model.stages)) {
  const std::filesystem::path source =
      model.system.file.empty() ? settings.file : model.system.file;
  const md::Stage first = opening_physics(stages_.front().physics, model.system.temperature);
  const Configuration start = populate(std::move(model.system));
  try {
    simulation_.emplace(start, first, model.precision, device_.device, company.convoy,
                        device_.ranks);
  } catch (const InputError& error) {
    throw InputError(fmt::format("{}: {}", source.string(), error.what()));
  }
  pins_ = read_md_pins(settings, simulation_->proposal().space, simulation_->workload(),
                       device_.is_cpu(), observer);
  std::ignore = proposal();
  check_later_stages(start, model.precision);
}

void MdSetup::resume(md::State state, md::Stage stage) {
  md::Structure structure = simulation_->structure();
  simulation_.emplace(std::move(state), std::move(structure), std::move(stage), device_.device,
                      company_.convoy, device_.ranks);
}

/// Each stage is tried on the start as it is, and then on the boxes that it will meet.
void MdSetup::check_later_stages(const Configuration& start, Precision precision) const {
  const auto cutoff_of = [](const md::Workload& workload) {
    return workload.max_cutoff * workload.length_unit;
  };
  std::vector<double> cutoffs = {cutoff_of(simulation_->workload())};
  for (const MdStage& stage : std::span(stages_).subspan(1)) {
    md::Stage physics = stage.physics;
    physics.jump = physics.box_ramp = std::nullopt;
    physics.shear_rate = 0;
    md::Workload workload;
    try {
      workload = md::describe(start, physics, precision);
    } catch (const InputError& error) {
      throw InputError(fmt::format("{}: stage {}: {}", stage.origin, stage.label, error.what()));
    }
    cutoffs.push_back(cutoff_of(workload));
    if (!pins_->empty()) std::ignore = pins_->applied_to(md::propose(workload, device_.device));
  }
  check_boxes(stages_, *start.box, cutoffs);
}

tune::Proposal MdSetup::proposal() const { return pins_->applied_to(simulation_->proposal()); }

tune::WisdomKey MdSetup::wisdom_key() const {
  return md_wisdom_key(simulation_->workload(), device_);
}

tune::WisdomKey md_wisdom_key(const md::Workload& workload, const ChosenDevice& device) {
  const int dimensions = workload.frame.dimensions;
  const double reach = workload.max_cutoff > 0 ? workload.max_cutoff : 1.0;
  // The offsets keep the sizes positive, and make all that are too small to matter alike.
  return {.device = device.tuning_identity(),
          .build = build_identity(),
          .workload =
              fmt::format("md, {}-D, {}, pair form {}{}{}", dimensions,
                          workload.precision == Precision::mixed ? "mixed" : "double",
                          static_cast<int>(workload.form), workload.plain ? "" : ", general update",
                          workload.deforms ? ", deforming" : ""),
          .sizes = {{"particles", 1 + static_cast<double>(workload.particles)},
                    {"cutoff", reach * workload.length_unit},
                    {"crowding", 0.01 + workload.density * std::pow(reach, dimensions)},
                    {"mobility", 1e-5 + workload.step_length / reach}}};
}

}  // namespace warpstep::run
