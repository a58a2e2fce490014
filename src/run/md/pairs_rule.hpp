#pragma once

#include <cstddef>
#include <filesystem>
#include <string>
#include <utility>
#include <vector>

#include "md/interactions.hpp"
#include "run/field.hpp"
#include "run/md/system.hpp"
#include "warpstep/run.hpp"

namespace warpstep::run {

/// The smaller index first.
using TypePair = std::pair<std::size_t, std::size_t>;

/// One `[[pair]]` table.
struct PairRule {
  Field table;
  std::string potential{};  ///< As a message names it; empty for "none".
  std::vector<TypePair> covered{};
  /// With the numbers of a stage's start, and of its end.
  std::vector<md::PairInteraction> from{}, to{};
  bool adds = false;
};

/// Reads every key but `stages`.
PairRule read_pair_rule(const Field& table, const System& system, const std::filesystem::path& base,
                        Observer& observer);

}  // namespace warpstep::run
