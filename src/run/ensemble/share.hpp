#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <tuple>
#include <variant>
#include <vector>

#include "ensemble/balance.hpp"
#include "ensemble/simulation.hpp"
#include "parallel/crew.hpp"
#include "run/devices.hpp"
#include "run/ensemble/lot.hpp"
#include "run/ensemble/quantities.hpp"

namespace warpstep::run {

/// One rank's systems, and the orders that `EnsembleShares` gives every rank for them. A lone
/// process has one share.
class EnsembleShare final : public parallel::Servant {
 public:
  /// What a lot holds beside the names.
  enum class View : std::uint8_t {
    snapshot,
    frame,     ///< Of the snapshot, the systems and which bodies are gone.
    glance,    ///< A snapshot that leaves no trace.
    state,     ///< Likewise.
    findings,  ///< It takes them, and leaves out the systems that have none.
  };

  // Answers.
  struct Standing {
    ensemble::Counts counts;
    std::int64_t running = 0;
    std::size_t memory = 0;
    tune::Cost cost;  ///< Of the order.
  };
  struct Outlook {
    Standing standing;
    ensemble::Census census{};
    ensemble::Workload workload;
    std::int64_t expected_work = 0;
    std::array<double, 2> longest_duration{};  ///< As a time, and in periods.
    std::size_t batches = 0;
  };
  /// Why a system cannot take a stage.
  struct Fault {
    std::size_t system = 0;
    std::string label, message;

    friend auto fields(Fault& fault) { return std::tie(fault.system, fault.label, fault.message); }
  };

  // Orders.
  /// A lot follows, from the leader.
  struct Take {};
  /// Starts a simulation of what it has taken: a start, or the state of a stage.
  struct Open {
    std::optional<ensemble::Stage> stage;

    friend auto fields(Open& order) { return std::tie(order.stage); }
  };
  struct Begin {
    ensemble::Stage stage;

    friend auto fields(Begin& order) { return std::tie(order.stage); }
  };
  struct MoveEnd {
    ensemble::Stage stage;

    friend auto fields(MoveEnd& order) { return std::tie(order.stage); }
  };
  struct Survey {};
  struct Aim {
    ensemble::Span elapsed;
  };
  struct Advance {
    tune::Plan plan;
    std::int64_t work = 0;
    std::optional<double> seconds;  ///< In place of `work`, where others step too.

    friend auto fields(Advance& order) { return std::tie(order.plan, order.work, order.seconds); }
  };
  /// Makes these loans, once those that are out have come home.
  struct Lend {
    std::vector<ensemble::Lending> loans;

    friend auto fields(Lend& order) { return std::tie(order.loans); }
  };
  struct Gauge {};
  /// Keeps a lot of all its systems for excerpts to be made of, or else drops it.
  struct Show {
    std::optional<View> view;
  };
  struct Excerpt {
    std::size_t first = 0, end = 0;
  };
  /// Hands free memory back to the system.
  struct Tidy {};
  using Order = std::variant<Take, Open, Begin, MoveEnd, Survey, Aim, Advance, Lend, Gauge, Show,
                             Excerpt, Tidy>;

  explicit EnsembleShare(ChosenDevice device) : device_(std::move(device)) {}

  /// Adds to those that it will `Open`.
  void take(Lot lot);
  /// Of all its systems.
  Lot lot_for(View view);
  [[nodiscard]] const io::Systems& names() const { return home_.names; }
  ensemble::Findings take_findings() { return simulation_->take_findings(); }

  std::monostate answer(const Open& order);
  std::optional<Fault> answer(const Begin& order);
  bool answer(const MoveEnd& order);
  Outlook answer(const Survey& order);
  Standing answer(const Aim& order);
  Standing answer(const Advance& order);
  Standing answer(const Lend& order);
  Gauges answer(const Gauge& order);
  /// The bytes of the lot.
  std::size_t answer(const Show& order);
  Lot answer(const Excerpt& order);
  static std::monostate answer(const Tidy& order);

  /// On a follower.
  void obey(parallel::Message& message) override;

 private:
  [[nodiscard]] Standing standing(tune::Cost cost = {}) const;

  ChosenDevice device_;
  Lot home_;  ///< Once it is open, only the names.
  std::optional<ensemble::Simulation> simulation_;
  ensemble::Stage stage_;
  ensemble::Shift shift_;
  std::vector<ensemble::Lending> loans_;
  Lot shown_;
};

}  // namespace warpstep::run

namespace warpstep::ensemble {

inline auto fields(Stage& stage) {
  auto& [method, dt, corrector, eta, min_dt, tolerance, duration, until, run_inactive, take_up,
         stops, megno, extremes, transits, rv_times] = stage;
  return std::tie(method, dt, corrector, eta, min_dt, tolerance, duration, until, run_inactive,
                  take_up, stops, megno, extremes, transits, rv_times);
}

}  // namespace warpstep::ensemble
