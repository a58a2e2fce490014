#include "run/scan/run.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <functional>
#include <optional>
#include <span>
#include <utility>

#include "core/stopwatch.hpp"
#include "run/output_folder.hpp"
#include "run/scan/dealer.hpp"
#include "run/scan/folder.hpp"
#include "run/scan/ladders.hpp"
#include "run/scan/points_table.hpp"
#include "run/scan/survey.hpp"
#include "run/scan/tally.hpp"

namespace warpstep::run {
namespace {

/// A scan from its first run to its summary.
class ScanRun {
 public:
  /// Writes nothing, and may yet refuse the input.
  ScanRun(const Scan& scan, Survey survey, const ChosenDevice& device, Dealer& dealer,
          Digest& digest, Observer& observer)
      : scan_(scan),
        parties_(dealer.workshop().parties()),
        survey_(std::move(survey)),
        device_(device),
        dealer_(dealer),
        digest_(digest),
        observer_(observer),
        table_(scan, scan.path() / files::points),
        tally_(scan.runs()) {
    dealer_.prepare(survey_.rungs);
  }

  Summary run() {
    observer_.note(fmt::format("{} runs of up to {} particles, {} at a time, on {}", scan_.runs(),
                               survey_.demand.most_particles, survey_.together, device_.label));
    // Large runs first, so that no core is left idle while one of them ends.
    std::ranges::stable_sort(parties_, std::greater(), [&](const Party& party) {
      return survey_.particles[scan_.point_of(party.front())];
    });
    const auto to_do =
        std::stable_partition(parties_.begin(), parties_.end(), [&](const Party& party) {
          return std::ranges::all_of(
              party, [&](std::size_t run) { return survey_.past[run] == RunStatus::finished; });
        });
    for (std::size_t run = 0; run < scan_.runs(); ++run) table_.set(run, survey_.past[run]);
    recall({parties_.begin(), to_do});
    table_.write();

    const Stopwatch stopwatch;
    work_through({to_do, parties_.end()});
    const double seconds = stopwatch.seconds();
    if (!fault_.empty()) {
      try_to_write_table();
      throw RunError(fault_ + " The scan has stopped; once that is mended, --resume goes on.");
    }
    table_.write();
    digest_.close();
    warn_of_twins();
    return summarise(seconds);
  }

 private:
  /// Fills in the rows of the runs that had finished before.
  void recall(std::span<const Party> parties) {
    if (parties.empty()) return;
    dealer_.deal(ScanTask::recall, parties, [this](std::span<Crew::Report> reports) {
      hear(reports);
      return Dealer::Direction{};
    });
    observer_.note(
        fmt::format("{} of them had finished before.", table_.count(RunStatus::finished)));
  }

  void work_through(std::span<const Party> parties) {
    tell_of_idle_ranks(parties.size());
    dealer_.deal(ScanTask::make, parties, [this](std::span<Crew::Report> reports) {
      hear(reports);
      refresh_table();
      return Dealer::Direction{.wishes = {.stop = observer_.stop_requested() || !fault_.empty(),
                                          .checkpoints = observer_.checkpoints_requested()}};
    });
  }

  void tell_of_idle_ranks(std::size_t parties) {
    const auto ranks = static_cast<std::size_t>(device_.rank_count());
    if (parties == 0 || parties >= ranks) return;
    observer_.note(fmt::format(
        "There is work for only {} of the {} ranks, since each {} stays on one. Ask for fewer{}.",
        parties, ranks, survey_.rungs.empty() ? "run of a scan" : "tempering ladder",
        device_.is_cpu() ? ", with more cores each" : ""));
  }

  /// The runs need not end for this.
  void try_to_write_table() {
    try {
      table_.write();
    } catch (const RunError& error) {
      observer_.warn(error.what());
    }
  }

  void refresh_table() {
    if (since_written_.seconds() < patience_) return;
    const Stopwatch writing;
    try_to_write_table();
    patience_ = std::max(1.0, 50 * writing.seconds());
    since_written_ = {};
  }

  void hear(std::span<Crew::Report> reports) {
    for (Crew::Report& report : reports) hear(report);
    tally_.show(reports, observer_);
  }

  void hear(Crew::Report& report) {
    const std::size_t run = report.job;
    for (const std::string& text : report.warnings) digest_.warn(run, text);
    if (!report.ended) return table_.set(run, RunStatus::running);
    if (report.failure) return hear_failure(run, *report.failure);
    auto outcome = report.result.take<RunOutcome>();
    const std::int64_t made = report.progress ? report.progress->done - report.first_done : 0;
    tally_.add(run, outcome,
               survey_.past[run] != RunStatus::waiting ? std::optional(made) : std::nullopt);
    outcome.finished ? table_.finish(run, outcome.state_hash, std::move(outcome.means))
                     : table_.set(run, RunStatus::stopped);
  }

  void hear_failure(std::size_t run, const JobFailure& failure) {
    if (failure.cause == JobFailure::Cause::stop) {
      return table_.set(
          run, survey_.past[run] == RunStatus::waiting ? RunStatus::waiting : RunStatus::stopped);
    }
    if (fault_.empty() && failure.cause == JobFailure::Cause::fault) fault_ = failure.reason;
    if (++failures_ <= most_failures_shown && fault_.empty()) {
      observer_.warn(fmt::format("{} failed: {}", scan_.describe(run), failure.reason));
    }
    table_.set(run, RunStatus::failed, failure.reason);
  }

  /// Their scatter would pass for an error of zero.
  void warn_of_twins() {
    const std::optional<std::size_t> run = table_.first_twin();
    if (!run || !scan_.seed_of(*run)) return;
    observer_.warn(fmt::format(
        "{} ended exactly as the replica before it, so nothing depends on the seed. Draw something "
        "at random, such as velocities with system.temperature.",
        scan_.describe(*run)));
  }

  Summary summarise(double seconds) {
    const auto runs = static_cast<std::int64_t>(scan_.runs());
    const std::int64_t finished = table_.count(RunStatus::finished);
    const std::int64_t failed = table_.count(RunStatus::failed);
    Summary summary =
        tally_.complete({.kind = survey_.demand.kind,
                         .device = device_.label,
                         .ranks = device_.rank_count(),
                         .seconds = seconds,
                         .plan = {},
                         .state_hash = table_.state_hash(),
                         .finished = finished + failed == runs,
                         .folder = scan_.path(),
                         .quantities = {{"runs", runs},
                                        {"points", static_cast<std::int64_t>(scan_.points())},
                                        {"replicas", static_cast<std::int64_t>(scan_.replicas())},
                                        {"finished_runs", finished},
                                        {"failed_runs", failed},
                                        {"unfinished_runs", runs - finished - failed}},
                         .scan = true});
    if (const std::optional<CardUse> use = dealer_.card_use()) {
      summary.quantities.insert(summary.quantities.end(),
                                {{"gpu_seconds", use->seconds}, {"launches", use->launches}});
    }
    return summary;
  }

  static constexpr std::int64_t most_failures_shown = 3;

  const Scan& scan_;
  std::vector<Party> parties_;
  Survey survey_;
  const ChosenDevice& device_;
  Dealer& dealer_;
  Digest& digest_;
  Observer& observer_;
  PointsTable table_;
  std::int64_t failures_ = 0;
  std::string fault_;  ///< The first failure that would strike the other runs too.
  Stopwatch since_written_;
  double patience_ = 0.2;
  Tally tally_;
};

void report_failures(const Summary& summary, Observer& observer) {
  const double failed = summary.quantity("failed_runs"), runs = summary.quantity("runs");
  if (failed == 0) return;
  const std::string text =
      fmt::format("{:.0f} of the scan's {:.0f} runs failed. {} has the reasons.", failed, runs,
                  (summary.folder / files::points).string());
  if (failed == runs) throw RunError(text);
  observer.warn(text);
}

}  // namespace

Summary run_scan(Settings& settings, const RunOptions& options, Observer& observer) {
  const Scan scan(settings);
  std::vector<Party> parties = form_parties(scan, settings.tree);
  const ChosenDevice device = choose_device(options, observer);
  ScanFolder folder(scan, settings, options);
  Workshop workshop(scan, settings, std::move(parties), venue_on(device, folder.resumes()));
  Dealer dealer(workshop, device.ranks);
  Digest digest(scan, observer);
  ScanRun runs(scan, survey_scan(scan, settings, dealer, digest, observer), device, dealer, digest,
               observer);
  if (observer.stop_requested()) throw StoppedBeforeStart();
  folder.open();
  Summary summary = folder.close(runs.run());
  report_failures(summary, observer);
  return summary;
}

}  // namespace warpstep::run
