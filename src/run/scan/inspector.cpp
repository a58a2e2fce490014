#include "run/scan/inspector.hpp"

#include <filesystem>
#include <string_view>
#include <utility>

#include "md/simulation.hpp"
#include "run/files.hpp"
#include "run/kinds.hpp"
#include "run/md/model.hpp"
#include "run/scan/ladders.hpp"

namespace warpstep::run {
namespace {

/// A run that is stopped from the start reads and checks everything, and writes nothing.
class DryRunObserver : public Observer {
 public:
  explicit DryRunObserver(Observer& observer) : observer_(observer) {}

  void warn(std::string_view text) override { observer_.warn(text); }
  [[nodiscard]] bool stop_requested() const override { return true; }

 private:
  Observer& observer_;
};

}  // namespace

Inspector::Inspector(const Scan& scan, Settings& settings, const Venue& venue)
    : scan_(scan), venue_(venue), tempering_(find_tempering(settings.tree)) {}

bool Inspector::needs_inspecting(std::size_t run) const {
  return scan_.replica_of(run) == 0 || tempering_ || resumes(run);
}

bool Inspector::resumes(std::size_t run) const {
  std::error_code error;
  return venue_.options.resume && std::filesystem::exists(scan_.path_of(run), error);
}

Inspection Inspector::inspect(std::size_t run, const RunOptions& options, Observer& observer) {
  Inspection inspection;
  Settings settings = scan_.settings_of(run);
  const Kind& kind = kind_of(settings);
  const bool first_replica = scan_.replica_of(run) == 0;
  if (first_replica) {
    Node plan = venue_.absent_card.empty() ? kind.plan(settings, options, observer)
                                           : kind.plan_for(settings, venue_.absent_card, observer);
    inspection.kind = kind.name;
    inspection.particles = plan.at<std::int64_t>("particles");
    if (run == 0) first_plan_ = std::move(plan);
  }
  if (kind.name == "md" && (tempering_ || (first_replica && venue_.card))) {
    inspect_model(run, inspection);
  }
  if (resumes(run)) inspection.past = try_resuming(run, options, observer);
  return inspection;
}

void Inspector::inspect_model(std::size_t run, Inspection& inspection) {
  Settings settings = scan_.settings_of(run);
  Observer heard_already;
  MdModel model = read_md_model(settings, !venue_.card, heard_already);
  if (tempering_) {
    const std::scoped_lock lock(mutex_);
    inspection.rung = read_rung(*tempering_, model);
  }
  if (!venue_.card || scan_.replica_of(run) > 0) return;
  inspection.workload = md::describe(populate(std::move(model.system)),
                                     model.stages.front().physics, model.precision);
}

RunStatus Inspector::try_resuming(std::size_t run, const RunOptions& options,
                                  Observer& observer) const {
  Settings settings = scan_.settings_of(run);
  DryRunObserver stopping(observer);
  try {
    if (kind_of(settings).run(settings, options, stopping).finished) return RunStatus::finished;
  } catch (const RunError&) {  // NOLINT(bugprone-empty-catch): its input is sound, at least.
  }
  std::error_code error;
  const bool begun = std::filesystem::exists(scan_.path_of(run) / files::checkpoint, error);
  return begun ? RunStatus::stopped : RunStatus::waiting;
}

}  // namespace warpstep::run
