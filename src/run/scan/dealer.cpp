#include "run/scan/dealer.hpp"

#include <algorithm>
#include <chrono>
#include <numeric>
#include <utility>

#include "run/scan/orders.hpp"
#include "run/scan/shared_files.hpp"

namespace warpstep::run {
namespace {

using parallel::Message;

/// One call of `Dealer::deal`.
class Round {
 public:
  Round(Crew& own, parallel::Communicator* ranks, std::span<const Party> parties)
      : own_(own), ranks_(ranks), left_(parties), desks_(ranks != nullptr ? ranks->size() : 1) {}

  void run(const Dealer::Overseer& overseer) {
    // All ask before any is answered, so that the first jobs are spread evenly.
    for (int rank = 1; rank < std::ssize(desks_); ++rank) receive(rank);
    for (;; wait_for_news()) {
      desks_.front() = {.asks = true, .request = {own_.places(), own_.reports()}};
      std::vector<Crew::Report> reports = take_reports();
      const Dealer::Direction direction = overseer(reports);
      wishes_ = direction.wishes;
      if (wishes_.stop || !direction.deals_more) left_ = {};
      deal();
      if (std::ranges::all_of(desks_, &Desk::idle)) return;
    }
  }

 private:
  using Clock = std::chrono::steady_clock;

  /// A follower that has ended a job waits for the leader's next look, and each look interrupts
  /// the leader's own jobs.
  static constexpr std::chrono::milliseconds time_between_looks{2}, time_between_reports{50};

  /// What the leader knows of a rank.
  struct Desk {
    bool asks = false;      ///< Whether it waits for an assignment.
    WorkRequest request{};  ///< Its last, with a blank report for each job dealt since.
    std::vector<Party> dealt{};

    [[nodiscard]] bool idle() const { return request.reports.empty(); }
  };

  const WorkRequest& receive(int rank) {
    desks_[rank] = {.asks = true, .request = ranks_->receive(rank).take<WorkRequest>()};
    return desks_[rank].request;
  }

  void answer(int rank) {
    Desk& desk = desks_[rank];
    desk.asks = false;
    const Assignment assignment = {wishes_, std::exchange(desk.dealt, {})};
    rank == parallel::leader ? own_.direct(assignment.wishes, assignment.parties)
                             : ranks_->send(rank, Message::of(assignment));
  }

  void wait_for_news() {
    const Clock::time_point end = Clock::now() + time_between_reports;
    const auto pause = ranks_ != nullptr ? time_between_looks : time_between_reports;
    while (!hear_followers() && !own_.wait(pause) && Clock::now() < end) {
    }
  }

  /// True if the overseer must hear of a rank before it is answered.
  bool hear_followers() {
    const auto is_news = [](const Crew::Report& report) {
      return report.ended || !report.warnings.empty();
    };
    bool any = false;
    for (std::size_t heard = 1; heard < desks_.size(); ++heard) {
      const std::optional<int> rank = ranks_->sender();
      if (!rank) break;
      const bool news = std::ranges::any_of(receive(*rank).reports, is_news);
      if (!news) answer(*rank);
      any |= news;
    }
    return any;
  }

  std::vector<Crew::Report> take_reports() {
    std::vector<Crew::Report> all;
    for (Desk& desk : desks_) {
      std::vector<Crew::Report>& reports = desk.request.reports;
      all.insert(all.end(), reports.begin(), reports.end());
      std::erase_if(reports, [](const Crew::Report& report) { return report.ended; });
      for (Crew::Report& report : reports) report.warnings.clear();
    }
    return all;
  }

  /// A party at a time to each rank that asks and has room, as cards are dealt.
  void deal() {
    for (bool any = true; std::exchange(any, false);) {
      for (Desk& desk : desks_) {
        auto& [places, reports] = desk.request;
        if (left_.empty() || !desk.asks || !has_room(places, reports.size(), left_.front()))
          continue;
        for (const std::size_t job : left_.front()) reports.push_back({.job = job});
        desk.dealt.push_back(left_.front());
        left_ = left_.subspan(1);
        any = true;
      }
    }
    // The leader is last, since starting its threads takes a while.
    for (auto rank = static_cast<int>(desks_.size()); rank-- > 0;) {
      if (desks_[rank].asks) answer(rank);
    }
  }

  Crew& own_;
  parallel::Communicator* ranks_;
  std::span<const Party> left_;
  std::vector<Desk> desks_;
  parallel::Wishes wishes_;
};

}  // namespace

Dealer::Dealer(Workshop& own, parallel::Communicator* ranks) : own_(own) {
  if (ranks == nullptr) return;
  followers_.emplace(*ranks, parallel::Trade::scan);
  check_files();
  Message order = Message::of(ScanOrder::set_up, own.venue().options.resume);
  put_settings(order, own.settings());
  tell_followers(order);
}

void Dealer::tell_followers(const Message& order) {
  if (followers_) followers_->order(order, [] {});
}

template <class Answer>
std::vector<Answer> Dealer::ask_all(const Message& order, const Answer& own) {
  if (!followers_) return {own};
  std::vector<Answer> answers;
  followers_->order(order, [&] {
    for (Message& each : followers_->ranks().gather(Message::of(own))) {
      answers.push_back(each.take<Answer>());
    }
  });
  return answers;
}

void Dealer::check_files() {
  const SharedFiles shared(own_.scan(), own_.settings());
  const std::vector unseen =
      ask_all(Message::of(ScanOrder::look, shared.list()), std::optional<std::size_t>());
  for (std::size_t rank = 0; rank < unseen.size(); ++rank) {
    if (const std::optional<std::size_t> file = unseen[rank]) shared.refuse(*file, rank);
  }
}

std::size_t Dealer::expect(const Demand& demand) {
  own_.expect(demand);
  const std::vector runs = ask_all(Message::of(ScanOrder::expect, demand), own_.capacity().runs);
  return std::min(own_.scan().runs(), std::reduce(runs.begin(), runs.end()));
}

void Dealer::prepare(const std::vector<Rung>& rungs) {
  own_.prepare(rungs);  // First, since it refuses what all would.
  tell_followers(Message::of(ScanOrder::prepare, rungs));
}

std::optional<CardUse> Dealer::card_use() {
  std::optional<CardUse> sum;
  for (const std::optional<CardUse>& use :
       ask_all(Message::of(ScanOrder::account), own_.card_use())) {
    if (!use) continue;
    const auto [seconds, launches] = sum.value_or(CardUse{});
    sum = {seconds + use->seconds, launches + use->launches};
  }
  return sum;
}

void Dealer::deal(ScanTask task, std::span<const Party> parties, const Overseer& overseer) {
  Crew crew = own_.crew_for(task);
  if (!followers_) return Round(crew, nullptr, parties).run(overseer);
  followers_->order(Message::of(ScanOrder::work, task),
                    [&] { Round(crew, &followers_->ranks(), parties).run(overseer); });
}

}  // namespace warpstep::run
