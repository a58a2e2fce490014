#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "io/gsd_writer.hpp"
#include "io/xyz_writer.hpp"
#include "md/simulation.hpp"
#include "run/log.hpp"
#include "run/md/stages.hpp"
#include "run/output_folder.hpp"
#include "warpstep/run.hpp"

namespace warpstep::run {

/// Under the names that log.csv and summary.json share.
std::vector<Quantity> name_quantities(const md::Observables& observables);

/// The log and the frames of a run. Intervals count from step 0, not from the start of a stage.
class MdOutputs {
 public:
  MdOutputs(const OutputFolder& folder, md::Simulation& simulation);

  /// Steps until the next output or the end of the stage.
  [[nodiscard]] std::int64_t steps_to_next(const MdStage& stage) const;

  /// Each writes what is due at the simulation's step. A stage's last row is always due.
  void at_start(const MdStage& stage);
  void after_steps(const MdStage& stage, bool last);

  /// The configuration and the exact state, as final.gsd or, if not `finished`, as checkpoint.gsd.
  void write_end(const MdStage& stage, bool finished, std::string_view device);

  /// As of the last row of the log.
  [[nodiscard]] const md::Observables& observables() const { return observables_; }

 private:
  void log(const MdStage& stage);
  void frame(const MdStage& stage);

  const OutputFolder& folder_;
  md::Simulation& simulation_;
  Log log_;
  md::Observables observables_;
  const MdStage* logged_stage_ = nullptr;
  std::int64_t logged_step_ = -1;
  std::int64_t framed_step_ = -1;
  std::optional<io::GsdWriter> frames_;
  std::optional<io::XyzWriter> xyz_frames_;
};

}  // namespace warpstep::run
