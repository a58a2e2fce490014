#pragma once

#include <cstdint>
#include <functional>
#include <limits>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "warpstep/tune/cost.hpp"
#include "warpstep/tune/space.hpp"

namespace warpstep::tune {

/// A batch of real work, to be done under a plan and timed.
struct Trial {
  Plan plan;
  std::int64_t budget = 0;
  std::int64_t serial = 0;  ///< The tuner's own mark.
};

enum class Verdict : std::uint8_t {
  reference,  ///< The plan in use, timed for others to be compared with.
  faster,     ///< It became the plan in use.
  no_faster,
  failed,
};

/// "reference", "faster", "no_faster" or "failed".
std::string to_string(Verdict verdict);

/// One measurement of one plan: a row of a table of trials.
struct Record {
  Plan plan;
  std::int64_t start = 0;  ///< The work done before it began.
  std::int64_t work = 0;
  double seconds = 0;
  double price = 0;  ///< Seconds for a unit of work, with its share of upkeep; zero if it failed.
  Verdict verdict = Verdict::reference;
};

/// Workloads closer than this count as the same.
inline constexpr double same_workload = 0.1;

/// What a tuner has learnt, for a later one to go on from. Plans leave out the pinned knobs.
struct Findings {
  struct Tried {
    Plan plan;
    double ratio = 0;  ///< Its price over the best plan's.

    bool operator==(const Tried&) const = default;
  };

  Plan best;
  double price = 0;  ///< Zero if nothing was measured.
  std::vector<Tried> tried{};
  /// A contest that the end of the run cut short, and the noise to judge it by, as log ratios.
  Plan rival{};
  std::vector<double> rounds{};
  std::vector<double> noise{};
  bool settled = false;
  double credit = 0;    ///< Seconds that trials could have lost and did not; short runs save up.
  std::string space{};  ///< A fingerprint of the knobs and their values.
  /// How unlike the present workload theirs was; see `WisdomKey`. Findings from the same workload
  /// are believed, and those from another only suggest the first trial.
  double distance = 0;

  bool operator==(const Findings&) const = default;
};

struct TunerOptions {
  /// All the work that the tuner will be asked for, or zero if unknown. Trials may lose a small
  /// share of its time, so a short run hardly searches and a long one searches well at once.
  std::int64_t expected_work = 0;
  std::uint64_t seed = 0;
  /// Seconds that a trial takes outside the costs that are told: choosing it, changing over to it.
  double trial_overhead = 0.15e-3;
  std::optional<Findings> earlier{};  ///< From `Wisdom::recall`.
  /// For ranks that must all follow one plan: replaces a cost by one that all agree on, such as the
  /// slowest rank's. Tuners with equal options that are told the same costs ask for the same
  /// trials.
  std::function<void(Cost&)> agree{};
};

/// Finds the plan with the least time for a unit of work, while the work gets done. It is asked and
/// told and has no clock; `drive` in driver.hpp joins it to an engine.
class Tuner {
 public:
  /// Throws InputError if the space holds no valid plan.
  explicit Tuner(Proposal proposal, TunerOptions options = {});
  Tuner(const Tuner&) = delete;
  Tuner(Tuner&&) noexcept;
  Tuner& operator=(const Tuner&) = delete;
  Tuner& operator=(Tuner&&) noexcept;
  ~Tuner();

  /// The next batch, of 1 to `limit` units of work. It may be called again before earlier trials
  /// are told.
  Trial ask(std::int64_t limit = std::numeric_limits<std::int64_t>::max());
  /// Trials are told once each, in the order in which they were asked. Throws RunError if every
  /// plan has failed.
  void tell(const Trial& trial, Cost cost);

  /// The plan in use between trials.
  [[nodiscard]] const Plan& best() const;
  /// Whether the search has ended. It begins again if the cost drifts.
  [[nodiscard]] bool settled() const;
  /// Whether it keeps in step with other ranks' tuners, through `TunerOptions::agree`.
  [[nodiscard]] bool shared() const;
  [[nodiscard]] const std::vector<Record>& records() const;
  [[nodiscard]] Findings findings() const;

 private:
  class Policy;
  std::unique_ptr<Policy> policy_;
};

}  // namespace warpstep::tune
