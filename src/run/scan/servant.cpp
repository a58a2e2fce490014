#include "run/scan/servant.hpp"

#include <chrono>
#include <optional>
#include <vector>

#include "run/scan/orders.hpp"
#include "run/scan/shared_files.hpp"
#include "run/scan/workshop.hpp"

namespace warpstep::run {
namespace {

class ScanServant final : public parallel::Servant {
  using Message = parallel::Message;

 public:
  explicit ScanServant(const ChosenDevice& device) : device_(device), ranks_(*device.ranks) {}

  void obey(Message& order) override {
    switch (order.take<ScanOrder>()) {
      case ScanOrder::look:
        return answer(first_unseen(order.take<std::vector<SharedFile>>()));
      case ScanOrder::set_up:
        return set_up(order);
      case ScanOrder::expect:
        workshop_->expect(order.take<Demand>());
        return answer(workshop_->capacity().runs);
      case ScanOrder::prepare:
        return workshop_->prepare(order.take<std::vector<Rung>>());
      case ScanOrder::work:
        return work(order.take<ScanTask>());
      case ScanOrder::account:
        return answer(workshop_->card_use());
    }
  }

 private:
  /// Also the longest that a wish takes to reach the runs.
  static constexpr std::chrono::milliseconds time_between_requests{100};

  void answer(const auto& value) { ranks_.gather(Message::of(value)); }

  void set_up(Message& order) {
    const bool resume = order.take<bool>();
    settings_ = take_settings(order);
    const Scan& scan = scan_.emplace(settings_);
    workshop_.emplace(scan, settings_, form_parties(scan, settings_.tree),
                      venue_on(device_, resume));
  }

  void work(ScanTask task) {
    Crew crew = workshop_->crew_for(task);
    for (;; crew.wait(time_between_requests)) {
      ranks_.send(parallel::leader, Message::of(WorkRequest{crew.places(), crew.reports()}));
      const auto assignment = ranks_.receive(parallel::leader).take<Assignment>();
      crew.direct(assignment.wishes, assignment.parties);
      if (crew.idle()) return;
    }
  }

  const ChosenDevice& device_;
  parallel::Communicator& ranks_;
  Settings settings_;
  std::optional<Scan> scan_;
  std::optional<Workshop> workshop_;
};

}  // namespace

std::unique_ptr<parallel::Servant> serve_scan(const ChosenDevice& device) {
  return std::make_unique<ScanServant>(device);
}

}  // namespace warpstep::run
