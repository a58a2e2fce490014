#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

#include "run/csv.hpp"
#include "run/ensemble/lot.hpp"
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
  void append_findings(const ensemble::Findings& findings, const io::Systems& names);
  /// To snapshots.csv: the systems that have not stopped.
  void append_snapshot(const Lot& lot);

  /// systems.csv, and elements.csv and extremes.csv if they were asked for.
  void write_end(const Lot& lot) const;

 private:
  void write_systems(const Lot& lot) const;
  void write_elements(const Lot& lot, const ElementStyle& style) const;
  void write_extremes(const Lot& lot) const;

  const OutputFolder& folder_;
  const EnsembleModel& model_;
  int threads_;
  TextFile events_;
  std::optional<TextFile> transits_, velocities_, snapshots_;
};

}  // namespace warpstep::run
