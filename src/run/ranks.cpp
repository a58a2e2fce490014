#include "run/ranks.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstdint>
#include <exception>
#include <memory>
#include <stdexcept>
#include <string>
#include <tuple>

#include "cluster/ranks.hpp"
#include "md/ranks/divided_engine.hpp"
#include "parallel/crew.hpp"
#include "parallel/depot.hpp"
#include "parallel/launch.hpp"
#include "run/ensemble/run.hpp"
#include "run/host.hpp"
#include "run/output_folder.hpp"
#include "run/roll_call.hpp"
#include "run/scan/servant.hpp"

namespace warpstep {

parallel::Communicator* all_ranks() { return parallel::world(); }

// For `parallel::Message`.
static auto fields(Quantity& quantity) {
  auto& [name, value] = quantity;
  return std::tie(name, value);
}

namespace run {
namespace {

enum class Ending : std::uint8_t { summary, input_error, stopped_before_start, run_error };

Ending ending_by(const std::exception& error) {
  if (dynamic_cast<const InputError*>(&error) != nullptr) return Ending::input_error;
  const bool stopped = dynamic_cast<const StoppedBeforeStart*>(&error) != nullptr;
  return stopped ? Ending::stopped_before_start : Ending::run_error;
}

auto all_but_folder(auto& summary) {
  auto& [kind, device, ranks, particles, time, seconds, plan, state_hash, finished, folder,
         quantities, scan] = summary;
  return std::tie(kind, device, ranks, particles, time, seconds, plan, state_hash, finished,
                  quantities, scan);
}

/// A signal may reach only some of the ranks.
class Hearing final : public Observer {
 public:
  Hearing(Observer& own, const parallel::Communicator& ranks) : own_(own), ranks_(ranks) {}

  void note(std::string_view text) override { own_.note(text); }
  void warn(std::string_view text) override { own_.warn(text); }
  void progress(const Progress& progress) override { own_.progress(progress); }
  [[nodiscard]] bool stop_requested() const override {
    return own_.stop_requested() || ranks_.heard().stop;
  }
  [[nodiscard]] int checkpoints_requested() const override {
    return own_.checkpoints_requested() + ranks_.heard().checkpoints;
  }

 private:
  Observer& own_;
  const parallel::Communicator& ranks_;
};

/// The leader's own is mostly the start and the output, so it is left out.
std::string describe_traffic(std::vector<parallel::Message> reports) {
  parallel::Traffic most;
  for (parallel::Message& report : std::span(reports).subspan(1)) {
    const auto [messages, bytes, collectives, waiting_seconds] = report.take<parallel::Traffic>();
    most = {std::max(most.messages, messages), std::max(most.bytes, bytes),
            std::max(most.collectives, collectives),
            std::max(most.waiting_seconds, waiting_seconds)};
  }
  return fmt::format(
      "A rank after the first sent at most {} messages and {} bytes, joined {} collectives, and "
      "waited {:.3f} s.",
      most.messages, most.bytes, most.collectives, most.waiting_seconds);
}

Summary lead(parallel::Communicator& ranks, Observer& observer,
             const std::function<Summary(Observer&)>& work) {
  using parallel::Message;
  ranks.forget_stop();
  Summary summary;
  try {
    Hearing hearing(observer, ranks);
    summary = work(hearing);
  } catch (const std::exception& error) {
    if (!ranks.broken()) parallel::release(ranks, Message::of(ending_by(error), cause_of(error)));
    throw;
  }
  parallel::release(ranks,
                    Message::of(Ending::summary, all_but_folder(summary), summary.folder.string()));
  observer.note(describe_traffic(ranks.gather(Message::of(ranks.traffic()))));
  return summary;
}

std::unique_ptr<parallel::Servant> hire(parallel::Trade trade, const RunOptions& options,
                                        ChosenDevice& device) {
  switch (trade) {
    case parallel::Trade::roll_call:
      return answer_the_roll(options, device);

    case parallel::Trade::depot:
      return parallel::make_keeper(*options.ranks);

    case parallel::Trade::md:
      return md::ranks::make_servant(device.device, *options.ranks);

    case parallel::Trade::cluster:
      return cluster::make_servant(device.device, *options.ranks);

    case parallel::Trade::ensemble:
      return serve_ensemble(device);

    case parallel::Trade::scan:
      return serve_scan(device);
  }
  throw std::logic_error("No servant has this trade.");
}

parallel::Message serve(const RunOptions& options, Observer& observer) {
  parallel::Communicator& ranks = *options.ranks;
  ChosenDevice device;
  ranks.watch([&] {
    return parallel::Wishes{observer.stop_requested(), observer.checkpoints_requested()};
  });
  try {
    parallel::Message farewell = parallel::follow(
        ranks, [&](parallel::Trade trade) { return hire(trade, options, device); });
    ranks.watch({});
    return farewell;
  } catch (const std::exception& error) {
    ranks.fail(cause_of(error));
    throw;
  }
}

}  // namespace

Summary together(const RunOptions& options, Observer& observer,
                 const std::function<Summary(Observer&)>& work) {
  if (options.ranks == nullptr) return work(observer);
  if (options.ranks->leads()) return lead(*options.ranks, observer, work);

  parallel::Message farewell = serve(options, observer);
  const auto ending = farewell.take<Ending>();
  if (ending == Ending::input_error) throw InputError(farewell.take<std::string>());
  if (ending == Ending::stopped_before_start) throw StoppedBeforeStart();
  if (ending == Ending::run_error) throw RunError(farewell.take<std::string>());
  options.ranks->gather(parallel::Message::of(options.ranks->traffic()));
  Summary summary;
  auto members = all_but_folder(summary);
  farewell.take(members);
  summary.folder = farewell.take<std::string>();
  return summary;
}

bool same_everywhere(parallel::Communicator& ranks, std::string_view task) {
  parallel::Message leaders = parallel::Message::of(std::string(task));
  ranks.broadcast(leaders);
  return ranks.on_all(leaders.take<std::string>() == task);
}

void refuse_together(parallel::Communicator* ranks, const std::exception_ptr& own,
                     const std::string& for_the_others) {
  const bool any = ranks != nullptr && !ranks->on_all(own == nullptr);
  if (own) std::rethrow_exception(own);
  if (any) throw InputError(for_the_others);
}

}  // namespace run
}  // namespace warpstep
