#include "run/ensemble/run.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <optional>
#include <utility>

#include "core/stopwatch.hpp"
#include "run/checkpoints.hpp"
#include "run/ensemble/outputs.hpp"
#include "run/ensemble/quantities.hpp"
#include "run/ensemble/setup.hpp"
#include "run/ensemble/state.hpp"
#include "run/output_folder.hpp"
#include "run/tuning.hpp"

namespace warpstep::run {
namespace {

/// A run from its first step to its summary, in a folder that is open.
class EnsembleRun {
 public:
  EnsembleRun(EnsembleSetup& setup, const OutputFolder& folder, Observer& observer)
      : setup_(setup),
        shares_(setup.shares()),
        folder_(folder),
        observer_(observer),
        checkpoints_(folder, observer),
        outputs_(folder, setup.model(), shares_, setup.device().host_threads),
        tuning_(folder / files::tuning, {.start = "system_steps_before",
                                         .work = "system_steps",
                                         .price = "seconds_per_system_step"}) {}

  /// The systems have been loaded from `saved` already.
  Summary run(std::optional<Archive> saved) {
    observer_.note(fmt::format("{} systems, {} bodies in all, on {}", shares_.counts().systems,
                               setup_.bodies(), setup_.device().label));
    if (saved) {
      stage_ = folder_.place().stage;
      serialize(*saved);
      saved.reset();
    } else {
      open_stage();
    }
    bool finished = false;
    while (step_through_stage() && !(finished = is_last_stage())) {
      ++stage_;
      open_stage();
    }
    Lot all = shares_.whole(EnsembleShares::View::snapshot);
    Summary summary = summarise(all, finished);
    if (finished) warn_of_gaps(all);
    outputs_.write_end(std::move(all), finished, setup_.device().identity);
    return summary;
  }

 private:
  [[nodiscard]] const EnsembleStage& stage() const { return setup_.model().stages[stage_]; }
  [[nodiscard]] bool is_last_stage() const { return stage_ + 1 == setup_.model().stages.size(); }

  void open_stage() {
    if (const auto fault = stage_ > 0 ? shares_.begin_stage(stage().physics) : std::nullopt) {
      throw RunError(setup_.model().explain(fault->label, fault->message));
    }
    aim_ = 0;
    steps_before_stage_ = shares_.counts().system_steps;
    outputs_.at_start(stage());
  }

  /// From wherever the systems are in it. False if the observer cut it short.
  bool step_through_stage() {
    if (shares_.batches() > 1) {
      observer_.note(fmt::format("The device takes the systems in {} batches.", shares_.batches()));
    }
    const std::int64_t steps = shares_.counts().system_steps;
    expected_steps_ = steps_before_stage_ + std::min(shares_.expected_work(), endless);
    tuning_.begin(setup_.proposal(), setup_.wisdom_key(), steps,
                  std::max<std::int64_t>(expected_steps_ - steps, 0));
    checkpoints_.enter_stage(stage_);

    const Intervals& intervals = stage().intervals;
    const double length = shares_.longest_duration(false);
    // A resumed stage may have other intervals or another end, and no system can go back.
    aim_ = std::min(aim_, length);
    if (aim_ == 0 || !(intervals.log.due(aim_) || intervals.frames.due(aim_))) {
      aim_ = intervals.next(aim_, length);
    }
    for (; reach_aim(length); aim_ = intervals.next(aim_, length)) {
      const bool has_ended = aim_ == length || shares_.counts().active == 0;
      if (has_ended && checkpoints_.due_at_stage_end(is_last_stage())) write_checkpoint();
      outputs_.on_arrival(stage(), aim_);
      if (!has_ended) continue;
      outputs_.at_end(stage());
      tuning_.save();
      return true;
    }
    write_checkpoint();
    outputs_.at_end(stage());  // A resumed run takes this back.
    return false;
  }

  bool reach_aim(double length) {
    const auto report = [&](std::int64_t /*done*/) {
      const std::int64_t steps = shares_.counts().system_steps;
      observer_.progress(
          {.stage = stage().label, .done = steps, .total = std::max(steps, expected_steps_)});
      return !observer_.stop_requested() && !checkpoints_.due();
    };
    if (observer_.stop_requested()) return false;
    aim_ < length ? shares_.aim_at({.value = aim_}) : shares_.aim_at_end();
    do {
      if (checkpoints_.due()) write_checkpoint();
      shares_.tidy();
      const Stopwatch stopwatch;
      setup_.drive(tuning_.tuner(), report);
      seconds_ += stopwatch.seconds();
      if (shares_.arrived()) return true;
    } while (!observer_.stop_requested());
    return false;
  }

  /// It comes before the output at `aim_`, whether or not the systems have arrived there.
  void write_checkpoint() {
    tuning_.save();
    Archive archive;
    setup_.store(archive);
    serialize(archive);
    std::vector<io::gsd::Chunk> chunks = store_outline(archive, shares_);
    checkpoints_.write(
        std::move(archive), {.stage = stage_, .step = shares_.counts().system_steps},
        [&](const std::filesystem::path& path, std::span<const io::gsd::Chunk> state) {
          chunks.insert(chunks.begin(), state.begin(), state.end());
          outputs_.write_checkpoint(path, chunks, setup_.device().identity);
          fill_in_outline(path, shares_);
        });
  }

  void serialize(Archive& archive) {
    archive.version("run/version", 1);
    archive("run/aim", aim_);
    archive.require(aim_ >= 0, "run/aim");
    archive.count("run/steps_before_stage", steps_before_stage_);
    archive("run/seconds", seconds_);
    outputs_.serialize(archive);
  }

  /// Of results that the user may expect and will not find, or should not believe.
  void warn_of_gaps(const Lot& all) {
    for (const auto& doubt :
         doubts_about(all.state.snapshot, all.names.labels, (folder_ / files::events).string())) {
      if (doubt) observer_.warn(*doubt);
    }
    if (const std::vector<double> missed = outputs_.missed_rv_times(); !missed.empty()) {
      observer_.warn(fmt::format(
          "No system passed {} of the rv_times, such as {}. They are on the systems' own clocks.",
          missed.size(), std::ranges::min(missed)));
    }
  }

  Summary summarise(const Lot& all, bool finished) {
    Summary summary =
        summarise_ensemble(all.state.snapshot, shares_.counts(), all.names.times, seconds_);
    summary.device = setup_.device().label;
    summary.plan = tuning_.tuner().best();
    summary.finished = finished;
    summary.folder = folder_.path();
    return summary;
  }

  EnsembleSetup& setup_;
  EnsembleShares& shares_;
  const OutputFolder& folder_;
  Observer& observer_;
  Checkpoints checkpoints_;
  EnsembleOutputs outputs_;
  Tuning tuning_;
  std::size_t stage_ = 0;
  double aim_ = 0;  ///< The time since the stage began at which output is due next.
  std::int64_t steps_before_stage_ = 0;
  std::int64_t expected_steps_ = 0;  ///< By the end of the present stage.
  double seconds_ = 0;
};

}  // namespace

Summary run_ensemble(Settings& settings, const RunOptions& options, Observer& observer) {
  ChosenDevice device = choose_device(options, observer);
  EnsembleModel model =
      read_ensemble_model(settings, device.host_threads, observer, device.seating());
  OutputFolder folder(settings, options, device, observer);
  if (folder.finished()) return *folder.finished();
  std::optional<Archive> saved = folder.take_checkpoint();
  const std::size_t stage = saved ? folder.place().stage : 0;
  EnsembleSetup setup =
      saved ? EnsembleSetup(settings, std::move(model), std::move(device), observer, *saved, stage)
            : EnsembleSetup(settings, std::move(model), std::move(device), observer);
  if (saved && !setup.shares().move_end(setup.model().stages[stage].physics)) {
    folder.refuse_shortened_stage();
  }
  return folder.fill(observer,
                     [&] { return EnsembleRun(setup, folder, observer).run(std::move(saved)); });
}

std::unique_ptr<parallel::Servant> serve_ensemble(const ChosenDevice& device) {
  return std::make_unique<EnsembleShare>(device);
}

}  // namespace warpstep::run
