#include "run/md/run.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <exception>
#include <memory>
#include <optional>
#include <string>
#include <utility>

#include "core/stopwatch.hpp"
#include "run/checkpoints.hpp"
#include "run/md/methods.hpp"
#include "run/md/outputs.hpp"
#include "run/md/setup.hpp"
#include "run/md/state_archive.hpp"
#include "run/md/trader.hpp"
#include "run/output_folder.hpp"
#include "run/tuning.hpp"
#include "warpstep/tune/driver.hpp"

namespace warpstep::run {
namespace {

/// What a run carries from leg to leg, beside its simulation and its output.
struct MdTally {
  std::int64_t first_step = 0;
  std::int64_t repetition = 0;  ///< Of the present stage.
  Instant leg_start{};
  bool converged = false;         ///< Whether the leg is a minimisation that has ended.
  std::int64_t spared_steps = 0;  ///< By minimisations that ended early.
  std::int64_t unconverged = 0;
  std::uint32_t empty_groups = 0;  ///< A bit for each that has been warned of.
  double seconds = 0;

  void serialize(Archive& archive) {
    archive("run/first_step", first_step);
    archive.count("run/repetition", repetition);
    archive("run/leg_step", leg_start.step);
    archive("run/leg_time", leg_start.time);
    archive("run/leg_strain", leg_start.strain);
    archive("run/converged", converged);
    archive("run/spared_steps", spared_steps);
    archive.require(spared_steps >= 0, "run/spared_steps");
    archive.count("run/unconverged", unconverged);
    archive("run/empty_groups", empty_groups);
    archive("run/seconds", seconds);
  }
};

/// Whether a stage's first steps would be others if it were longer.
bool depends_on_length(const md::Stage& stage) { return stage.follows_goal() || has_ramp(stage); }

/// Takes the setup to the checkpoint. Throws InputError if the stages no longer reach it.
MdTally restore_md(Archive& saved, MdSetup& setup, const OutputFolder& folder) {
  MdTally tally;
  tally.serialize(saved);
  md::State state;
  serialize(saved, state);
  saved.require(tally.leg_start.step == state.stage_start, "run/leg_step");
  saved.require(tally.first_step >= 0 && tally.first_step <= state.stage_start, "run/first_step");
  saved.require(folder.place().stage < setup.stages().size(), "checkpoint/stage");
  const MdStage& stage = setup.stages()[folder.place().stage];
  if (tally.repetition >= stage.repeat.value_or(MdStage::Repeat{}).times ||
      state.step > Leg(stage, tally.repetition, tally.leg_start).last_step()) {
    folder.refuse_shortened_stage();
  }
  serialize_group_numbers(saved, stage.physics, state.chosen_groups);
  md::Stage physics = stage.physics_in(tally.repetition);
  md::Simulation& start = setup.simulation();
  check_against(saved, state, start.state(), start.structure().type_names.size(), physics);
  setup.resume(std::move(state), std::move(physics));
  return tally;
}

/// A run from its first step or its checkpoint to its summary, in a folder that is open.
class MdRun {
 public:
  MdRun(MdSetup& setup, const OutputFolder& folder, const MdTally& tally, Trader* trader,
        Observer& observer)
      : setup_(setup),
        simulation_(setup.simulation()),
        folder_(folder),
        trader_(trader),
        observer_(observer),
        outputs_(folder, setup.stages(), simulation_, setup.device().identity, trader),
        tuning_(folder / files::tuning,
                {.start = "step", .work = "steps", .price = "seconds_per_step"}),
        checkpoints_(folder, observer),
        tally_(tally),
        most_steps_(total_steps(setup.stages())) {}

  Summary run(std::optional<Archive> saved) {
    const bool minimises = std::ranges::any_of(
        setup_.stages(), [](const MdStage& stage) { return stage.physics.tolerance.has_value(); });
    observer_.note(fmt::format("{} particles, {}{} steps, on {}", simulation_.workload().particles,
                               minimises ? "at most " : "", steps_in_all(), setup_.device().label));
    try {
      walk(setup_.stages(), [&](const MdStage& stage, std::int64_t repetition) {
        if (!saved) {
          begin(stage, repetition);
        } else if (number_of(stage) == folder_.place().stage && repetition == tally_.repetition) {
          take_up(stage);
          outputs_.serialize(*saved, *leg_);
          saved.reset();
        } else {
          return true;
        }
        return finished_ = step_through();
      });
      if (finished_) outputs_.write_final(*leg_);
      outputs_.finish();
    } catch (const io::WriteError&) {
      throw;
    } catch (const RunError& error) {
      std::throw_with_nested(RunError(error.what() + leave_last_good()));
    }
    if (tally_.unconverged > 1) {
      observer_.warn(fmt::format("{} minimisations fell short in all; max_force in {} shows them.",
                                 tally_.unconverged, files::log));
    }
    return summarise(minimises);
  }

 private:
  [[nodiscard]] std::size_t number_of(const MdStage& stage) const {
    return &stage - setup_.stages().data();
  }
  [[nodiscard]] std::int64_t steps_done() const { return simulation_.step() - tally_.first_step; }
  /// If no minimisation to come ends early.
  [[nodiscard]] std::int64_t steps_in_all() const { return most_steps_ - tally_.spared_steps; }

  void begin(const MdStage& stage, std::int64_t repetition) {
    const std::int64_t step = simulation_.step();
    if (leg_) simulation_.begin_stage(stage.physics_in(repetition));
    tally_.leg_start = leg_ ? leg_->at(step) : Instant{.step = step};
    tally_.repetition = repetition;
    tally_.converged = false;
    take_up(stage);
    warn_of_empty_groups(stage);
    outputs_.at_start(*leg_);
  }

  /// Makes ready for steps in the tally's leg, which the simulation is in.
  void take_up(const MdStage& stage) {
    leg_ = Leg(stage, tally_.repetition, tally_.leg_start);
    checkpoints_.enter_stage(number_of(stage));

    const tune::Proposal proposal = setup_.proposal();
    tune::WisdomKey key = setup_.wisdom_key();
    // Another cutoff is another workload, even where the knobs are the same.
    std::string kind = fmt::format("{}, {:.3g}, {}", key.workload, key.sizes.at("cutoff"),
                                   stage.physics.tolerance.has_value());
    if (setup_.company().convoy != nullptr) {
      tuning_.keep_to_guesses();
      kind += tune::to_string(proposal.guess);
    }
    if (!tuning_.resume(kind, proposal.space, simulation_.step())) {
      tuning_.begin(proposal, std::move(key), simulation_.step(), steps_in_all() - steps_done(),
                    std::move(kind));
    }
  }

  void warn_of_empty_groups(const MdStage& stage) {
    const std::uint32_t fresh = simulation_.empty_groups() & ~tally_.empty_groups;
    tally_.empty_groups |= fresh;
    for (std::size_t number = 0; number < stage.physics.groups.size(); ++number) {
      if ((fresh >> number & 1U) == 0) continue;
      const std::string& name = stage.physics.groups[number].name;
      observer_.warn(fmt::format(
          "{}: {} has no particles as stage {} starts, so nothing acts on it.", stage.origin,
          name.empty() ? "an external's choice of types" : "group " + name, leg_->label()));
    }
  }

  /// False if the run stops, with a checkpoint.
  bool step_through() {
    const auto ended = [&] { return simulation_.step() == leg_->last_step() || tally_.converged; };
    const tune::Progress report = [&](std::int64_t /*done*/) {
      observer_.progress({.stage = leg_->label(), .done = steps_done(), .total = steps_in_all()});
      return !simulation_.converged() && !observer_.stop_requested() && !checkpoint_due();
    };
    while (!ended() && !observer_.stop_requested() && meet_if_due()) {
      const Stopwatch stopwatch;
      const std::int64_t steps = tune::drive(simulation_, tuning_.tuner(), steps_to_next(), report);
      tally_.seconds += stopwatch.seconds();
      tally_.converged = simulation_.converged();
      if (steps > 0) outputs_.after_steps(*leg_);
      if (checkpoint_due() && !ended()) write_checkpoint();
    }
    const bool last =
        &leg_->stage() == &setup_.stages().back() &&
        tally_.repetition + 1 == leg_->stage().repeat.value_or(MdStage::Repeat{}).times;
    const bool stops = !ended() || (!last && observer_.stop_requested());
    if (stops || (trader_ != nullptr ? last : checkpoints_.due_at_stage_end(last))) {
      write_checkpoint();
    }
    outputs_.at_end(*leg_);  // Also for a run that stops: resuming cuts it off again.
    if (stops) return false;
    if (leg_->method().tolerance) end_minimisation(*leg_->method().tolerance);
    return true;
  }

  [[nodiscard]] std::int64_t steps_to_next() const {
    const std::int64_t steps = outputs_.steps_to_next(*leg_);
    if (trader_ == nullptr) return steps;
    return std::min(steps, trader_->steps_to_next(*leg_, simulation_.step()));
  }

  /// Tempered runs write theirs together, when they meet.
  [[nodiscard]] bool checkpoint_due() const { return trader_ == nullptr && checkpoints_.due(); }

  /// False if the tempered runs stop instead.
  bool meet_if_due() {
    if (trader_ == nullptr || trader_->steps_to_next(*leg_, simulation_.step()) > 0) return true;
    outputs_.forget_measure();
    const bool wanted = simulation_.step() == leg_->first_step() && steps_done() > 0
                            ? checkpoints_.due_at_stage_end(false)
                            : checkpoints_.due();
    return trader_->meet(simulation_, number_of(leg_->stage()), wanted,
                         [this] { write_checkpoint(); });
  }

  void write_checkpoint() {
    tuning_.save();
    Archive state = outputs_.state(*leg_);
    tally_.serialize(state);
    if (trader_ != nullptr) trader_->serialize(state);
    outputs_.serialize(state, *leg_);
    const Place place = {.stage = number_of(leg_->stage()),
                         .step = simulation_.step(),
                         .fixed_length = depends_on_length(simulation_.stage())};
    checkpoints_.write(std::move(state), place, [&](const auto& path, auto chunks) {
      outputs_.write_exact(path, *leg_, chunks);
    });
  }

  /// Returns a sentence about it, or nothing if even that fails.
  std::string leave_last_good() {
    try {
      outputs_.write_last_good(*leg_);
      return fmt::format(" The last good state is in {}.", files::last_good);
    } catch (const Error&) {
      return "";
    }
  }

  void end_minimisation(double tolerance) {
    tally_.spared_steps += leg_->last_step() - simulation_.step();
    const double force = outputs_.measure().max_force.value();
    if (tally_.converged || force <= tolerance || ++tally_.unconverged > 1) return;
    observer_.warn(fmt::format(
        "{}: stage {} did not converge in {} steps: the largest force is {:.3g}, and the tolerance "
        "{:g}. Give it more steps{}.",
        leg_->stage().origin, leg_->label(), leg_->method().steps, force, tolerance,
        simulation_.workload().precision == Precision::mixed ? R"(, or precision = "double")"
                                                             : ""));
  }

  Summary summarise(bool minimises) {
    const std::int64_t steps = steps_done();
    const double seconds = tally_.seconds;
    std::vector<Quantity> quantities = outputs_.summary(*leg_);
    quantities.insert(
        quantities.begin(),
        {{"step", simulation_.step()},
         {"steps", steps},
         {"steps_per_second", seconds > 0 ? static_cast<double>(steps) / seconds : 0.0}});
    if (minimises) quantities.push_back({"unconverged_stages", tally_.unconverged});
    return {.kind = "md",
            .device = setup_.device().label,
            .particles = simulation_.workload().particles,
            .time = leg_->at(simulation_.step()).time,
            .seconds = seconds,
            .plan = tuning_.tuner().best(),
            .state_hash = md::state_hash(simulation_.state()),
            .finished = finished_,
            .folder = folder_.path(),
            .quantities = std::move(quantities)};
  }

  MdSetup& setup_;
  md::Simulation& simulation_;
  const OutputFolder& folder_;
  Trader* trader_;  ///< If the run is tempered.
  Observer& observer_;
  MdOutputs outputs_;
  Tuning tuning_;
  Checkpoints checkpoints_;
  MdTally tally_;
  std::int64_t most_steps_;
  std::optional<Leg> leg_;
  bool finished_ = true;  ///< Whether every leg so far has reached its end.
};

Summary run_md_as(Membership membership, const Company& company, Settings& settings,
                  const RunOptions& options, Observer& observer) {
  std::unique_ptr<Trader> trader;
  if (company.tempering != nullptr) {
    trader = std::make_unique<Trader>(*company.tempering, company.rung, observer);
    membership.choose = [&](std::span<const Checkpoint> kept) { return trader->choose(kept); };
  }
  ChosenDevice device = choose_device(options, observer);
  MdModel model = read_md_model(settings, device.is_cpu(), observer, device.seating());
  OutputFolder folder(settings, options, device, observer, membership);
  if (folder.finished()) return *folder.finished();
  MdSetup setup(settings, std::move(model), std::move(device), observer, company);
  std::optional<Archive> saved = folder.take_checkpoint();
  const MdTally tally =
      saved ? restore_md(*saved, setup, folder) : MdTally{.first_step = setup.simulation().step()};
  if (saved && trader) trader->serialize(*saved);
  return folder.fill(observer, [&] {
    return MdRun(setup, folder, tally, trader.get(), observer).run(std::move(saved));
  });
}

}  // namespace

Summary run_md(Settings& settings, const RunOptions& options, Observer& observer) {
  return run_md_as({}, {}, settings, options, observer);
}

Summary run_md_among(Settings& settings, const RunOptions& options, const Company& company,
                     Observer& observer) {
  return run_md_as({.in_scan = true}, company, settings, options, observer);
}

}  // namespace warpstep::run
