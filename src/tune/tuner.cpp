#include "warpstep/tune/tuner.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include "tune/drift.hpp"
#include "tune/duel.hpp"
#include "tune/failure.hpp"
#include "tune/search.hpp"
#include "tune/stint.hpp"

namespace warpstep::tune {
namespace {

/// A batch between searches: its overhead is lost in it, and a stop is still prompt.
constexpr double cruise_seconds = 0.02;
/// A first measurement: some tens of times the overhead of a batch.
constexpr double stint_seconds = 0.4e-3;

/// The start of a run is often unlike the rest, as while a lattice melts.
constexpr std::int64_t max_warm_up = 200;
constexpr int challenges_per_reference = 3;
/// The search ends when nothing nearby looks promising, or after so many losers in a row.
constexpr int patience = 30;
/// The share of a gain over the rest of the run that may be staked on further trials.
constexpr double reinvested = 0.25;

/// The time that trials may lose in a run so long. A search typically gains a tenth, so half of
/// that is a fair stake; past 30 ms, which buys most of a search, the share falls to 2%.
double allowance(double run_seconds) {
  return std::max(0.02 * run_seconds, std::min(0.05 * run_seconds, 0.03));
}

}  // namespace

/// The tuner either cruises, in long batches under the best plan, or searches, in stints:
///
///   cruise -> reference -> challenge -> challenge -> ... -> reference -> ... -> cruise
///
/// A reference times the best plan, and a challenge times another against the latest reference. A
/// challenger that may be faster alternates with references until their duel is decided.
class Tuner::Policy {
 public:
  Policy(Proposal proposal, TunerOptions options)
      : options_(std::move(options)),
        lattice_(std::move(proposal.space)),
        search_(lattice_, options_.seed) {
    adopt(lattice_.nearest(proposal.guess));
    if (options_.earlier) resume(*options_.earlier);
    only_plan_ = !has_rival();
    settled_ = settled_ || only_plan_;
  }

  Trial ask(std::int64_t limit) {
    limit = std::max<std::int64_t>(limit, 1);
    if (!phase_.stint) return {best_plan_, std::min(cruise_budget(), limit), phase_.serial};
    return {phase_.is_challenge ? lattice_.plan(challenger_->point) : best_plan_,
            phase_.stint->ask(limit), phase_.serial};
  }

  void tell(const Trial& trial, Cost cost) {
    if (options_.agree) options_.agree(cost);
    run_ += cost;
    if (trial.plan != best_plan_) {
      spent_ += cost.seconds - (static_cast<double>(cost.work) * pace_.price());
    }
    if (failures_.failed(cost)) {
      discard(lattice_.nearest(trial.plan));
    } else if (trial.serial != phase_.serial) {
      return;  // It only kept the engine busy while an answer was on its way.
    } else if (phase_.stint) {
      phase_.stint->tell(trial.budget, cost);
      if (phase_.stint->finished()) phase_.is_challenge ? end_challenge() : end_reference();
    } else if (cost.work > 0) {
      watch(cost);
    }
  }

  [[nodiscard]] Findings findings() const {
    // A failure may have been another job's doing, and costs next to nothing to meet again.
    const auto failed = [](const Observation& seen) { return seen.log_time == failure; };
    const bool any_failed = std::ranges::any_of(search_.observations(), failed);
    Findings found{.best = lattice_.choices(best_),
                   .price = pace_.price(),
                   .noise = noise_.samples(),
                   .settled = settled_ && !any_failed,
                   .credit = settled_ ? 0 : allowance(run_.seconds) + winnings_ - spent_,
                   .space = fingerprint(lattice_.space())};
    if (challenger_) {
      found.rival = lattice_.choices(challenger_->point);
      found.rounds = challenger_->duel.rounds();
    }
    for (const auto& [point, log_time] : search_.observations()) {
      if (point == best_ || log_time == failure) continue;
      found.tried.push_back({lattice_.choices(point), std::exp(log_time - level_)});
    }
    return found;
  }

  [[nodiscard]] const Plan& best() const { return best_plan_; }
  [[nodiscard]] bool settled() const { return settled_; }
  [[nodiscard]] bool shared() const { return static_cast<bool>(options_.agree); }
  [[nodiscard]] const std::vector<Record>& records() const { return records_; }

 private:
  /// A cruise or a stint.
  struct Phase {
    std::int64_t serial = 0;
    std::optional<Stint> stint{};
    bool is_challenge = false;
  };

  struct Challenger {
    Point point = 0;
    Duel duel{};
  };

  bool has_rival() {
    Search others(lattice_, 0);
    others.observe(best_, 0);
    return others.next_at_random().has_value();
  }

  void resume(const Findings& earlier) {
    const bool same_work = earlier.distance < same_workload;
    Plan wish = best_plan_;
    for (const auto& [name, value] : earlier.best) wish[name] = value;
    if (!same_work) {
      suggestion_ = lattice_.nearest(wish);
      return;
    }
    adopt(lattice_.nearest(wish));
    if (earlier.space != fingerprint(lattice_.space()) || lattice_.choices(best_) != earlier.best) {
      return;
    }
    settled_ = earlier.settled;
    spent_ = -std::clamp(earlier.credit, -1.0, 1.0);
    for (const auto& [plan, ratio] : earlier.tried) {
      const std::optional<Point> point = lattice_.find(plan);
      if (!point || *point == best_ || !lattice_.valid(*point) || !(ratio > 0)) continue;
      search_.observe(*point, std::log(ratio));
    }
    for (const double sample : earlier.noise) noise_.add(sample);
    const std::optional<Point> rival = lattice_.find(earlier.rival);
    if (!rival || *rival == best_ || !lattice_.valid(*rival) || search_.has_seen(*rival)) return;
    challenger_ = {.point = *rival};
    for (const double round : earlier.rounds) challenger_->duel.add(round);
  }

  void adopt(Point point) {
    best_ = point;
    best_plan_ = lattice_.plan(point);
    last_reference_.reset();
    drift_ = {};
    losses_ = 0;
  }

  // Cruising.

  void cruise() { phase_ = {.serial = phase_.serial + 1}; }

  [[nodiscard]] std::int64_t warm_up() const {
    return std::clamp<std::int64_t>(options_.expected_work / 20, 2, max_warm_up);
  }

  [[nodiscard]] std::int64_t cruise_budget() const {
    // The first few units are too few to trust with the size of a long batch.
    const std::int64_t budget = std::min(pace_.work_in(cruise_seconds), 256 * (run_.work + 1));
    return may_search() ? std::min(budget, warm_up() / 2) : budget;
  }

  void watch(const Cost& cost) {
    // Short batches seldom hold an upkeep or a cycle, so the pace is taken over a stretch of them.
    if (stretch_.seconds > cruise_seconds && stretch_.work > 4 * pace_.cycle) stretch_ = {};
    stretch_ += cost;
    const Pace latest = pace_of(stretch_, pace_.cycle);
    pace_.unit = pace_of(cost, 1).unit;
    pace_.cycle = latest.cycle;
    if (stretch_.upkeeps > 0) pace_.upkeep = latest.upkeep;

    drift_.add(cost);
    if (drift_.drifted() && !only_plan_) start_afresh();
    if (run_.work < warm_up() || !may_search()) return;
    spent_ += options_.trial_overhead;
    begin_stint(false);
  }

  /// Times from another workload mislead, so only the failures are kept.
  void start_afresh() {
    const std::vector<Observation> old = search_.observations();
    search_ = Search(lattice_, options_.seed + static_cast<std::uint64_t>(phase_.serial));
    for (const auto& [point, log_time] : old) {
      if (log_time == failure) search_.observe(point, failure);
    }
    adopt(best_);
    challenger_.reset();
    settled_ = false;
    // The time since the last search began pays for the next.
    spent_ -= 0.01 * (run_.seconds - std::exchange(search_began_, run_.seconds));
  }

  // Searching.

  /// A run of unknown length is taken to be half done.
  [[nodiscard]] double seconds_to_come() const {
    const std::int64_t work =
        options_.expected_work > 0 ? options_.expected_work - run_.work : run_.work;
    return static_cast<double>(std::max<std::int64_t>(work, 0)) * pace_.price();
  }

  [[nodiscard]] bool may_search() const {
    return !settled_ && spent_ + fee() <= allowance(run_.seconds + seconds_to_come()) + winnings_;
  }

  /// Coming back to the best plan may take an upkeep.
  [[nodiscard]] double fee() const { return options_.trial_overhead + pace_.upkeep; }

  void begin_stint(bool is_challenge) {
    // Close contests get longer rounds, in which the overhead of a batch weighs less.
    const std::size_t round =
        challenger_ ? std::min<std::size_t>(challenger_->duel.rounds().size(), 2) : 0;
    phase_ = {.serial = phase_.serial + 1,
              .stint = Stint(pace_, stint_seconds * static_cast<double>(round + 1), is_challenge),
              .is_challenge = is_challenge};
    if (is_challenge) spent_ += fee();
  }

  void end_reference() {
    record(best_, Verdict::reference);
    pace_ = phase_.stint->pace();
    if (last_reference_) noise_.add(std::log(pace_.price() / *last_reference_));
    last_reference_ = pace_.price();
    challenges_ = 0;
    search_.observe(best_, level_);
    go_on();
  }

  void end_challenge() {
    auto& [point, duel] = *challenger_;
    const Pace pace = phase_.stint->pace();
    duel.add(std::log(pace.price() / pace_.price()));
    const Duel::Outcome outcome = duel.outcome(noise_);
    record(point, outcome == Duel::Outcome::won ? Verdict::faster : Verdict::no_faster);
    if (outcome == Duel::Outcome::undecided) {
      begin_stint(false);
      return;
    }

    search_.observe(point, level_ + duel.log_ratio());
    ++challenges_;
    ++losses_;
    if (outcome == Duel::Outcome::won) {
      level_ += duel.log_ratio();
      winnings_ -= reinvested * std::expm1(duel.log_ratio()) * seconds_to_come();
      adopt(point);
      pace_ = pace;
      last_reference_ = pace.price();
      challenges_ = 0;
    }
    challenger_.reset();
    go_on();
  }

  void go_on() {
    // A duel that has begun is fought out: it costs little, and is likely to gain.
    if (!challenger_ && !may_search()) return cruise();
    if (!last_reference_ || noise_.samples().size() < 2 ||
        challenges_ >= challenges_per_reference) {
      return begin_stint(false);
    }
    if (!challenger_) {
      const std::optional<Point> point = choose();
      settled_ = !point;
      if (settled_) return cruise();
      challenger_ = {.point = *point};
    }
    begin_stint(true);
  }

  std::optional<Point> choose() {
    const std::optional<Point> suggested = std::exchange(suggestion_, std::nullopt);
    if (suggested && !search_.has_seen(*suggested)) return suggested;
    if (losses_ > patience) return std::nullopt;
    return search_.next_near(best_);
  }

  void discard(Point point) {
    if (search_.has_failed(point)) return;  // Several of its batches were in flight.
    search_.observe(point, failure);
    records_.push_back(
        {.plan = lattice_.plan(point), .start = run_.work, .verdict = Verdict::failed});
    if (point == best_) {
      fall_back();
    } else if (challenger_ && challenger_->point == point) {
      challenger_.reset();
      ++losses_;
      go_on();
    }
  }

  /// The best plan itself has failed: take the runner-up, or else whatever may work.
  void fall_back() {
    const Observation runner_up = search_.observations().front();
    std::optional<Point> point;
    if (runner_up.log_time != failure) {
      point = runner_up.point;
      level_ = runner_up.log_time;
    } else {
      point = search_.next_after_failure(best_);
    }
    if (!point) refuse_every_plan(best_plan_);
    adopt(*point);
    challenger_.reset();
    settled_ = false;
    pace_ = {};
    stretch_ = {};
    cruise();
  }

  void record(Point point, Verdict verdict) {
    const Stint& stint = *phase_.stint;
    records_.push_back({.plan = lattice_.plan(point),
                        .start = run_.work - stint.total().work,
                        .work = stint.total().work,
                        .seconds = stint.total().seconds,
                        .price = stint.pace().price(),
                        .verdict = verdict});
  }

  TunerOptions options_;
  Lattice lattice_;
  Search search_;
  Phase phase_;
  Cost run_;  ///< Everything told.
  std::vector<Record> records_;
  FailureWatch failures_;

  Point best_ = 0;
  Plan best_plan_;
  Pace pace_;         ///< The best plan's, as last measured.
  double level_ = 0;  ///< Its log time on the search's scale, on which the first plan's is zero.
  Cost stretch_;
  DriftWatch drift_;

  bool only_plan_ = false;
  bool settled_ = false;
  double spent_ = 0;  ///< Seconds lost to trials.
  double winnings_ = 0;
  double search_began_ = 0;
  std::optional<Point> suggestion_;
  std::optional<Challenger> challenger_;
  std::optional<double> last_reference_;  ///< A price.
  Noise noise_;
  int challenges_ = 0;  ///< Since the last reference.
  int losses_ = 0;      ///< Since the best plan changed.
};

std::string to_string(Verdict verdict) {
  constexpr std::array names = {"reference", "faster", "no_faster", "failed"};
  return names.at(static_cast<std::size_t>(verdict));
}

Tuner::Tuner(Proposal proposal, TunerOptions options)
    : policy_(std::make_unique<Policy>(std::move(proposal), std::move(options))) {}
Tuner::Tuner(Tuner&&) noexcept = default;
Tuner& Tuner::operator=(Tuner&&) noexcept = default;
Tuner::~Tuner() = default;

Trial Tuner::ask(std::int64_t limit) { return policy_->ask(limit); }
void Tuner::tell(const Trial& trial, Cost cost) { policy_->tell(trial, cost); }
const Plan& Tuner::best() const { return policy_->best(); }
bool Tuner::settled() const { return policy_->settled(); }
bool Tuner::shared() const { return policy_->shared(); }
const std::vector<Record>& Tuner::records() const { return policy_->records(); }
Findings Tuner::findings() const { return policy_->findings(); }

}  // namespace warpstep::tune
