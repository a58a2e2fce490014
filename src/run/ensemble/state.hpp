#pragma once

#include <filesystem>
#include <vector>

#include "core/device.hpp"
#include "ensemble/simulation.hpp"
#include "run/checkpoint_archive.hpp"
#include "run/ensemble/shares.hpp"

/// A simulation's whole state under the names `ensemble/...`, for checkpoints and pickles.
namespace warpstep::run {

/// It leaves no trace on the simulation.
void store_simulation(Archive& archive, ensemble::Simulation& simulation);
/// `stage` is the one that it was in, whatever its length. Throws InputError.
ensemble::Simulation load_simulation(Archive& archive, const ensemble::Stage& stage,
                                     const Device& device);
/// The same for a run, whose systems have these names. The records stay in the archive.
Lot load_lot(Archive& archive, io::Systems names, const ensemble::Stage& stage);

/// A run's state is never held whole. This stores its single values, and
/// returns blank chunks for the lists.
std::vector<io::gsd::Chunk> store_outline(Archive& archive, EnsembleShares& shares);
/// Fills in a file that has those chunks. Throws RunError.
void fill_in_outline(const std::filesystem::path& file, EnsembleShares& shares);

}  // namespace warpstep::run
