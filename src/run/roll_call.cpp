#include "run/roll_call.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <optional>
#include <string>
#include <tuple>
#include <vector>

#include "cpu/targets.hpp"

namespace warpstep::run {
namespace {

struct Answer {
  std::string refusal;  ///< Empty if the rank has a device.
  std::string kind;
  std::vector<std::string> targets;  ///< Of a CPU: its choice, and then the lesser ones.
};

auto fields(Answer& answer) {
  auto& [refusal, kind, targets] = answer;
  return std::tie(refusal, kind, targets);
}

Answer choose_and_answer(const RunOptions& options, Observer& observer, ChosenDevice& device) {
  try {
    device = choose_device_at(options.ranks->seat(), options, observer);
  } catch (const InputError& error) {
    return {error.what(), "", {}};
  }
  std::vector<std::string> targets;
  if (const auto* cpu = std::get_if<CpuDevice>(&device.device)) {
    targets = vector_targets();
    targets.erase(targets.begin(), std::ranges::find(targets, cpu->target));
  }
  return {"", kind_of_device(device), targets};
}

/// The best vector target that all ranks have, or nothing for GPUs. Throws InputError.
std::string shared_target(const std::vector<Answer>& answers) {
  const Answer& first = answers.front();
  if (!first.refusal.empty()) throw InputError(first.refusal);
  const auto maker = [](const Answer& answer) {
    return answer.kind.substr(0, answer.kind.find(','));
  };
  std::vector<std::string> shared = first.targets;
  for (std::size_t rank = 1; rank < answers.size(); ++rank) {
    const Answer& answer = answers[rank];
    if (!answer.refusal.empty())
      throw InputError(fmt::format("On rank {}: {}", rank, answer.refusal));
    std::erase_if(shared, [&](const std::string& target) {
      return std::ranges::count(answer.targets, target) == 0;
    });
    if (maker(answer) == maker(first) && shared.empty() == first.targets.empty()) continue;
    const bool mixed = answer.targets.empty() != first.targets.empty();
    throw InputError(fmt::format(
        "Rank 0 would step on a {} and rank {} on a {}. They round differently, so the result "
        "would "
        "depend on the ranks. {}",
        first.kind, rank, answer.kind,
        mixed ? "Give every rank a card, or pass --device cpu." : "Ask for nodes of one kind."));
  }
  return shared.empty() ? "" : shared.front();
}

void settle(ChosenDevice& device, const std::string& target, parallel::Communicator& ranks) {
  if (const auto* cpu = std::get_if<CpuDevice>(&device.device)) {
    device = on_cpu({.target = target, .threads = cpu->threads});
  }
  device.ranks = &ranks;
  device.label += fmt::format(", one of {} ranks", ranks.size());
}

class RollCall final : public parallel::Servant {
 public:
  RollCall(const RunOptions& options, ChosenDevice& device) : options_(options), device_(device) {}

  void obey(parallel::Message& order) override {
    if (const auto target = order.take<std::optional<std::string>>()) {
      return settle(device_, *target, *options_.ranks);
    }
    Observer silent;
    options_.ranks->gather(parallel::Message::of(choose_and_answer(options_, silent, device_)));
  }

 private:
  const RunOptions& options_;
  ChosenDevice& device_;
};

}  // namespace

ChosenDevice call_the_roll(const RunOptions& options, Observer& observer) {
  using parallel::Message;
  parallel::Crew crew(*options.ranks, parallel::Trade::roll_call);
  ChosenDevice device;
  std::vector<Answer> answers;
  crew.order(Message::of(std::optional<std::string>()), [&] {
    const Answer own = choose_and_answer(options, observer, device);
    for (Message& each : crew.ranks().gather(Message::of(own)))
      answers.push_back(each.take<Answer>());
  });
  const std::string target = shared_target(answers);
  crew.order(Message::of(std::optional(target)), [&] { settle(device, target, crew.ranks()); });
  return device;
}

std::unique_ptr<parallel::Servant> answer_the_roll(const RunOptions& options,
                                                   ChosenDevice& device) {
  return std::make_unique<RollCall>(options, device);
}

}  // namespace warpstep::run
