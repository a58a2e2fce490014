#include "io/read.hpp"

#include <fmt/format.h>

#include <utility>

#include "io/gsd_reader.hpp"
#include "io/line_reader.hpp"
#include "io/xyz_reader.hpp"
#include "warpstep/error.hpp"

namespace warpstep::io {

Frame read_start(const std::filesystem::path& path, const ReadOptions& /*options*/) {
  LineReader text(path);
  const auto refuse = [&](std::string_view problem) {
    return InputError(fmt::format("{}: {}", text.name(), problem));
  };

  if (text.ahead().starts_with(gsd::magic)) {
    if (text.compressed()) throw refuse("a gzipped GSD file cannot be read. Run gunzip on it.");
    const gsd::ContainerReader file(path);
    if (file.frames() == 0) throw refuse("the GSD file has no frames.");
    return read_gsd_frame(file, file.frames() - 1);
  }
  if (text.ahead().find('\0') != std::string_view::npos) {
    throw refuse("this is neither GSD nor UTF-8 text. If it is XYZ in UTF-16, save it as UTF-8.");
  }

  auto last = read_xyz_frame(text);
  if (!last) throw refuse("the file is empty.");
  while (auto frame = read_xyz_frame(text)) last = std::move(frame);
  return *std::move(last);
}

}  // namespace warpstep::io
