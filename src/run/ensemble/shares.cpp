#include "run/ensemble/shares.hpp"

#include <algorithm>
#include <type_traits>

#include "core/stopwatch.hpp"
#include "core/take_oldest.hpp"
#include "run/plans.hpp"

namespace warpstep::run {
namespace {

using Share = EnsembleShare;

constexpr std::size_t bytes_in_a_large_piece = 4 << 20;
/// A shorter trial would mostly time the wait for the last rank, and so favour long turns.
constexpr double shortest_shift = 2e-3;
/// The tuner's promise to those who wait to stop a run.
constexpr double longest_shift = 0.1;
/// About how fast ranks go through their records to make loans, or a card gives them up and takes
/// them again.
constexpr double bytes_relisted_per_second = 2e9;

}  // namespace

template <class Order>
auto EnsembleShares::ask(const Order& order) {
  using Answer = decltype(own_.answer(order));
  const auto gather = [&] {
    std::vector<Answer> answers;
    answers.push_back(own_.answer(order));
    for (int rank = 1; rank < rank_count(); ++rank) {
      parallel::Message message = crew_->ranks().receive(rank);
      if constexpr (std::is_same_v<Answer, Lot>) {
        answers.push_back(unpack(std::move(message)));
      } else {
        answers.push_back(message.take<Answer>());
      }
    }
    return answers;
  };
  return crew_ ? crew_->order(parallel::Message::of(Share::Order(order)), gather) : gather();
}

EnsembleShares::EnsembleShares(Lot all, const std::optional<ensemble::Stage>& stage,
                               const ChosenDevice& device)
    : own_(device),
      systems_(all.size()),
      bodies_(all.names.first.back()),
      earlier_steps_(std::exchange(all.state.system_steps, 0)),
      untidy_bytes_(all.bytes()) {
  if (device.ranks != nullptr) {
    crew_.emplace(*device.ranks, parallel::Trade::ensemble);
    deal(std::move(all));
  } else {
    own_.take(std::move(all));
  }
  ask(Share::Open{stage});
  if (stage) survey();
}

/// A small piece is copied within the cache, but each takes a message from every rank.
std::size_t EnsembleShares::systems_in_a_piece(std::size_t bytes_in_all) const {
  const std::size_t bytes = crew_ ? bytes_in_a_large_piece : bytes_in_a_large_piece / 16;
  return 1 + systems_ / (1 + bytes_in_all / bytes);
}

void EnsembleShares::deal(Lot all) {
  const std::size_t piece = systems_in_a_piece(all.bytes());
  for (std::size_t first = 0; first < all.size(); first += piece) {
    std::vector<Lot> parts(rank_count(), all.blank());
    for (std::size_t system = first; system < std::min(first + piece, all.size()); ++system) {
      parts[ensemble::home_of(system, rank_count())].append(all, system, system + 1);
    }
    crew_->order(parallel::Message::of(Share::Order(Share::Take{})), [&] {
      for (int rank = 1; rank < rank_count(); ++rank) {
        crew_->ranks().send(rank, pack(std::move(parts[rank])));
      }
      own_.take(std::move(parts.front()));
    });
  }
  all = {};
}

std::optional<Share::Fault> EnsembleShares::begin_stage(const ensemble::Stage& stage) {
  recall_loans();
  untidy_bytes_ = std::max(untidy_bytes_, most_memory_);
  std::optional<Fault> first;
  for (std::optional<Fault>& fault : ask(Share::Begin{stage})) {
    if (fault && (!first || fault->system < first->system)) first = std::move(fault);
  }
  if (!first) survey();
  return first;
}

bool EnsembleShares::move_end(const ensemble::Stage& stage) {
  recall_loans();
  const std::vector<bool> moved = ask(Share::MoveEnd{stage});
  survey();
  return std::count(moved.begin(), moved.end(), false) == 0;
}

void EnsembleShares::survey() {
  outlook_ = {};
  std::vector<Standing> standings;
  for (const Share::Outlook& each : ask(Share::Survey{})) {
    standings.push_back(each.standing);
    std::ranges::transform(outlook_.census, each.census, outlook_.census.begin(), std::plus());
    outlook_.workload = each.workload;
    outlook_.expected_work = std::min(outlook_.expected_work + each.expected_work, endless);
    std::ranges::transform(outlook_.longest_duration, each.longest_duration,
                           outlook_.longest_duration.begin(), std::ranges::max);
    outlook_.batches = std::max(outlook_.batches, each.batches);
  }
  outlook_.workload = describe(outlook_.census, outlook_.workload);
  outlook_.workload.systems = (outlook_.workload.systems + rank_count() - 1) / rank_count();
  seconds_per_work_ = 0;
  hear(standings);
}

void EnsembleShares::hear(const std::vector<Standing>& standings) {
  counts_ = {.system_steps = earlier_steps_};
  running_.clear();
  most_memory_ = 0;
  for (const auto& [counts, running, memory, cost] : standings) {
    counts_.systems += counts.systems;
    counts_.active += counts.active;
    counts_.inactive += counts.inactive;
    counts_.disabled += counts.disabled;
    counts_.system_steps += counts.system_steps;
    running_.push_back(running);
    most_memory_ = std::max(most_memory_, memory);
  }
}

void EnsembleShares::aim_at(ensemble::Span elapsed) { hear(ask(Share::Aim{elapsed})); }

bool EnsembleShares::arrived() const { return std::ranges::max(running_) == 0; }

/// Ranks cannot tell what a system-step will cost each of them, so all get the time that this work
/// took them last.
void EnsembleShares::advance(std::int64_t work, const tune::Plan& plan) {
  Share::Advance order{plan, work, std::nullopt};
  if (crew_) {
    balance();
    order.seconds =
        std::clamp(static_cast<double>(work) * seconds_per_work_, shortest_shift, longest_shift);
  }
  const Stopwatch stopwatch;
  const std::vector<Standing> standings = ask(order);
  tune::Cost cost = standings.front().cost;
  if (crew_) {
    cost = {.seconds = stopwatch.seconds()};
    for (const Standing& each : standings) cost.work += each.cost.work;
    if (cost.work > 0) seconds_per_work_ = cost.seconds / static_cast<double>(cost.work);
    uneven_seconds_ = ensemble::is_uneven(running_) ? uneven_seconds_ + cost.seconds : 0;
  }
  costs_.push_back(cost);
  hear(standings);
}

std::optional<tune::Cost> EnsembleShares::collect(bool /*wait*/) { return take_oldest(costs_); }

/// The systems may be about to arrive, so loans wait until the ranks have been uneven for as long
/// as it takes to make them. Those that take next to no time are made at once.
void EnsembleShares::balance() {
  constexpr double next_to_no_time = 2e-3;
  const double price = static_cast<double>(most_memory_) / bytes_relisted_per_second;
  if (!ensemble::is_uneven(running_) || uneven_seconds_ + next_to_no_time < price) return;
  recall_loans();
  std::vector<ensemble::Lending> loans = ensemble::even_out(running_);
  has_loans_ = !loans.empty();
  hear(ask(Share::Lend{std::move(loans)}));
  uneven_seconds_ = 0;
}

void EnsembleShares::recall_loans() {
  if (std::exchange(has_loans_, false)) hear(ask(Share::Lend{}));
}

Gauges EnsembleShares::gauges() {
  recall_loans();
  untidy_bytes_ = std::max(untidy_bytes_, systems_ * sizeof(double));
  std::vector<Gauges> parts = ask(Share::Gauge{});
  for (const Gauges& part : std::span(parts).subspan(1)) parts.front().add(part);
  return std::move(parts.front());
}

void EnsembleShares::in_pieces(View view, const std::function<void(Lot)>& use) {
  recall_loans();
  std::size_t bytes = 0;
  for (const std::size_t each : ask(Share::Show{view})) bytes += each;
  if (bytes == 0) return;
  untidy_bytes_ = std::max(untidy_bytes_, bytes);
  const std::size_t piece = systems_in_a_piece(bytes);
  for (std::size_t first = 0; first < systems_; first += piece) {
    use(join(ask(Share::Excerpt{first, first + piece})));
  }
  ask(Share::Show{});
}

Lot EnsembleShares::whole(View view) {
  if (!crew_) return own_.lot_for(view);
  Lot all;
  in_pieces(view, [&](Lot piece) {
    if (all.size() > 0) return all.append(piece, 0, piece.size());
    all = std::move(piece);
    all.reserve(systems_, bodies_);
  });
  return all;
}

void EnsembleShares::take_findings(
    const std::function<void(const ensemble::Findings&, const io::Systems&)>& use) {
  if (!crew_) return use(own_.take_findings(), own_.names());
  in_pieces(View::findings, [&](const Lot& piece) { use(piece.state.findings, piece.names); });
}

void EnsembleShares::tidy() {
  if (crew_ && std::exchange(untidy_bytes_, 0) > bytes_in_a_large_piece) ask(Share::Tidy{});
}

}  // namespace warpstep::run
