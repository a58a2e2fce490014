#include "io/convert.hpp"

#include <fmt/format.h>

#include "cli/commands.hpp"
#include "io/text.hpp"

namespace warpstep::cli {
namespace {

std::optional<io::Format> parse_format(std::string_view option, const std::string& name) {
  if (name.empty()) return std::nullopt;
  if (const auto format = io::format_named(name)) return format;
  throw InputError(fmt::format("{} {} is not a format. Use one of: {}.", option, name,
                               io::joined({io::format_names.begin(), io::format_names.end()})));
}

}  // namespace

io::ReadOptions read_options(const InputArguments& arguments) {
  return {.format = parse_format("--from", arguments.format),
          .atom_style = arguments.atom_style,
          .columns = arguments.columns};
}

void convert_command(const ConvertArguments& arguments, Console& console) {
  Console::catch_signals();
  const io::Conversion done =
      io::convert(arguments.input.file, arguments.output,
                  {.read = read_options(arguments.input),
                   .format = parse_format("--to", arguments.format),
                   .frame = arguments.frame,
                   .overwrite = arguments.overwrite,
                   .stop_requested = [&] { return console.stop_requested(); }});
  for (const std::string& warning : done.warnings) console.warn(warning);

  run::Node report;
  report.set("from", std::string(name_of(done.from)));
  report.set("to", std::string(name_of(done.to)));
  report.set("frames", done.frames);
  report.set("particles", done.particles);
  report.set("warnings", run::list_of(done.warnings));
  console.result(report, fmt::format("{}: {} frame{} of {} particle{}, as {}\n", arguments.output,
                                     done.frames, done.frames == 1 ? "" : "s", done.particles,
                                     done.particles == 1 ? "" : "s", name_of(done.to)));
}

}  // namespace warpstep::cli
