#include "run/output_folder.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <cerrno>
#include <fstream>
#include <iterator>
#include <string>
#include <system_error>
#include <utility>

#include "run/csv.hpp"
#include "warpstep/version.hpp"

namespace warpstep::run {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view banner = "# Every value as used by Warpstep";

using Pair = std::pair<std::string_view, std::string_view>;
/// Tables, and their keys that name a file to be read.
constexpr std::array<Pair, 4> input_keys = {
    {{"system", "file"}, {"system", "tracer_file"}, {"pair", "file"}, {"external", "file"}}};
/// Keys of `[output]`, and the files that they ask for.
constexpr std::array<Pair, 3> files_on_request = {
    {{"dump", files::frames_dump},
     {"rdf_every", files::rdf},
     {"stress_every", files::stress_autocorrelation}}};

std::string default_folder(const fs::path& run_file) {
  return run_file.filename().replace_extension(".out").string();
}

fs::path input_path(const Settings& settings, const Field& input) {
  return settings.file.parent_path() / input.name();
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

/// The text of the run.toml that an earlier run left in `folder`; empty if there is none.
std::string earlier_settings(const fs::path& folder) {
  if (!written_by_us(folder / files::settings)) return "";
  std::ifstream stream(folder / files::settings);
  return {std::istreambuf_iterator<char>(stream), {}};
}

/// Whether the text of some settings gives `key` a value other than 0 or false.
bool switches_on(std::string_view settings, std::string_view key) {
  const std::string start = fmt::format("{} = ", key);
  for (auto at = settings.find(start); at != std::string_view::npos;
       at = settings.find(start, at)) {
    at += start.size();
    if (settings.find_first_not_of("0f", at) == at) return true;
  }
  return false;
}

/// Calls `visit(field, is_start)` for each key that names a file to be read.
template <class Visit>
void for_each_input(Node& tree, Visit visit) {
  for (const auto& [name, key] : input_keys) {
    for (const Field& table : Field(tree).tables(name)) {
      if (const std::optional<Field> input = table.find(key)) visit(*input, name == "system");
    }
  }
}

}  // namespace

OutputFolder::OutputFolder(Settings& settings, bool overwrite)
    : settings_(settings),
      field_(Field(settings.tree)
                 .get("output", Node::Table{})
                 .get("folder", default_folder(settings.file))),
      path_(settings.file.parent_path() / field_.name()),
      overwrite_(overwrite) {
  // A folder named ~ is a trap for whoever then removes it from a shell.
  if (*fs::path(field_.name()).begin() == "~") {
    field_.refuse("starts with ~, which only a shell expands. Write the whole path.");
  }
  check();
}

Summary OutputFolder::fill(const Observer& observer, const std::function<Summary()>& run) const {
  if (observer.stop_requested()) throw RunError("Stopped before the start; nothing was written.");
  open();
  try {
    Summary summary = run();
    TextFile(path_ / files::summary).write(summary.json());
    return summary;
  } catch (const Error& error) {
    throw RunError(fmt::format("{}: {} The output so far is in {}.", settings_.file.string(),
                               error.what(), path_.string()));
  }
}

Words OutputFolder::results(const fs::path& folder) const {
  Words names(files::of_any_run.begin(), files::of_any_run.end());
  // A final.csv or an rdf.csv is the user's own, unless this run or the earlier one writes it.
  for (const std::string& settings : {'\n' + to_toml(settings_.tree), earlier_settings(folder)}) {
    if (settings.find("\nkind = ") != settings.find("\nkind = \"md\"")) {
      names.insert(names.end(), files::of_gravity.begin(), files::of_gravity.end());
    }
    for (const auto& [key, file] : files_on_request) {
      if (switches_on(settings, key)) names.push_back(file);
    }
  }
  return names;
}

void OutputFolder::check() const {
  // "new/../old" is "old" as soon as "new" has been made.
  std::error_code error;
  const fs::path folder = fs::weakly_canonical(path_, error);
  if (fs::exists(folder, error) && !fs::is_directory(folder, error)) {
    field_.refuse("is a file, not a folder. Choose another name.");
  }
  std::string_view held;
  for (const std::string_view name : results(folder)) {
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
    for_each_input(settings_.tree, [&](const Field& input, bool is_start) {
      protect(same_file(file, input_path(settings_, input)),
              is_start ? "its own start file" : "its own table");
    });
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
  for (const std::string_view name : results(path_)) {
    if (!error) fs::remove(path_ / name, error);
  }
  if (error) {
    field_.refuse(fmt::format("cannot be written ({}: {}). Choose another folder.", path_.string(),
                              error.message()));
  }

  // Run from where it lies, it finds the same start and writes beside itself, not over itself.
  Node tree = settings_.tree;
  tree.find("output")->set("folder", default_folder(files::settings));
  for_each_input(tree, [&](const Field& input, bool /*is_start*/) {
    if (fs::path(input.name()).is_absolute()) return;
    input.node().value = fs::proximate(input_path(settings_, input), path_).string();
  });
  TextFile(path_ / files::settings)
      .write(fmt::format("{} {}.\n{}", banner, version(), to_toml(tree)));
}

}  // namespace warpstep::run
