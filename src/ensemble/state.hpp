#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "ensemble/job.hpp"
#include "ensemble/results.hpp"

namespace warpstep::ensemble {

/// What one stage hands to the next, beside the snapshot.
struct History {
  struct Account {
    double period = 0;  ///< The innermost; zero until a stage has taken the system.
    double energy_scale = 0, energy_change = 0;  ///< Times G.
  };
  /// The last radial velocity, and the system's own time then, which may differ by rounding.
  struct Epoch {
    double asked = 0;
    double reached = infinity;
  };
  struct Transits {
    std::int64_t count = 0;
    double last = infinity;
  };

  std::vector<Account> accounts;   ///< For each system.
  std::vector<Transits> transits;  ///< For each body, once a stage has asked.
  std::vector<Epoch> epochs;       ///< For each system, likewise.
};

/// What no kernel changes of a system that a stage runs.
struct Entry {
  std::size_t system = 0;
  double origin = 0, direction = 1, end_time = 0;
};

/// A stage that has begun. Each system may have got to another point of it.
struct StageState {
  std::vector<Entry> entries;
  std::span<const double> records;  ///< One for each entry, as record.hpp lays them out.
  std::vector<Note> notes;          ///< Those that have not become findings yet.
};

/// Running systems that another simulation steps for a while. A record is all that it needs.
struct Loan {
  std::vector<std::size_t> places;  ///< Of the records, at home.
  std::vector<double> records;
  std::vector<Note> notes;  ///< Made while they were away, about the records in this order.
};

/// All that there is to a simulation, beside its stage's settings. Nothing in it has the shape of a
/// plan, a device or a vector, so any of them can go on from it.
struct State {
  Snapshot snapshot;  ///< As last asked for. The records may be ahead of it.
  History history;
  Findings findings;  ///< Those that have not been taken.
  std::int64_t system_steps = 0;
  std::optional<StageState> stage;  ///< None between stages.
};

/// Throws InputError unless the parts fit each other, so that no index in them leads astray.
void validate(const State& state);
/// The same for the parts of `state.stage`, and that they are of a stage such as this.
void validate(const State& state, const Stage& stage);

/// Gives so many doubles of a stage's records from `first` on, or all that are left. They last
/// until the next call.
using RecordReader = std::function<std::span<const double>(std::size_t first, std::size_t count)>;
RecordReader reader_of(std::span<const double> records);

/// The same for a state whose records are elsewhere. Returns their starts.
std::vector<std::size_t> validate(const State& state, const Stage& stage, const RecordReader& read);
/// Where each record of a sound state begins, and where the last one ends.
std::vector<std::size_t> record_starts(const StageState& state, const Stage& stage);

}  // namespace warpstep::ensemble
