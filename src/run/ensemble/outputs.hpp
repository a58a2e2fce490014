#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <span>
#include <string_view>
#include <unordered_set>
#include <vector>

#include "io/gravity_gsd.hpp"
#include "run/ensemble/model.hpp"
#include "run/ensemble/shares.hpp"
#include "run/ensemble/tables.hpp"
#include "run/log.hpp"
#include "run/output_folder.hpp"
#include "warpstep/run.hpp"

namespace warpstep::run {

/// All that a run writes about its systems.
class EnsembleOutputs {
 public:
  EnsembleOutputs(const OutputFolder& folder, const EnsembleModel& model, EnsembleShares& shares,
                  int threads);

  /// Each writes what is due.
  void at_start(const EnsembleStage& stage);
  void on_arrival(const EnsembleStage& stage, double elapsed);
  /// For a stage that has ended, or is cut short.
  void at_end(const EnsembleStage& stage);

  /// The final tables and final.gsd or, if not `finished`, the tables as far as they are known.
  void write_end(Lot all, bool finished, std::string_view device);
  /// A file like final.gsd, of the systems wherever they have got to.
  void write_checkpoint(const std::filesystem::path& path, std::span<const io::gsd::Chunk> state,
                        std::string_view device);
  /// What it remembers of the output so far.
  void serialize(Archive& archive);

  /// Those of the stages' `rv_times` that no system has passed.
  [[nodiscard]] std::vector<double> missed_rv_times() const;

 private:
  void log(const EnsembleStage& stage);
  void frame(const EnsembleStage& stage);
  void write_findings();

  const OutputFolder& folder_;
  const EnsembleModel& model_;
  EnsembleShares& shares_;
  int threads_;
  Log log_;
  EnsembleTables tables_;
  std::optional<io::GravityWriter> frames_;
  // Whether the systems have been written since they last moved.
  bool logged_ = false;
  bool framed_ = false;
  std::unordered_set<double> passed_rv_times_;
};

}  // namespace warpstep::run
