#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "analysis/radial_distribution.hpp"
#include "analysis/stress_correlator.hpp"
#include "md/simulation.hpp"
#include "run/background.hpp"
#include "run/checkpoint_archive.hpp"
#include "run/log.hpp"
#include "run/md/columns.hpp"
#include "run/md/frames.hpp"
#include "run/md/leg.hpp"
#include "run/md/trader.hpp"
#include "run/output_folder.hpp"
#include "warpstep/run.hpp"

namespace warpstep::run {

/// All that a run samples. The stepping thread only measures and takes snapshots; another makes
/// rows, frames and histograms of them, except in a scan, whose runs keep the cores busy.
class MdOutputs {
 public:
  /// `device` is named in the files that hold the exact state. A run that is not tempered has no
  /// `trader`.
  MdOutputs(const OutputFolder& folder, std::span<const MdStage> stages, md::Simulation& simulation,
            std::string device, const Trader* trader);

  /// Steps until the next output or the end of the leg.
  [[nodiscard]] std::int64_t steps_to_next(const Leg& leg) const;

  // Each samples what is due at the simulation's step.
  void at_start(const Leg& leg);
  void after_steps(const Leg& leg);
  void at_end(const Leg& leg);

  /// Waits for all output, and stores or loads what has been sampled and is not yet written.
  void serialize(Archive& archive, const Leg& leg);
  /// The simulation's exact state, but for its particles.
  [[nodiscard]] Archive state(const Leg& leg) const;
  /// A GSD file of one exact frame, with the particles' exact state and `chunks` beside it. It
  /// follows `state`.
  void write_exact(const std::filesystem::path& path, const Leg& leg,
                   std::span<const io::gsd::Chunk> chunks) const;
  void write_final(const Leg& leg) const;
  /// Waits for all output.
  void finish() { background_.finish(); }
  /// For a simulation that can take no further step. Its velocities are left half a step behind.
  void write_last_good(const Leg& leg) const;

  /// For when the particles may have been traded at this step.
  void forget_measure() { sampled_.measure = -1; }

  // As of the simulation's step.
  [[nodiscard]] const md::Observables& measure();
  [[nodiscard]] std::vector<Quantity> summary(const Leg& leg);

 private:
  /// The step of the last sample of each sort in this leg.
  struct Sampled {
    std::int64_t measure = -1, row = -1, frame = -1;
  };

  void log(const Leg& leg);
  void write_frame(const Leg& leg);
  void gather(const Leg& leg);
  analysis::StressCorrelator& stress(const Leg& leg);
  [[nodiscard]] io::Frame empty_frame(const Leg& leg) const;
  const std::vector<std::int64_t>* chosen_ids(const Sampling& sampling);
  void write_table(std::optional<Log>& file, std::string_view name, std::string_view stage,
                   const analysis::Table& table) const;

  const OutputFolder& folder_;
  std::span<const MdStage> stages_;
  md::Simulation& simulation_;
  std::string device_;
  const Trader* trader_;
  const MdColumns columns_;
  md::Observables observables_;
  Sampled sampled_;
  bool started_ = false;
  std::int64_t framed_step_ = -1;  ///< In any leg.
  std::map<const Sampling*, std::vector<std::int64_t>> ids_;
  std::optional<analysis::StressCorrelator> stress_;

  // Only the background's jobs touch these.
  Log log_;
  FrameFiles frames_;
  std::optional<analysis::RadialDistribution> rdf_;
  std::optional<Log> rdf_file_, stress_file_;

  Background background_;  ///< Last, so that its jobs end before what they use.
};

}  // namespace warpstep::run
