#include "run/output_folder.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <cerrno>
#include <fstream>
#include <string>
#include <system_error>
#include <utility>

#include "run/csv.hpp"
#include "warpstep/version.hpp"

namespace warpstep::run {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view banner = "# Every value as used by Warpstep";

std::string default_folder(const fs::path& run_file) {
  return run_file.filename().replace_extension(".out").string();
}

bool same_file(const fs::path& first, const fs::path& second) {
  std::error_code missing;
  return fs::equivalent(first, second, missing);
}

bool written_by_us(const fs::path& run_file) {
  std::ifstream stream(run_file);
  std::string line;
  return std::getline(stream, line) && line.starts_with(banner);
}

}  // namespace

OutputFolder::OutputFolder(Settings& settings, fs::path start_file, bool overwrite)
    : settings_(settings),
      field_(Field(settings.tree)
                 .get("output", Node::Table{})
                 .get("folder", default_folder(settings.file))),
      path_(settings.file.parent_path() / field_.name()),
      start_file_(std::move(start_file)),
      overwrite_(overwrite) {
  // A folder named ~ is a trap for whoever then removes it from a shell.
  if (*fs::path(field_.name()).begin() == "~") {
    field_.refuse("starts with ~, which only a shell expands. Write the whole path.");
  }
  check();
}

void OutputFolder::check() const {
  // "new/../old" is "old" as soon as "new" has been made.
  std::error_code error;
  const fs::path folder = fs::weakly_canonical(path_, error);
  if (fs::exists(folder, error) && !fs::is_directory(folder, error)) {
    field_.refuse("is a file, not a folder. Choose another name.");
  }
  std::string_view held;
  for (const std::string_view name : files::all) {
    const fs::path file = folder / name;
    const fs::file_status status = fs::symlink_status(file, error);
    if (!fs::exists(status)) continue;
    if (held.empty()) held = name;
    const auto protect = [&](bool endangered, std::string_view what) {
      if (!endangered) return;
      field_.refuse(fmt::format(
          "holds {}, {}, which the run would replace. Choose another folder, like --set "
          "output.folder=next.out.",
          name, what));
    };
    protect(same_file(file, start_file_), "its own start file");
    protect(same_file(file, settings_.file) && !written_by_us(file), "its own run file");
    protect(fs::is_directory(status), "a folder");
  }
  if (!held.empty() && !overwrite_) {
    field_.refuse(fmt::format(
        "already holds results ({}). Choose another folder, or pass --overwrite to replace them.",
        (path_ / held).string()));
  }
}

void OutputFolder::open() const {
  check();  // Setting up takes long enough for another run to have come here first.
  std::error_code error;
  fs::create_directories(path_, error);
  if (!error && access(path_.c_str(), W_OK | X_OK) != 0) error = {errno, std::generic_category()};
  for (const std::string_view name : files::all) {
    if (!error) fs::remove(path_ / name, error);
  }
  if (error) {
    field_.refuse(fmt::format("cannot be written ({}: {}). Choose another folder.", path_.string(),
                              error.message()));
  }

  // Run from where it lies, it finds the same start and writes beside itself, not over itself.
  Node tree = settings_.tree;
  tree.find("output")->set("folder", default_folder(files::settings));
  if (Node* file = tree.find("system")->find("file");
      file != nullptr && fs::path(Field(*file).name()).is_relative()) {
    file->value = fs::proximate(start_file_, path_).string();
  }
  TextFile(path_ / files::settings)
      .write(fmt::format("{} {}.\n{}", banner, version(), to_toml(tree)));
}

}  // namespace warpstep::run
