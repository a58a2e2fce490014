#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "ensemble/state.hpp"
#include "io/systems.hpp"
#include "parallel/message.hpp"

namespace warpstep::run {

/// Some of a run's systems, in its order: what ranks are dealt, and what output is written from.
/// Any part of the state may be left out. Within the lot, systems count from 0.
struct Lot {
  std::vector<std::size_t> numbers{};  ///< In the run.
  io::Systems names{};                 ///< As the start gave them, without the bodies.
  ensemble::State state{};             ///< Its records are below.
  std::vector<std::size_t> record_starts{0};
  std::vector<double> own_records{};
  ensemble::RecordReader other_records{};  ///< In their place, if it is given.

  /// All of a run's systems.
  static Lot of(io::Systems names, ensemble::State state);

  [[nodiscard]] std::size_t size() const { return numbers.size(); }
  /// Of the entries from `first` up to `end`, until the next call.
  [[nodiscard]] std::span<const double> records(std::size_t first, std::size_t end) const;
  /// The state, made to refer to all of them.
  [[nodiscard]] ensemble::State take_state();
  /// Roughly.
  [[nodiscard]] std::size_t bytes() const;

  /// Completes a state that is in a stage.
  void attach_records(std::vector<std::size_t> starts, ensemble::RecordReader reader);
  /// With no systems, ready to be given this one's.
  [[nodiscard]] Lot blank() const;
  /// Adds the systems from place `first` up to `end` of a lot with the same parts.
  void append(const Lot& from, std::size_t first, std::size_t end);
  /// Makes room for so many in all, in the columns that it has.
  void reserve(std::size_t systems, std::size_t bodies);

  /// The systems with numbers from `first` up to `end`.
  [[nodiscard]] Lot excerpt(std::size_t first, std::size_t end) const;
  /// The names of those that have any of these findings, with them.
  [[nodiscard]] Lot with_findings(ensemble::Findings findings) const;
};

/// In the order of their numbers. There is at least one part.
Lot join(std::vector<Lot> parts);

/// It must have its own records.
parallel::Message pack(Lot lot);
Lot unpack(parallel::Message message);

}  // namespace warpstep::run
