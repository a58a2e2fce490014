#include "run/scan/tally.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <string>
#include <utility>

namespace warpstep::run {

void Tally::show(std::span<const Crew::Report> reports, Observer& observer) {
  const Crew::Report* oldest = nullptr;
  double done = 0, total = 0, known = 0;
  for (const Crew::Report& report : reports) {
    if (report.ended) ++ended_;
    if (!report.progress) continue;
    if (oldest == nullptr) oldest = &report;
    const auto length = static_cast<double>(report.progress->total);
    if (report.ended) {
      ended_work_ += length;
      ++measured_;
    } else {
      done += static_cast<double>(report.progress->done);
      total += length;
      ++known;
    }
  }
  if (oldest == nullptr) return;
  // A run that has not told its length is taken to be like those that have.
  const double usual = (total + ended_work_) / (known + static_cast<double>(measured_));
  done += ended_work_ + usual * static_cast<double>(ended_ - measured_);
  total = usual * static_cast<double>(runs_);
  // Each report is to stand for some headway, which a time limit waits for.
  if (std::exchange(shown_, std::pair(done, total)) == std::pair(done, total)) return;
  const double scale = std::min(1.0, 0x1p62 / total);
  const std::string stage = fmt::format("{}, {} of {} runs done", oldest->stage, ended_, runs_);
  observer.progress({.stage = stage,
                     .done = std::llround(scale * std::min(done, total)),
                     .total = std::llround(scale * total),
                     .time = oldest->progress->time});
}

void Tally::add(std::size_t run, const RunOutcome& outcome, std::optional<std::int64_t> made) {
  sum_.particles += outcome.particles;
  // Whichever order the runs end in.
  const auto reach = [](double time) { return std::pair(std::abs(time), time); };
  if (!first_run_ || reach(outcome.time) > reach(sum_.time)) sum_.time = outcome.time;
  if (!first_run_ || run < *first_run_) {
    first_run_ = run;
    sum_.plan = outcome.plan;
  }
  steps_ += outcome.steps;
  const auto new_steps = static_cast<double>(made.value_or(outcome.steps));
  steps_made_ += new_steps;
  particle_steps_made_ += new_steps * static_cast<double>(outcome.particles);
}

Summary Tally::complete(Summary summary) const {
  summary.particles = sum_.particles;
  summary.time = sum_.time;
  summary.plan = sum_.plan;
  if (summary.kind == "md") {
    summary.quantities.insert(
        summary.quantities.end(),
        {{"steps", steps_},
         {"steps_per_second", steps_made_ / summary.seconds},
         {"particle_steps_per_second", particle_steps_made_ / summary.seconds}});
  }
  return summary;
}

}  // namespace warpstep::run
