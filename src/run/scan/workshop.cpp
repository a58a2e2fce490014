#include "run/scan/workshop.hpp"

#include <algorithm>
#include <exception>
#include <utility>

#include "run/files.hpp"
#include "run/kinds.hpp"
#include "run/md/run.hpp"

namespace warpstep::run {

Workshop::Workshop(const Scan& scan, Settings& settings, std::vector<Party> parties, Venue venue)
    : scan_(scan),
      settings_(settings),
      parties_(std::move(parties)),
      venue_(std::move(venue)),
      inspector_(scan, settings, venue_) {}

void Workshop::expect(const Demand& demand) {
  // A convoy divides its card among as many runs as it expects.
  const std::size_t share = (parties_.size() + venue_.ranks - 1) / venue_.ranks;
  planned_ = capacity_of(venue_, demand, std::min(scan_.runs(), share * largest_party(parties_)));
}

Capacity Workshop::capacity() const {
  const std::size_t ladder = largest_party(parties_);
  return ladder > planned_.runs ? Capacity{ladder, "the runs of a ladder go together"} : planned_;
}

void Workshop::prepare(const std::vector<Rung>& rungs) {
  if (venue_.card && planned_.runs > 1) convoy_.emplace(*venue_.gpu, capacity().runs);
  companies_.assign(scan_.runs(), {.convoy = convoy_ ? &*convoy_ : nullptr});
  if (rungs.empty()) return;
  for (const Party& party : parties_) {
    std::vector<Rung> own;
    for (const std::size_t run : party) own.push_back(rungs[run]);
    Tempering& ladder = ladders_.emplace_back(std::move(own));
    for (std::size_t rung = 0; rung < party.size(); ++rung) {
      companies_[party[rung]].tempering = &ladder;
      companies_[party[rung]].rung = rung;
    }
  }
}

Crew Workshop::crew_for(ScanTask task) {
  const auto work = [this, task](std::size_t run, int threads, Observer& observer) {
    RunOptions options = venue_.options;
    options.threads = threads;
    return task == ScanTask::inspect
               ? parallel::Message::of(inspector_.inspect(run, options, observer))
               : parallel::Message::of(make(run, options, observer));
  };
  // The other tasks are the host's, whichever device steps.
  const std::size_t places =
      task == ScanTask::make ? planned_.runs : std::min<std::size_t>(planned_.runs, venue_.cores);
  return {places, venue_.cores, work};
}

std::optional<CardUse> Workshop::card_use() const {
  if (!convoy_) return std::nullopt;
  return CardUse{convoy_->seconds(), convoy_->launches()};
}

/// On the run's own thread.
RunOutcome Workshop::make(std::size_t run, const RunOptions& options, Observer& observer) const {
  const Company& company = companies_[run];
  // However the run ends, its ladder is not left waiting.
  const auto leave = [&](const std::exception_ptr& fault) {
    if (company.tempering == nullptr) return;
    if (fault || observer.stop_requested()) company.tempering->halt(fault);
    company.tempering->leave(company.rung);
  };
  try {
    Settings settings = scan_.settings_of(run);
    const Kind& kind = kind_of(settings);
    const bool is_md = kind.name == "md";
    const Summary summary = is_md ? run_md_among(settings, options, company, observer)
                                  : kind.run(settings, options, observer);
    leave(nullptr);
    RunOutcome outcome{.finished = summary.finished,
                       .state_hash = summary.state_hash,
                       .particles = summary.particles,
                       .steps = is_md ? static_cast<std::int64_t>(summary.quantity("steps")) : 0,
                       .time = summary.time,
                       .plan = summary.plan};
    if (!summary.finished) return outcome;
    outcome.means =
        stage_means(scan_.path_of(run) / files::log, settings.tree.find("repeat") != nullptr);
    return outcome;
  } catch (...) {
    leave(common_fault(std::current_exception()));
    throw;
  }
}

}  // namespace warpstep::run
