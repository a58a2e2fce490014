#pragma once

#include <cstddef>
#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "parallel/crew.hpp"
#include "run/scan/workshop.hpp"

namespace warpstep::run {

/// Deals the jobs of a scan to the workshops of all ranks as they have room, and brings their
/// reports to the leader. Only the calling thread talks to other ranks.
class Dealer {
 public:
  struct Direction {
    parallel::Wishes wishes{};  ///< For the jobs. None is dealt after a stop.
    bool deals_more = true;
  };
  /// Hears of every job that is under way or has just ended. Any error that the ranks are to
  /// survive must wait until `deal` has returned.
  using Overseer = std::function<Direction(std::span<Crew::Report>)>;

  /// Gives each follower a workshop like the leader's. `ranks` is null for a lone process. Throws
  /// InputError if one does not see the scan's files.
  Dealer(Workshop& own, parallel::Communicator* ranks);

  [[nodiscard]] const Workshop& workshop() const { return own_; }

  // As in `Workshop`, for all ranks.
  /// Returns how many runs go at once.
  std::size_t expect(const Demand& demand);
  void prepare(const std::vector<Rung>& rungs);
  [[nodiscard]] std::optional<CardUse> card_use();

  /// In their order, the first to the leader. The overseer is asked before any is dealt, after a
  /// job ends and before its place is taken, and many times a second. Returns once all are idle.
  void deal(ScanTask task, std::span<const Party> parties, const Overseer& overseer);

 private:
  void check_files();
  void tell_followers(const parallel::Message& order);
  /// The leader's own answer, and then each follower's to the order.
  template <class Answer>
  std::vector<Answer> ask_all(const parallel::Message& order, const Answer& own);

  Workshop& own_;
  std::optional<parallel::Crew> followers_;
};

}  // namespace warpstep::run
