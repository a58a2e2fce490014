#include "run/scan/survey.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <span>
#include <utility>

#include "run/output_folder.hpp"
#include "run/scan/ladders.hpp"

namespace warpstep::run {
namespace {

class Surveyor {
 public:
  Surveyor(const Scan& scan, Dealer& dealer, Digest& digest, Observer& observer)
      : scan_(scan), dealer_(dealer), digest_(digest), observer_(observer) {
    survey_.particles.resize(scan.points());
    survey_.past.resize(scan.runs(), RunStatus::waiting);
  }

  Survey take() {
    const Inspector& inspector = dealer_.workshop().inspector();
    // The first is alone, since it tells how many fit in memory.
    inspect({Party{0}});
    survey_.plan = inspector.first_plan();
    std::vector<Party> others;
    for (std::size_t run = 1; run < scan_.runs(); ++run) {
      if (inspector.needs_inspecting(run)) others.push_back({run});
    }
    inspect(others);
    return std::move(survey_);
  }

 private:
  void inspect(const std::vector<Party>& runs) {
    std::map<std::size_t, JobFailure> failures;
    bool stopped = false;
    dealer_.deal(ScanTask::inspect, runs, [&](std::span<Crew::Report> reports) {
      for (Crew::Report& report : reports) {
        for (const std::string& text : report.warnings) digest_.warn(report.job, text);
        if (report.failure) {
          failures.emplace(report.job, *report.failure);
        } else if (report.ended) {
          record(report.job, report.result.take<Inspection>());
        }
      }
      stopped = stopped || observer_.stop_requested();
      return Dealer::Direction{.wishes = {.stop = stopped}, .deals_more = failures.empty()};
    });
    if (stopped) throw StoppedBeforeStart();
    if (!failures.empty()) {
      const auto& [run, failure] = *failures.begin();
      if (failure.cause != JobFailure::Cause::input) throw RunError(failure.reason);
      throw InputError(fmt::format("{} This is in {}.", failure.reason, scan_.locate(run)));
    }
    survey_.together = dealer_.expect(survey_.demand);
  }

  void record(std::size_t run, Inspection inspection) {
    survey_.past[run] = inspection.past;
    if (inspection.rung) {
      survey_.rungs.resize(scan_.runs());
      survey_.rungs[run] = std::move(*inspection.rung);
    }
    if (scan_.replica_of(run) > 0) return;
    survey_.particles[scan_.point_of(run)] = inspection.particles;
    Demand& demand = survey_.demand;
    demand.kind = inspection.kind;
    demand.most_particles = std::max(demand.most_particles, inspection.particles);
    if (inspection.workload) demand.workloads.push_back(*inspection.workload);
  }

  const Scan& scan_;
  Dealer& dealer_;
  Digest& digest_;
  Observer& observer_;
  Survey survey_;
};

}  // namespace

Survey survey_scan(const Scan& scan, Settings& settings, Dealer& dealer, Digest& digest,
                   Observer& observer) {
  Survey survey = Surveyor(scan, dealer, digest, observer).take();
  if (scan.replicas() > 1 && !scan.seed_of(0)) {
    observer.warn(Field(settings.tree)
                      .find("scan")
                      ->find("replicas")
                      ->message("gives equal runs, as nothing is drawn at random. Draw something, "
                                "and give system.seed."));
  }
  return survey;
}

}  // namespace warpstep::run
