#include <fmt/format.h>
#include <fmt/ranges.h>

#include <limits>

#include "cli/commands.hpp"
#include "io/contents.hpp"

namespace warpstep::cli {
namespace {

run::Node::Value box_node(const std::optional<Box>& box) {
  if (!box) return std::numeric_limits<double>::quiet_NaN();  // Which is null in JSON.
  run::Node node;
  node.set("lx", box->lx);
  node.set("ly", box->ly);
  node.set("lz", box->lz);
  node.set("xy", box->xy);
  node.set("xz", box->xz);
  node.set("yz", box->yz);
  return node.value;
}

}  // namespace

void inspect_command(const InputArguments& arguments, Console& console) {
  const io::Contents contents = io::read_contents(arguments.file, read_options(arguments));
  for (const std::string& warning : contents.warnings) console.warn(warning);

  run::Node report;
  std::string text;
  const auto show = [&](std::string_view key, std::string_view value) {
    text += fmt::format("{:<10} {}\n", key, value);
  };
  // The text leaves out what a file has none of.
  const auto count = [&](std::string_view key, std::int64_t value, bool always = false) {
    report.set(key, value);
    if (value > 0 || always) show(key, std::to_string(value));
  };
  const auto names = [&](std::string_view key, const std::vector<std::string>& values) {
    report.set(key, run::list_of(values));
    if (!values.empty()) show(key, fmt::to_string(fmt::join(values, ", ")));
  };

  report.set("format", std::string(name_of(contents.format)));
  show("format", name_of(contents.format));
  count("frames", contents.frames, true);
  count("particles", contents.particles, true);
  names("types", contents.types);
  count("bonds", contents.bonds);
  count("angles", contents.angles);
  count("dihedrals", contents.dihedrals);
  report.set("box", box_node(contents.box));
  if (const std::optional<Box>& box = contents.box) {
    const std::string tilts = fmt::format(", tilts {:g}, {:g}, {:g}", box->xy, box->xz, box->yz);
    show("box", fmt::format("{:g} by {:g} by {:g}{}", box->lx, box->ly, box->lz,
                            box->tilted() ? tilts : ""));
  }
  count("systems", contents.systems);
  names("columns", contents.columns);
  console.result(report, text);
}

}  // namespace warpstep::cli
