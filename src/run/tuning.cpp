#include "run/tuning.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <limits>
#include <utility>

#include "run/fingerprint.hpp"
#include "run/log.hpp"
#include "warpstep/version.hpp"

namespace warpstep::run {

std::string build_identity() { return fmt::format("{} {}", version(), build_fingerprint()); }

tune::Tuner recall_tuner(const tune::Proposal& proposal, const tune::WisdomKey& key,
                         std::int64_t expected_work) {
  return tune::Tuner(proposal, {.expected_work = expected_work,
                                .earlier = tune::Wisdom().recall(key, proposal.space)});
}

bool Tuning::Search::serves(const tune::Space& space) const {
  const auto same = [](const tune::Knob& a, const tune::Knob& b) {
    return a.name == b.name && a.values == b.values;
  };
  return std::ranges::equal(knobs, space.knobs(), same) && space.contains(tuner.best());
}

void Tuning::Search::keep() {
  if (!std::exchange(used, false)) return;
  const bool tried = std::exchange(kept_records, tuner.records().size()) != tuner.records().size();
  // A run too short for a trial still saves up time for the next run's.
  if (tried || (!tuner.settled() && tuner.findings().price > 0)) {
    tune::Wisdom().remember(key, tuner.findings());
  }
}

bool Tuning::serves(const tune::Space& space) const {
  return !searches_.empty() && searches_.front().serves(space);
}

void Tuning::begin(const tune::Proposal& proposal, tune::WisdomKey key, std::int64_t work_done,
                   std::int64_t work_left, std::string kind) {
  if (searches_.empty()) {
    for (const tune::Knob& knob : proposal.space.knobs()) columns_.push_back(knob.name);
    std::vector<std::string> header = {names_.start, names_.work};
    header.insert(header.end(), columns_.begin(), columns_.end());
    header.insert(header.end(), {"seconds", names_.price, "verdict"});
    // A run may be resumed on a device, or a number of ranks, that has other knobs.
    if (file_) width_ = go_on_under(file_, std::move(header));
  } else {
    set_aside(work_done);
    save();
  }
  constexpr std::size_t most_searches = 16;
  if (searches_.size() == most_searches) searches_.pop_back();
  constexpr double unaffordable = std::numeric_limits<double>::infinity();
  tune::Tuner tuner = guesses_only_ ? tune::Tuner(proposal, {.trial_overhead = unaffordable})
                                    : recall_tuner(proposal, key, work_left);
  searches_.push_front({.tuner = std::move(tuner),
                        .kind = std::move(kind),
                        .knobs = proposal.space.knobs(),
                        .key = std::move(key),
                        .others_work = work_done});
}

bool Tuning::resume(std::string_view kind, const tune::Space& space, std::int64_t work_done) {
  const auto search = std::ranges::find_if(
      searches_, [&](const Search& each) { return each.kind == kind && each.serves(space); });
  if (search == searches_.end()) return false;
  set_aside(work_done);
  search->others_work += work_done - search->set_aside_at;
  searches_.splice(searches_.begin(), searches_, search);
  return true;
}

void Tuning::save() {
  write_trials();
  if (guesses_only_) return;
  for (Search& search : searches_) search.keep();
}

tune::Tuner& Tuning::tuner() {
  searches_.front().used = true;
  return searches_.front().tuner;
}

void Tuning::set_aside(std::int64_t work_done) {
  write_trials();
  searches_.front().set_aside_at = work_done;
}

void Tuning::write_trials() {
  if (!file_) return;
  Search& search = searches_.front();
  const std::vector<tune::Record>& records = search.tuner.records();
  std::string text;
  for (const tune::Record& record : std::span(records).subspan(search.written_records)) {
    std::vector<std::string> row = {fmt::to_string(search.others_work + record.start),
                                    fmt::to_string(record.work)};
    for (const std::string& knob : columns_) {
      const auto value = record.plan.find(knob);
      row.push_back(value == record.plan.end() ? "" : tune::to_string(value->second));
    }
    row.insert(row.end(), {fmt::format("{:.6g}", record.seconds),
                           record.price > 0 ? fmt::format("{:.6g}", record.price) : "",
                           tune::to_string(record.verdict)});
    row.resize(width_);
    text += csv_row(row);
  }
  file_->write(text);
  search.written_records = records.size();
}

}  // namespace warpstep::run
