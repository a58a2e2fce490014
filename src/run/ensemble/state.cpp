#include "run/ensemble/state.hpp"

#include <algorithm>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "io/gsd_container.hpp"
#include "io/output_file.hpp"

namespace warpstep::run {
namespace {

/// Raised whenever a value here or in a record changes its place or its meaning.
constexpr std::uint32_t exact_ensemble_version = 1;
static_assert(ensemble::doubles_in<ensemble::Header> == 30 &&
                  ensemble::doubles_in<ensemble::Body> == 10 &&
                  state_size(ensemble::Method::wh) == 6 &&
                  state_size(ensemble::Method::hermite) == 12 &&
                  state_size(ensemble::Method::radau) == 33,
              "Records are stored as they are: raise the version, and convert the old ones.");

/// Stores or loads a list of structs as a list for each member, so that none has padding.
template <class Row>
class ByMember {
 public:
  ByMember(Archive& archive, std::string_view name, std::vector<Row>& rows)
      : archive_(archive), name_(name), rows_(rows) {}

  template <class Value>
  ByMember& operator()(std::string_view member_name, Value Row::*member) {
    const std::string name = std::string(name_).append("/").append(member_name);
    std::vector<decltype(plain(Value{}))> values;
    if (!archive_.loading()) {
      values.reserve(rows_.size());
      for (const Row& row : rows_) values.push_back(plain(row.*member));
    }
    archive_(name, values);
    if (!archive_.loading()) return *this;
    if (std::exchange(is_first_, false)) rows_.resize(values.size());
    if (values.size() != rows_.size()) archive_.refuse(name);
    for (std::size_t k = 0; k < values.size(); ++k) assign(rows_[k].*member, values[k]);
    return *this;
  }

 private:
  // No body is -1.
  static auto plain(auto value) { return value; }
  static int plain(std::optional<int> body) { return body.value_or(-1); }
  static void assign(auto& member, auto value) { member = value; }
  static void assign(std::optional<int>& body, int value) {
    if (value >= 0) body = value;
  }

  Archive& archive_;
  std::string_view name_;
  std::vector<Row>& rows_;
  bool is_first_ = true;
};

void serialize(Archive& archive, ensemble::Snapshot& snapshot) {
  ensemble::Ensemble& systems = snapshot.ensemble;
  archive("ensemble/masses", systems.bodies.masses);
  archive("ensemble/positions", systems.bodies.positions);
  archive("ensemble/velocities", systems.bodies.velocities);
  archive("ensemble/radii", systems.bodies.radii);
  archive("ensemble/starts", systems.starts);
  archive("ensemble/times", systems.times);
  archive("ensemble/statuses", systems.statuses);
  archive("ensemble/gone", snapshot.gone);
  archive("ensemble/reasons", snapshot.reasons);
  archive("ensemble/energy_errors", snapshot.energy_errors);
  archive("ensemble/megnos", snapshot.megnos);
  archive.as<double>("ensemble/extremes", snapshot.extremes);
}

void serialize(Archive& archive, ensemble::History& history) {
  using Transits = ensemble::History::Transits;
  archive.as<double>("ensemble/accounts", history.accounts);
  archive.as<double>("ensemble/last_rv", history.epochs);
  ByMember(archive, "ensemble/last_transit", history.transits)  //
      ("count", &Transits::count)("time", &Transits::last);
}

void serialize(Archive& archive, ensemble::Findings& findings) {
  using ensemble::Event, ensemble::RadialVelocity, ensemble::Transit;
  ByMember(archive, "ensemble/events", findings.events)                           //
      ("system", &Event::system)("time", &Event::time)("reason", &Event::reason)  //
      ("action", &Event::action)("body", &Event::body)("other", &Event::other);
  ByMember(archive, "ensemble/transits", findings.transits)                               //
      ("system", &Transit::system)("planet", &Transit::planet)("epoch", &Transit::epoch)  //
      ("time", &Transit::time)("rsky", &Transit::sky_distance)("vsky", &Transit::sky_speed);
  ByMember(archive, "ensemble/rv", findings.radial_velocities)            //
      ("system", &RadialVelocity::system)("time", &RadialVelocity::time)  //
      ("rv", &RadialVelocity::velocity);
}

/// All but the records.
void serialize(Archive& archive, ensemble::StageState& stage) {
  using ensemble::Entry, ensemble::Note;
  ByMember(archive, "ensemble/entries", stage.entries)      //
      ("system", &Entry::system)("origin", &Entry::origin)  //
      ("direction", &Entry::direction)("end_time", &Entry::end_time);
  ByMember(archive, "ensemble/notes", stage.notes)                             //
      ("record", &Note::record)("kind", &Note::kind)("reason", &Note::reason)  //
      ("action", &Note::action)("body", &Note::body)("other", &Note::other)    //
      ("time", &Note::time)("first", &Note::first)("second", &Note::second);
}

constexpr std::string_view records_name = "ensemble/records";

void serialize_single_values(Archive& archive, ensemble::State& state) {
  archive.version("ensemble/version", exact_ensemble_version);
  archive("ensemble/G", state.snapshot.ensemble.gravity);
  archive("ensemble/light_speed", state.snapshot.ensemble.light_speed);
  archive.count("ensemble/system_steps", state.system_steps);
  bool in_stage = state.stage.has_value();
  archive("ensemble/in_stage", in_stage);
  if (in_stage && archive.loading()) state.stage.emplace();
}

/// All but the records.
void serialize_lists(Archive& archive, ensemble::State& state) {
  serialize(archive, state.snapshot);
  serialize(archive, state.history);
  serialize(archive, state.findings);
  if (state.stage) serialize(archive, *state.stage);
}

/// Likewise.
void serialize(Archive& archive, ensemble::State& state) {
  serialize_single_values(archive, state);
  serialize_lists(archive, state);
}

/// An `ensemble::RecordReader` that reads a megabyte ahead.
class StoredRecords {
 public:
  explicit StoredRecords(const Archive& archive)
      : archive_(&archive), size_(archive.bytes_in(records_name) / sizeof(double)) {
    archive.require(size_ * sizeof(double) == archive.bytes_in(records_name), records_name);
  }

  std::span<const double> operator()(std::size_t first, std::size_t count) {
    count = std::min(count, size_ - first);
    if (first < first_ || first + count > first_ + window_.size()) {
      first_ = first;
      window_.resize(std::clamp<std::size_t>(1 << 17, count, size_ - first));
      archive_->load_part(records_name, first * sizeof(double),
                          std::as_writable_bytes(std::span(window_)));
    }
    return std::span(window_).subspan(first - first_, count);
  }

 private:
  const Archive* archive_;
  std::size_t size_, first_ = 0;
  std::vector<double> window_;
};

/// Numbers the pieces of a state as the whole does, so that its lists are theirs end to end.
class Renumbering {
 public:
  void operator()(ensemble::State& piece) {
    std::vector<std::size_t>& starts = piece.snapshot.ensemble.starts;
    const std::size_t systems = starts.size() - 1;
    for (std::size_t& start : starts) start += bodies_;
    bodies_ = starts.back();
    if (systems_ > 0) starts.erase(starts.begin());

    auto& [entries, records, notes] = piece.stage.value();
    const auto shift = [&](auto& items) {
      for (auto& item : items) item.system += systems_;
    };
    shift(piece.findings.events);
    shift(piece.findings.transits);
    shift(piece.findings.radial_velocities);
    shift(entries);
    for (ensemble::Note& note : notes) note.record += static_cast<std::uint32_t>(entries_);
    systems_ += systems;
    entries_ += entries.size();
  }

 private:
  std::size_t systems_ = 0, bodies_ = 0, entries_ = 0;
};

/// Gives `use` each list of each piece. Returns the single values.
ensemble::State for_each_list(EnsembleShares& shares,
                              const std::function<void(const io::gsd::Chunk&)>& use) {
  ensemble::State single_values;
  Renumbering renumber;
  shares.in_pieces(EnsembleShares::View::state, [&](Lot piece) {
    single_values = piece.blank().state;
    ensemble::State state = piece.take_state();
    renumber(state);
    Archive lists;
    serialize_lists(lists, state);
    for (const io::gsd::Chunk& chunk : lists.chunks()) use(chunk);
    const std::span<const double> records = state.stage->records;
    if (!records.empty()) use(Archive::chunk_for(records_name, records));
  });
  single_values.system_steps = shares.counts().system_steps;
  return single_values;
}

}  // namespace

void store_simulation(Archive& archive, ensemble::Simulation& simulation) {
  ensemble::State state = simulation.state();
  serialize(archive, state);
  if (state.stage) archive.as<double>(records_name, std::as_const(state.stage->records));
}

ensemble::Simulation load_simulation(Archive& archive, const ensemble::Stage& stage,
                                     const Device& device) {
  ensemble::State state;
  serialize(archive, state);
  const auto records = archive.get<std::vector<double>>(records_name);
  if (state.stage) state.stage->records = records;
  return {std::move(state), stage, device};
}

Lot load_lot(Archive& archive, io::Systems names, const ensemble::Stage& stage) {
  Lot lot = Lot::of(std::move(names), {});
  serialize(archive, lot.state);
  archive.require(lot.state.stage.has_value(), "ensemble/in_stage");
  validate(lot.state);
  lot.attach_records(validate(lot.state, stage, StoredRecords(archive)), StoredRecords(archive));
  return lot;
}

std::vector<io::gsd::Chunk> store_outline(Archive& archive, EnsembleShares& shares) {
  std::map<std::string, io::gsd::Chunk> lists;
  ensemble::State single_values = for_each_list(shares, [&](const io::gsd::Chunk& part) {
    const io::gsd::Chunk none{part.name, part.type, part.columns, {}};
    lists.try_emplace(part.name, none).first->second.blank += part.size();
  });
  serialize_single_values(archive, single_values);
  std::vector<io::gsd::Chunk> blanks;
  blanks.reserve(lists.size());
  for (auto& [name, blank] : lists) blanks.push_back(std::move(blank));
  return blanks;
}

void fill_in_outline(const std::filesystem::path& file, EnsembleShares& shares) {
  const io::gsd::ContainerReader index(file);
  io::OutputFile output(file, io::Existing::keep);
  std::map<std::string, std::uint64_t> filled;
  for_each_list(shares, [&](const io::gsd::Chunk& part) {
    output.overwrite(index.find(0, part.name)->location + filled[part.name], part.bytes);
    filled[part.name] += part.size();
  });
}

}  // namespace warpstep::run
