#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

#include "ensemble/results.hpp"
#include "run/csv.hpp"
#include "run/ensemble/model.hpp"
#include "run/output_folder.hpp"

namespace warpstep::run {

/// The CSV tables that only ensembles have. Systems and bodies go by the start's labels and ids,
/// and numbers read back exactly. Failures throw RunError.
class EnsembleTables {
 public:
  /// Begins the tables that grow during the run.
  EnsembleTables(const OutputFolder& folder, const EnsembleModel& model, int threads);

  /// To events.csv, transits.csv and rv.csv.
  void append(const ensemble::Findings& findings);
  /// To snapshots.csv: the systems that have not stopped.
  void append(const ensemble::Snapshot& snapshot);

  /// systems.csv, and elements.csv and extremes.csv if they were asked for.
  void write_end(const ensemble::Snapshot& snapshot) const;

 private:
  void write_systems(const ensemble::Snapshot& snapshot) const;
  void write_elements(const ensemble::Snapshot& snapshot, const ElementStyle& style) const;
  void write_extremes(const ensemble::Snapshot& snapshot) const;

  const OutputFolder& folder_;
  const EnsembleModel& model_;
  const io::Systems& systems_;
  int threads_;
  TextFile events_;
  std::optional<TextFile> transits_, velocities_, snapshots_;
};

}  // namespace warpstep::run
