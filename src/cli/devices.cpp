#include "run/devices.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "cli/commands.hpp"
#include "cpu/targets.hpp"
#include "gpu/survey.hpp"
#include "parallel/mpi.hpp"
#include "warpstep/tune/device.hpp"

namespace warpstep::cli {
namespace {

run::Node survey_devices(std::string& text) {
  const gpu::Survey& survey = gpu::survey();
  run::Node::List cards;
  for (const gpu::Card& card : survey.cards) {
    const std::string capability =
        fmt::format("{}.{}", card.compute_capability / 10, card.compute_capability % 10);
    run::Node& entry = cards.emplace_back();
    entry.set("index", std::int64_t{card.index});
    entry.set("name", card.name);
    entry.set("compute_capability", capability);
    entry.set("multiprocessors", std::int64_t{card.multiprocessors});
    entry.set("memory", static_cast<std::int64_t>(card.memory));
    entry.set("usable", card.obstacle.empty());
    entry.set("obstacle", card.obstacle);
    text += fmt::format("gpu:{}  {}, compute capability {}, {} multiprocessors, {:.1f} GiB\n",
                        card.index, card.name, capability, card.multiprocessors,
                        static_cast<double>(card.memory) * 0x1p-30);
    if (!card.obstacle.empty()) text += fmt::format("       Not usable: {}\n", card.obstacle);
  }
  if (!survey.obstacle.empty())
    text += fmt::format("gpu    None can be used: {}\n", survey.obstacle);

  const CpuDevice chosen = run::choose_cpu(0);
  const std::vector<std::string> targets = vector_targets();
  const std::string name = tune::query_cpu().name;
  run::Node cpu;
  cpu.set("name", name);
  cpu.set("threads", std::int64_t{chosen.threads});
  cpu.set("vector_target", chosen.target);
  cpu.set("vector_targets", run::list_of(targets));
  text += fmt::format("cpu    {}, {} thread{}, vector target {} (of {})\n", name, chosen.threads,
                      chosen.threads == 1 ? "" : "s", chosen.target, fmt::join(targets, ", "));

  const std::string mpi = parallel::mpi::library();
  text += fmt::format("mpi    {}\n", mpi.empty() ? "None in this build" : mpi);

  run::Node report;
  report.set("gpus", cards);
  report.set("gpu_obstacle", survey.obstacle);
  report.set("cpu", cpu.value);
  report.set("mpi", mpi);
  return report;
}

}  // namespace

run::Node report_devices() {
  std::string unread;
  return survey_devices(unread);
}

void devices_command(Console& console) {
  std::string text;
  const run::Node report = survey_devices(text);
  console.result(report, text);
}

}  // namespace warpstep::cli
