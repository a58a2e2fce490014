#pragma once

#include <optional>
#include <vector>

#include "cluster/science/conservation.hpp"
#include "io/gravity_gsd.hpp"
#include "run/cluster/setup.hpp"
#include "run/log.hpp"
#include "run/output_folder.hpp"
#include "warpstep/run.hpp"

namespace warpstep::run {

/// The log, the frames and the end of a run. Each function takes the simulation's snapshot, and the
/// time that it is for as the run file has it.
class ClusterOutputs {
 public:
  ClusterOutputs(const OutputFolder& folder, ClusterSetup& setup);

  /// Each writes what is due. The first row of a run and the last of a stage always are.
  void at_start(const ClusterStage& stage, const ClusterStage* previous);
  void after_steps(const ClusterStage& stage, double time, bool last);

  /// final.csv and final.gsd or, if not `finished`, checkpoint.gsd.
  void write_end(double time, bool finished);

  /// As of the last row of the log.
  [[nodiscard]] const std::vector<Quantity>& quantities() const { return quantities_; }

 private:
  void log(const ClusterStage& stage, double time);
  void frame(double time);

  const OutputFolder& folder_;
  ClusterSetup& setup_;
  cluster::Conservation conservation_;
  double field_energy_ = 0;  ///< As of the last row.
  Log log_;
  std::vector<Quantity> quantities_;
  const ClusterStage* logged_stage_ = nullptr;
  double logged_time_ = 0;
  std::optional<double> framed_time_;
  std::optional<io::GravityWriter> frames_;
};

}  // namespace warpstep::run
