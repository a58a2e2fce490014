#pragma once

#include <cstdint>
#include <string>
#include <tuple>
#include <vector>

#include "run/field.hpp"
#include "run/md/model.hpp"

namespace warpstep::run {

/// One run's part in parallel tempering.
struct Rung {
  std::int64_t every = 0;            ///< Steps between exchanges, counted from a stage's start.
  std::vector<std::uint8_t> trades;  ///< In each stage.
  std::uint64_t seed = 0;
  std::uint64_t diameters = 0;  ///< A hash of them, in any order.
  std::string origin;           ///< "glass.toml:14".
};

inline auto fields(Rung& rung) {
  auto& [every, trades, seed, diameters, origin] = rung;
  return std::tie(every, trades, seed, diameters, origin);
}

/// From `every` and `stages` in `table`, which is `[scan] tempering`. Throws InputError for a stage
/// in which an exchange would not keep Boltzmann's distribution.
Rung read_rung(const Field& table, const MdModel& model);

}  // namespace warpstep::run
