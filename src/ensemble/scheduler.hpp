#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "ensemble/archive.hpp"
#include "ensemble/engine.hpp"
#include "warpstep/tune/cost.hpp"

namespace warpstep::ensemble {

/// Takes an archive's systems to where they are aimed, a batch at a time.
///
/// A round gives each running system of the batch so many steps, and lists anew those that still
/// run. The others wait to be looked at, and some of those to start again, which is done at once.
class Scheduler {
 public:
  /// `plan` serves until `advance` is given one. A batch takes at most `room` bytes.
  Scheduler(Archive& archive, Engine& engine, tune::Plan plan, std::size_t room);

  void aim_at(Span aim);
  /// The systems that have neither ended nor reached their aim.
  [[nodiscard]] std::int64_t running() const { return counts_.active - at_aim_; }
  [[nodiscard]] bool arrived() const { return running() == 0; }
  tune::Cost advance(std::int64_t work, const tune::Plan& plan);
  /// Brings the archive up to date, with every system seen where it now is.
  void look();
  /// The same, after which the archive may gain and lose running records until `take_stock`. Until
  /// the next aim, `Need::aim` then marks only those that have reached the present one.
  void let_go();
  void take_stock();

  [[nodiscard]] const Counts& counts() const { return counts_; }
  [[nodiscard]] std::size_t batches() const { return batch_starts_.size() - 1; }

 private:
  using Bins = std::array<std::uint32_t, max_bodies + 1>;

  void form_batches();
  void hold(std::size_t batch);
  void unmark_earlier_arrivals();
  std::uint8_t& queue_for(Need need) { return queue_for_[static_cast<std::size_t>(need)]; }
  [[nodiscard]] std::int64_t length(int queue) const;
  [[nodiscard]] bool is_empty(int queue) const;
  /// Makes the next round the present one, if that is over. Returns whether anything runs.
  bool turn_round();
  /// A system near its aim makes fewer steps than a turn allows. Returns how many they did make.
  double run_slices(std::int64_t work, double turn_length);
  void do_chores();
  void visit_all(Errand errand, int queue, const Bins& from);
  void visit(Errand errand, const std::vector<Slice>& slices, std::uint32_t note_room);

  Archive& archive_;
  Engine& engine_;
  tune::Plan plan_;
  std::size_t room_;
  std::vector<std::size_t> batch_starts_;
  std::size_t batch_ = 0;  ///< The first that has not arrived.
  std::optional<std::size_t> held_;
  bool unseen_ = false;  ///< Whether any system has moved since the archive was last looked at.
  Span aim_{.value = infinity};
  std::int64_t at_aim_ = 0;
  bool marks_are_fresh_ = false;  ///< Whether no `Need::aim` is left from an earlier aim.

  Tally tally_;
  std::array<std::uint8_t, 4> queue_for_{0, 1, 2, 3};
  std::uint8_t round_ = 4;    ///< The queue of the present round,
  Bins served_{};             ///< and how far it has got.
  std::uint32_t most_notes_;  ///< Beyond this, notes are collected more often instead.
  std::uint32_t note_room_;
  Counts counts_;
};

}  // namespace warpstep::ensemble
