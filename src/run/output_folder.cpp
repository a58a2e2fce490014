#include "run/output_folder.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <exception>
#include <string>
#include <system_error>
#include <utility>

#include "io/seal.hpp"
#include "run/summary_file.hpp"
#include "run/tuning.hpp"

namespace warpstep::run {
namespace {

namespace fs = std::filesystem;

bool same_file(const fs::path& first, const fs::path& second) {
  std::error_code missing;
  return fs::equivalent(first, second, missing);
}

/// `checkpoint_seconds` in each stage.
std::vector<double> read_checkpoint_intervals(const Field& root) {
  constexpr std::string_view key = "checkpoint_seconds";
  const Field usual = root.find("output")->get(key, 300.0);
  std::vector<double> intervals;
  for (const Field& stage : root.tables("stage")) {
    const std::optional<Field> own = stage.find("output");
    intervals.push_back((own ? own->find(key).value_or(usual) : usual).non_negative());
  }
  return intervals;
}

}  // namespace

OutputFolder::OutputFolder(Settings& settings, const RunOptions& options,
                           const ChosenDevice& device, Observer& observer,
                           const Membership& membership)
    : settings_(settings),
      field_(folder_field(settings)),
      path_(settings.file.parent_path() / field_.name()),
      may_replace_(options.overwrite),
      in_scan_(membership.in_scan),
      ranks_(device.rank_count()) {
  lock();
  results_ = results_in(path_, &settings_);
  intervals_ = read_checkpoint_intervals(Field(settings.tree));
  ledger_.settings = to_toml(settings.tree);
  for_each_input(settings.tree, [&](const Field& input, bool /*is_start*/) {
    ledger_.inputs.push_back(io::fingerprint(input_path(settings, input)));
  });
  ledger_.device_kind = kind_of_device(device);
  ledger_.build = build_identity();
  if (options.resume) find_earlier_run(membership, observer);
  check();
}

void OutputFolder::lock() const {
  if (std::error_code error; !in_scan_ && !lock_ && fs::is_directory(path_, error)) {
    lock_.emplace(path_);
  }
}

void OutputFolder::find_earlier_run(const Membership& membership, Observer& observer) {
  if (membership.choose) {
    std::vector<Checkpoint> sound = sound_checkpoints(path_);
    if (const auto place = membership.choose(sound)) resumed_ = std::move(sound[*place]);
  } else {
    resumed_ = find_checkpoint(path_, observer);
  }
  const std::string text = earlier_settings(path_);
  const Node earlier = parse_settings(text, path_ / files::settings).tree;
  bool asks_the_same = !text.empty() && same_stages(earlier, settings_.tree);
  if (resumed_) {
    const Ledger& ledger = resumed_->ledger;
    compare_with(*resumed_);
    // run.toml may have been edited, to be this run's file.
    asks_the_same &=
        same_stages(parse_settings(ledger.settings, resumed_->file).tree, settings_.tree);
    // A file stays the run's while its output is switched off.
    for (const std::string_view name : files::growing) {
      if (std::ranges::count(ledger.extents, name, &Extent::name) > 0) results_.push_back(name);
    }
  } else if (may_replace_ || text.empty()) {
    return;
  } else {
    refuse_changes(earlier, settings_.tree, std::nullopt);
  }
  may_replace_ = true;

  const bool has_final = fs::exists(path_ / files::final);
  if (has_final && !membership.choose && asks_the_same) {
    finished_ = read_summary(path_ / files::summary);
    if (finished_ && !finished_->finished) finished_.reset();
  }
  if (finished_) {
    observer.note(fmt::format("The run in {} has finished already.", path_.string()));
  } else if (resumed_) {
    place_ = resumed_->ledger.place;
    tell_of(*resumed_, observer);
  } else if (has_final && !fs::exists(path_ / files::checkpoint)) {
    refuse_to_resume_from(path_ / files::final);
  } else {
    observer.note(fmt::format("{} has no checkpoint, so the run starts afresh.", path_.string()));
  }
}

void OutputFolder::compare_with(const Checkpoint& checkpoint) const {
  const Ledger& earlier = checkpoint.ledger;
  Node tree = parse_settings(earlier.settings, checkpoint.file).tree;
  Node present = settings_.tree;
  // Files are compared by what they hold, since a run may have been moved.
  const auto put_fingerprints = [](Node& root, const std::vector<std::string>& inputs) {
    std::size_t index = 0;
    for_each_input(root, [&](const Field& input, bool /*is_start*/) {
      input.node().word = index < inputs.size() ? inputs[index++] : "";
    });
  };
  put_fingerprints(tree, earlier.inputs);
  put_fingerprints(present, ledger_.inputs);
  refuse_changes(std::move(tree), std::move(present), earlier.place);
}

void OutputFolder::tell_of(const Checkpoint& checkpoint, Observer& observer) const {
  const Ledger& earlier = checkpoint.ledger;
  observer.note(
      fmt::format("Resuming from {}, at step {}.", checkpoint.file.string(), earlier.place.step));
  if (earlier.device_kind != ledger_.device_kind) {
    observer.warn(fmt::format(
        "The checkpoint is from another kind of device: {}, and now {}. The run goes on from its "
        "exact state, but the bits will differ from those of an unbroken run.",
        earlier.device_kind, ledger_.device_kind));
  } else if (earlier.build != ledger_.build) {
    observer.warn(
        "The checkpoint is from another build of Warpstep. The run goes on from its exact state, "
        "but the bits may differ from those of an unbroken run.");
  }
  for (const Extent& extent : earlier.extents) {
    if (extent.name == files::tuning || fs::exists(path_ / extent.name)) continue;
    observer.warn(fmt::format("{} is gone. A new one holds what comes after the checkpoint.",
                              (path_ / extent.name).string()));
  }
}

std::optional<Archive> OutputFolder::take_checkpoint() {
  if (!resumed_) return std::nullopt;
  return std::exchange(resumed_->state, {});
}

void OutputFolder::refuse_shortened_stage() const {
  run::refuse_shortened_stage(Field(settings_.tree), place_);
}

/// Waiting for the disk would take longer than a short run, which is soon done again.
io::Durable OutputFolder::durable() const {
  constexpr double brief = 10;
  return static_cast<io::Durable>(resumed_ || age_.seconds() > brief);
}

void OutputFolder::write_checkpoint(Archive state, const Place& place,
                                    const WriteFrame& write_frame) const {
  Ledger ledger = ledger_;
  ledger.place = place;
  ledger.extents = measure_extents(path_, results_);
  ledger.serialize(state);
  const io::Durable wait = durable();
  io::write_whole(path_ / files::checkpoint, wait, [&](const fs::path& partial) {
    write_frame(partial, state.chunks());
    io::seal_file(partial);
    if (wait == io::Durable::yes) {
      for (const Extent& extent : ledger.extents) io::make_durable(path_ / extent.name);
      io::make_durable(partial);
    }
    keep_as_previous(path_);
  });
}

Summary OutputFolder::fill(const Observer& observer, const std::function<Summary()>& run) const {
  if (finished_) return *finished_;
  if (observer.stop_requested()) throw StoppedBeforeStart();
  open();
  try {
    Summary summary = run();
    summary.ranks = ranks_;
    // The summary vouches for the other results.
    const io::Durable wait = durable();
    for (const std::string_view name : results_) {
      if (wait == io::Durable::yes && fs::exists(path_ / name)) io::make_durable(path_ / name);
    }
    replace_text(path_ / files::summary, summary.json(), wait);
    return summary;
  } catch (const Error& error) {
    std::throw_with_nested(
        RunError(fmt::format("{}: {} The output so far is in {}.", settings_.file.string(),
                             error.what(), path_.string())));
  }
}

void OutputFolder::check() const {
  // "new/../old" is "old" as soon as "new" has been made.
  std::error_code error;
  const fs::path folder = fs::weakly_canonical(path_, error);
  if (fs::exists(folder, error) && !fs::is_directory(folder, error)) {
    field_.refuse("is a file, not a folder. Choose another name.");
  }
  std::string_view held;
  for (const std::string_view name : results_in(folder, &settings_)) {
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
  if (!held.empty() && !may_replace_) {
    field_.refuse(fmt::format(
        "already holds results ({}). Choose another folder, or pass --overwrite to replace them{}.",
        (path_ / held).string(),
        written_by_us(folder / files::settings) ? " or --resume to go on with them" : ""));
  }
}

void OutputFolder::open() const {
  std::error_code error;
  fs::create_directories(path_, error);
  lock();
  check();  // Setting up takes long enough for another run to have come here first.
  if (!error && access(path_.c_str(), W_OK | X_OK) != 0) error = {errno, std::generic_category()};
  const auto stays = [&](std::string_view name) {
    if (name == files::settings) return true;
    return resumed_ && (name == files::checkpoint || name == files::previous_checkpoint ||
                        std::ranges::count(resumed_->ledger.extents, name, &Extent::name) > 0);
  };
  for (const std::string_view name : results_) {
    if (!error && !stays(name)) fs::remove(path_ / name, error);
  }
  if (error) {
    field_.refuse(fmt::format("cannot be written ({}: {}). Choose another folder.", path_.string(),
                              error.message()));
  }
  if (resumed_) roll_back(path_, *resumed_);
  write_settings(settings_, path_);
}

}  // namespace warpstep::run
