#include "run/scan/shared_files.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <cstdlib>
#include <filesystem>
#include <system_error>

#include "run/folder_contents.hpp"

namespace warpstep::run {
namespace {

SharedFile as_seen_here(const std::string& path) {
  std::error_code missing;  // The size is then one that no file has.
  return {path, std::filesystem::file_size(path, missing)};
}

/// No cache of a network's file system can know its name.
std::string make_marker(std::filesystem::path folder) {
  std::error_code missing;
  while (folder.has_relative_path() && !is_directory(folder, missing))
    folder = folder.parent_path();
  std::string path = (folder / ".warpstep-XXXXXX").string();
  const int descriptor = ::mkstemp(path.data());
  if (descriptor < 0) return "";
  ::close(descriptor);
  return path;
}

}  // namespace

SharedFiles::SharedFiles(const Scan& scan, Settings& settings) : scan_(scan) {
  for_each_input(settings.tree, [&](const Field& input, bool /*is_start*/) {
    list_.push_back(as_seen_here(input_path(settings, input).string()));
  });
  marker_ = make_marker(scan.path());
  if (!marker_.empty()) list_.push_back(as_seen_here(marker_));
}

SharedFiles::~SharedFiles() {
  if (!marker_.empty()) ::unlink(marker_.c_str());
}

void SharedFiles::refuse(std::size_t unseen, std::size_t rank) const {
  const std::string& path = list_.at(unseen).first;
  throw InputError(fmt::format(
      "Rank {} does not see {} as rank 0 does. Each rank of a scan reads and writes the files of "
      "its own runs, so put it on a file system that all of them share.",
      rank, path == marker_ ? "the folder " + scan_.path().string() : path));
}

std::optional<std::size_t> first_unseen(std::span<const SharedFile> list) {
  for (std::size_t place = 0; place < list.size(); ++place) {
    if (as_seen_here(list[place].first) != list[place]) return place;
  }
  return std::nullopt;
}

}  // namespace warpstep::run
