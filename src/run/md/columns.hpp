#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "md/observables.hpp"
#include "run/md/leg.hpp"
#include "warpstep/run.hpp"

namespace warpstep::run {

/// The quantities of log.csv and summary.json. Those that no stage of a run has are left out.
class MdColumns {
 public:
  MdColumns(std::span<const MdStage> stages, std::int64_t particles);

  /// The same names for every stage, with NaN for what this one does not have.
  [[nodiscard]] std::vector<Quantity> row(const MdStage& stage, const Instant& now,
                                          const md::Observables& seen) const;
  /// Only what has a value, and neither the instant nor the pressure tensor.
  [[nodiscard]] std::vector<Quantity> summary(const MdStage& stage, const Instant& now,
                                              const md::Observables& seen) const;

  [[nodiscard]] bool has_strain() const { return strain_; }

 private:
  void include(const md::Stage& physics);
  void add_optional(std::vector<Quantity>& row, const MdStage& stage, const Instant& now,
                    const md::Observables& seen) const;

  std::int64_t particles_;
  bool bonds_ = false, angles_ = false, dihedrals_ = false, externals_ = false;
  bool conserved_ = false, box_ = false, strain_ = false, max_force_ = false, swaps_ = false;
  std::vector<std::string> walls_;
  std::vector<int> groups_;  ///< Those with a bath.
};

}  // namespace warpstep::run
