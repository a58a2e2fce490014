#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <functional>
#include <optional>
#include <utility>
#include <vector>

#include "parallel/crew.hpp"
#include "run/ensemble/share.hpp"

namespace warpstep::run {

/// A run's systems, dealt out over its ranks or all on the lone one. To the leader they look much
/// like one `ensemble::Simulation`, but it holds only its own share while they step.
class EnsembleShares {
 public:
  using View = EnsembleShare::View;
  using Fault = EnsembleShare::Fault;

  /// `all` is a start, which `begin_stage` must follow, or else a sound state in this `stage`.
  EnsembleShares(Lot all, const std::optional<ensemble::Stage>& stage, const ChosenDevice& device);

  /// Or else the first system that cannot take it, and the run cannot go on.
  [[nodiscard]] std::optional<Fault> begin_stage(const ensemble::Stage& stage);
  /// After false, the run cannot go on.
  bool move_end(const ensemble::Stage& stage);

  void aim_at(ensemble::Span elapsed);
  void aim_at_end() { aim_at({.value = ensemble::infinity}); }
  [[nodiscard]] bool arrived() const;
  void advance(std::int64_t work, const tune::Plan& plan);
  std::optional<tune::Cost> collect(bool wait);

  [[nodiscard]] const ensemble::Counts& counts() const { return counts_; }
  [[nodiscard]] int rank_count() const { return crew_ ? crew_->ranks().size() : 1; }
  [[nodiscard]] std::int64_t bodies() const { return static_cast<std::int64_t>(bodies_); }
  [[nodiscard]] std::int64_t expected_work() const { return outlook_.expected_work; }
  [[nodiscard]] double longest_duration(bool in_periods) const {
    return outlook_.longest_duration[in_periods ? 1 : 0];
  }
  /// Of an average rank.
  [[nodiscard]] const ensemble::Workload& workload() const { return outlook_.workload; }
  /// The most on any rank.
  [[nodiscard]] std::size_t batches() const { return outlook_.batches; }

  /// Of the snapshot.
  Gauges gauges();
  /// Gives `use` the systems in order, at most a few megabytes at a time.
  void in_pieces(View view, const std::function<void(Lot)>& use);
  Lot whole(View view);
  /// Gives them to `use` in order, in one piece or several, with the names of what they count.
  void take_findings(const std::function<void(const ensemble::Findings&, const io::Systems&)>& use);
  /// Has several ranks hand back the memory that the start and output have passed through.
  void tidy();

 private:
  using Standing = EnsembleShare::Standing;

  /// Each rank's answer.
  template <class Order>
  auto ask(const Order& order);
  [[nodiscard]] std::size_t systems_in_a_piece(std::size_t bytes_in_all) const;
  void deal(Lot all);
  void survey();
  void hear(const std::vector<Standing>& standings);
  void balance();
  void recall_loans();

  EnsembleShare own_;
  std::optional<parallel::Crew> crew_;
  std::size_t systems_, bodies_;
  std::int64_t earlier_steps_;  ///< Before the state that it was given.

  EnsembleShare::Outlook outlook_;
  ensemble::Counts counts_;
  std::vector<std::int64_t> running_;  ///< On each rank.
  std::size_t most_memory_ = 0;
  std::deque<tune::Cost> costs_;
  std::size_t untidy_bytes_;  ///< The most that has passed through the leader since `tidy`.

  double seconds_per_work_ = 0;
  double uneven_seconds_ = 0;  ///< Of stepping, since the ranks were last even.
  bool has_loans_ = false;
};

}  // namespace warpstep::run
