#include "run/cluster/run.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <exception>
#include <optional>
#include <utility>

#include "core/stopwatch.hpp"
#include "run/checkpoints.hpp"
#include "run/cluster/fates.hpp"
#include "run/cluster/outputs.hpp"
#include "run/cluster/quantities.hpp"
#include "run/cluster/setup.hpp"
#include "run/keys.hpp"
#include "run/output_folder.hpp"
#include "run/tuning.hpp"
#include "warpstep/tune/driver.hpp"

namespace warpstep::run {
namespace {

/// After a stop is requested, forces are summed for so many seconds more. That lets all but large
/// clusters end with exact positions and a last row.
cluster::GivesUp patience_of(const Observer& observer) {
  constexpr double grace = 0.5;
  return [&observer, since = std::optional<Stopwatch>()]() mutable {
    if (!since && observer.stop_requested()) since.emplace();
    return since && since->seconds() > grace;
  };
}

/// How far a run has come, beside its simulation.
struct ClusterProgress {
  std::size_t stage = 0;
  double time = 0;  ///< Of the last output, or the stage's start. The block steps may be past it.
  std::int64_t work = 0;
  double seconds = 0;
  ClusterOutputs::Written written{};

  void serialize(Archive& archive) {
    archive("cluster/run/time", time);
    archive.count("cluster/run/work", work);
    archive("cluster/run/seconds", seconds);
    written.serialize(archive);
  }
};

/// A run from its first step or its checkpoint to its summary, in a folder that is open.
class ClusterRun {
 public:
  ClusterRun(ClusterSetup& setup, const ClusterProgress& progress, const OutputFolder& folder,
             Observer& observer)
      : setup_(setup),
        simulation_(setup.simulation),
        folder_(folder),
        observer_(observer),
        outputs_(folder, setup, progress.written),
        checkpoints_(folder, observer),
        tuning_(folder / files::tuning, {}),
        length_(length_of(setup.stages)),
        at_(progress) {}

  Summary run() {
    const cluster::Workload& workload = simulation_.workload();
    observer_.note(fmt::format("{} stars and {} tracers, from time {:g} to {:g}, on {}",
                               workload.stars, workload.tracers, simulation_.time(),
                               setup_.stages.back().span.end, setup_.device.label));
    try {
      const bool finished = run_stages();
      if (finished) outputs_.write_end(at_.time);
      write_tracers(folder_ / files::tracers, setup_, at_.time);
      Summary summary = summarise(setup_, at_.time, true);
      report_events(simulation_.events(), setup_, (folder_ / files::events).string(), observer_);
      warn_of_energy_error(summary, observer_);
      return completed(std::move(summary), finished);
    } catch (const cluster::Interrupted&) {
      if (!saved_) checkpoint(false);
      return completed(summarise(setup_, simulation_.time(), false), false);
    }
  }

 private:
  [[nodiscard]] const ClusterStage& stage() const { return setup_.stages[at_.stage]; }
  [[nodiscard]] bool in_last_stage() const { return at_.stage + 1 == setup_.stages.size(); }

  /// Returns whether the run has finished.
  bool run_stages() {
    for (;; begin_next_stage()) {
      checkpoints_.enter_stage(at_.stage);
      if (const tune::Proposal proposal = setup_.proposal(); !tuning_.serves(proposal.space)) {
        tuning_.begin(proposal, setup_.wisdom_key(), at_.work,
                      simulation_.expected_work(length_ - covered()));
      }
      if (!outputs_.written().logged_time) outputs_.at_start(0);
      const bool ended = step_through();
      const bool last = !ended || in_last_stage() || observer_.stop_requested();
      tuning_.save();
      if (last || simulation_.stopped() || checkpoints_.due_at_stage_end(false)) checkpoint(true);
      // The checkpoint holds none of what follows, so that the stage can be made longer.
      saved_ = true;
      const bool collided = ended && simulation_.stopped();
      at_.time = ended && !collided ? stage().span.end : simulation_.snapshot().time;
      outputs_.after_steps(at_.stage, at_.time, true);
      if (last || collided) return collided || (ended && in_last_stage());
    }
  }

  void begin_next_stage() {
    const bool switches =
        !stage().physics.fields.empty() || !setup_.stages[at_.stage + 1].physics.fields.empty();
    const double field_energy = simulation_.snapshot().field_energy;
    simulation_.begin_stage(setup_.stages[at_.stage + 1].physics);
    if (switches)
      setup_.conservation.add_energy(simulation_.snapshot().field_energy - field_energy);
    earlier_length_ += std::abs(stage().span.duration);
    outputs_.at_start(++at_.stage);
    saved_ = false;
  }

  /// Returns whether it has come to the stage's end or to a collision, and not to a stop.
  bool step_through() {
    do {
      const double time = stage().intervals.next(at_.time, stage().span.end);
      advance_to(time);
      if (simulation_.arrived()) {
        if (time == stage().span.end || simulation_.stopped()) return true;
        outputs_.after_steps(at_.stage, time, false);
        at_.time = time;
      }
      if (checkpoints_.due() && !observer_.stop_requested()) {
        tuning_.save();
        checkpoint(false);
      }
    } while (!observer_.stop_requested());
    return false;
  }

  /// Stops short for a checkpoint or a stop.
  void advance_to(double time) {
    const auto goes_on = [&] {
      observer_.progress(progress_in_time(stage().label, covered(), length_, simulation_.time()));
      return !simulation_.arrived() && !observer_.stop_requested();
    };
    const Stopwatch stopwatch;
    try {
      // The engine adds up durations, so its end can be an ulp away from an `until`.
      simulation_.aim_at(time == stage().span.end ? simulation_.end_time() : time);
      if (goes_on()) {
        at_.work += tune::drive(simulation_, tuning_.tuner(), endless,
                                [&](auto) { return goes_on() && !checkpoints_.due(); });
      }
    } catch (const RunError& error) {
      std::throw_with_nested(RunError(error.what() + leave_last_good()));
    }
    at_.seconds += stopwatch.seconds();
  }

  /// Returns a sentence that says where it is, or nothing if the device cannot give it any more.
  std::string leave_last_good() {
    try {
      outputs_.add_events();
      const cluster::Snapshot last = simulation_.sketch();
      outputs_.write_bodies(folder_ / files::last_good, last, last.time);
      return fmt::format(" The last state is in {}.", (folder_ / files::last_good).string());
    } catch (const RunError&) {
      return "";
    }
  }

  /// Its frame is for looking at, and has `exact` positions only for the price of all forces.
  void checkpoint(bool exact) {
    Archive state;
    setup_.store(state);
    at_.written = outputs_.written();
    at_.serialize(state);
    const cluster::Snapshot bodies = exact ? simulation_.snapshot() : simulation_.sketch();
    checkpoints_.write(std::move(state),
                       {.stage = at_.stage, .step = simulation_.counts().block_steps},
                       [&](const auto& path, auto chunks) {
                         outputs_.write_bodies(path, bodies, bodies.time, chunks);
                       });
  }

  /// The length of the run so far.
  [[nodiscard]] double covered() const {
    return earlier_length_ + std::abs(simulation_.time() - stage().span.start);
  }

  Summary completed(Summary summary, bool finished) {
    summary.seconds = at_.seconds;
    summary.plan = tuning_.tuner().best();
    summary.finished = finished;
    summary.folder = folder_.path();
    return summary;
  }

  ClusterSetup& setup_;
  cluster::Simulation& simulation_;
  const OutputFolder& folder_;
  Observer& observer_;
  ClusterOutputs outputs_;
  Checkpoints checkpoints_;
  Tuning tuning_;
  double length_;  ///< Of all the stages, in time.
  ClusterProgress at_;
  double earlier_length_ = length_of(std::span(setup_.stages).first(at_.stage));
  bool saved_ = false;  ///< Whether the output has gone past the last point to resume from.
};

/// Brings a restored simulation into line with a stage whose length or intervals may have changed.
ClusterProgress resume_in(ClusterSetup& setup, Archive& saved, const OutputFolder& folder) {
  ClusterProgress progress{.stage = folder.place().stage};
  progress.serialize(saved);
  cluster::Simulation& simulation = setup.simulation;
  const ClusterStage& stage = setup.stages[progress.stage];
  const double ahead = stage.span.duration < 0 ? -1 : 1;
  const auto is_outside = [&](double time) {
    return !(ahead * time >= ahead * stage.span.start && ahead * time <= ahead * stage.span.end);
  };
  if (stage.span.duration != simulation.duration()) {
    if (is_outside(progress.time) ||
        (simulation.state().now > 0 && is_outside(simulation.time()))) {
      folder.refuse_shortened_stage();
    }
    simulation.set_duration(stage.span.duration);
  }
  saved.require(!is_outside(progress.time), "cluster/run/time");
  // With shorter intervals than before, the steps may have passed times of output.
  if (simulation.has_passed(stage.intervals.next(progress.time, stage.span.end))) {
    progress.time = ahead * std::min(ahead * simulation.time(), ahead * stage.span.end);
  }
  return progress;
}

/// Each rank holds all the bodies.
void check_room_for_copies(const ClusterSource& source, Seating seating) {
  const Footprint each{.on_the_leader = cluster_bytes_for_a_body - cluster::bytes_for_a_body,
                       .divided = cluster::bytes_for_a_body * seating.ranks};
  check_size(static_cast<double>(source.size), each.bytes(seating), source.table);
}

}  // namespace

Summary run_cluster(Settings& settings, const RunOptions& options, Observer& observer) {
  const ChosenDevice device = choose_device(options, observer);
  ClusterModel model = read_cluster_model(settings, observer);
  check_room_for_copies(model.source, device.seating());
  OutputFolder folder(settings, options, device, observer);
  if (folder.finished()) return *folder.finished();

  std::optional<ClusterSetup> setup;
  ClusterProgress progress{.time = model.stages.front().span.start};
  try {
    if (std::optional<Archive> saved = folder.take_checkpoint()) {
      setup = restore(*saved, folder.place().stage, settings, std::move(model), device, observer,
                      patience_of(observer));
      progress = resume_in(*setup, *saved, folder);
    } else {
      setup = set_up(settings, std::move(model), device, observer, patience_of(observer));
    }
  } catch (const cluster::Interrupted&) {
    throw StoppedBeforeStart();
  }
  return folder.fill(observer,
                     [&] { return ClusterRun(*setup, progress, folder, observer).run(); });
}

}  // namespace warpstep::run
