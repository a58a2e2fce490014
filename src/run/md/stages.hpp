#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "md/model.hpp"
#include "run/field.hpp"
#include "run/md/system.hpp"
#include "warpstep/run.hpp"

namespace warpstep::run {

/// One `[[stage]]`, however often it is repeated.
struct MdStage {
  std::string label;  ///< Its name, or its number from 0.
  /// While the run file is read, `final_interactions` is there, and gets all that `interactions`
  /// gets, with the numbers of the stage's end.
  md::Stage physics;
  std::vector<std::string> walls{};  ///< The name of each wall among its externals, in order.
};

/// The stages that a table acts in, by its key `stages`: all, without one.
std::vector<MdStage*> stages_of(const Field& table, std::vector<MdStage>& stages);

/// `[[stage]]`. There is at least one, with no interactions or groups yet.
std::vector<MdStage> read_stages(const Field& root, const System& system, Observer& observer);

}  // namespace warpstep::run
