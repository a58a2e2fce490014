#include <fmt/format.h>

#include "cli/bench_report.hpp"
#include "cli/commands.hpp"
#include "run/devices.hpp"
#include "run/examples.hpp"
#include "run/md/planning.hpp"

namespace warpstep::cli {

void bench_melt_command(const BenchMeltArguments& arguments, Console& console) {
  const run::ChosenDevice device = run::choose_device(arguments.options, console);
  std::vector<int> sizes = arguments.cells;
  if (sizes.empty())
    sizes = device.is_cpu() ? std::vector{6, 10, 20} : std::vector{6, 10, 20, 40, 64};

  std::string text = fmt::format(
      "The melt in {} precision on {}\n{:>10} {:>10} {:>10} {:>8} {:>8}  {}\n", arguments.precision,
      device.label, "particles", "steps/s", "bytes each", "start s", "U/N", "plan");
  run::Node::List results;
  for (const int cells : sizes) {
    std::vector<std::string> overrides = {fmt::format("system.cells={}", cells),
                                          "precision=" + arguments.precision};
    overrides.insert(overrides.end(), arguments.options.overrides.begin(),
                     arguments.options.overrides.end());
    run::Settings settings = run::parse_settings(run::find_example("melt").text, "melt", overrides);
    run::Node& result =
        results.emplace_back(run::time_md(settings, arguments.seconds, arguments.options, console));
    result.set("cells", std::int64_t{cells});
    const double speed = result.at<double>("steps_per_second");
    text += fmt::format("{:>10} {:>10.{}f} {:>10.0f} {:>8.2f} {:>8.3f}  {}\n",
                        result.at<std::int64_t>("particles"), speed, speed < 100 ? 1 : 0,
                        result.at<double>("bytes_per_particle"), result.at<double>("start_seconds"),
                        result.at<double>("potential_energy_per_particle"),
                        plain(result.at<run::Node::Table>("plan")));
    console.print(console.json() ? "" : text);
    text.clear();
  }
  console.result(bench_report(device.label, arguments.precision, std::move(results)), "");
}

}  // namespace warpstep::cli
