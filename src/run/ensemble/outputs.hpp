#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <unordered_set>
#include <vector>

#include "ensemble/simulation.hpp"
#include "io/gravity_gsd.hpp"
#include "run/ensemble/model.hpp"
#include "run/ensemble/tables.hpp"
#include "run/log.hpp"
#include "run/output_folder.hpp"
#include "warpstep/run.hpp"

namespace warpstep::run {

/// Under the names that log.csv, summary.json and the benchmark share. `active` counts the systems
/// that have not stopped, whether or not they are at the end of a stage.
std::vector<Quantity> name_quantities(ensemble::Simulation& simulation);

/// All that a run writes about its systems.
class EnsembleOutputs {
 public:
  EnsembleOutputs(const OutputFolder& folder, const EnsembleModel& model,
                  ensemble::Simulation& simulation, int threads);

  /// Each writes what is due.
  void at_start(const EnsembleStage& stage);
  void on_arrival(const EnsembleStage& stage, double elapsed);
  /// For a stage that has ended, or is cut short.
  void at_end(const EnsembleStage& stage);

  /// The final tables and final.gsd or, if not `finished`, checkpoint.gsd.
  void write_end(bool finished, std::string_view device);

  /// The clock that has gone furthest, among the systems that have not stopped if there are any.
  [[nodiscard]] double time();
  /// Those of the stages' `rv_times` that no system has passed.
  [[nodiscard]] std::vector<double> missed_rv_times() const;

 private:
  void log(const EnsembleStage& stage);
  void frame(const EnsembleStage& stage);
  void write_findings();

  const OutputFolder& folder_;
  const EnsembleModel& model_;
  ensemble::Simulation& simulation_;
  int threads_;
  Log log_;
  EnsembleTables tables_;
  std::optional<io::GravityWriter> frames_;
  // Whether the systems have been written since they last moved.
  bool logged_ = false;
  bool framed_ = false;
  std::unordered_set<double> missed_rv_times_;
};

}  // namespace warpstep::run
