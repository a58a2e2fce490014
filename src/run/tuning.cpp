#include "run/tuning.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "run/fingerprint.hpp"
#include "warpstep/version.hpp"

namespace warpstep::run {

std::string build_identity() { return fmt::format("{} {}", version(), build_fingerprint()); }

tune::Tuner recall_tuner(const tune::Proposal& proposal, const tune::WisdomKey& key,
                         std::int64_t expected_work) {
  return tune::Tuner(proposal, {.expected_work = expected_work,
                                .earlier = tune::Wisdom().recall(key, proposal.space)});
}

bool Tuning::serves(const tune::Space& space) const {
  const auto same = [](const tune::Knob& a, const tune::Knob& b) {
    return a.name == b.name && a.values == b.values;
  };
  return tuner_ && std::ranges::equal(knobs_, space.knobs(), same) &&
         space.contains(tuner_->best());
}

void Tuning::begin(const tune::Proposal& proposal, tune::WisdomKey key, std::int64_t work_done,
                   std::int64_t work_left) {
  knobs_ = proposal.space.knobs();
  if (!tuner_) {
    for (const tune::Knob& knob : knobs_) columns_.push_back(knob.name);
    std::vector<std::string> header = {names_.start, names_.work};
    header.insert(header.end(), columns_.begin(), columns_.end());
    header.insert(header.end(), {"seconds", names_.price, "verdict"});
    file_.write(csv_row(header));
  }
  key_ = std::move(key);
  tuner_ = recall_tuner(proposal, key_, work_left);
  first_work_ = work_done;
  saved_records_ = 0;
}

void Tuning::save() {
  const std::vector<tune::Record>& records = tuner().records();
  // A run too short for a trial still saves up time for the next run's.
  if (records.size() == saved_records_ && (tuner().settled() || tuner().findings().price == 0))
    return;
  std::string text;
  for (const tune::Record& record : std::span(records).subspan(saved_records_)) {
    std::vector<std::string> row = {fmt::to_string(first_work_ + record.start),
                                    fmt::to_string(record.work)};
    for (const std::string& knob : columns_) {
      const auto value = record.plan.find(knob);
      row.push_back(value == record.plan.end() ? "" : tune::to_string(value->second));
    }
    row.insert(row.end(), {fmt::format("{:.6g}", record.seconds),
                           record.price > 0 ? fmt::format("{:.6g}", record.price) : "",
                           tune::to_string(record.verdict)});
    text += csv_row(row);
  }
  file_.write(text);
  saved_records_ = records.size();
  tune::Wisdom().remember(key_, tuner().findings());
}

}  // namespace warpstep::run
