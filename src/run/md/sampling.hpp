#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "md/model.hpp"
#include "run/field.hpp"
#include "run/md/system.hpp"
#include "warpstep/run.hpp"

namespace warpstep::run {

/// The steps at which something is sampled.
struct Schedule {
  enum class Spacing : std::uint8_t {
    multiples,  ///< Of `every`, counted from step 0.
    linear,     ///< The same, counted from the stage's start.
    log,        ///< 0, 1, 2, 4, ... steps into each block of `every`, from the stage's start on.
  };

  std::int64_t every = 0;  ///< Zero is never.
  Spacing spacing = Spacing::multiples;

  [[nodiscard]] bool due(std::int64_t step, std::int64_t stage_start) const;
  /// At least 1, and the largest integer if none comes.
  [[nodiscard]] std::int64_t steps_to_next(std::int64_t step, std::int64_t stage_start) const;
};

/// What frames hold beside the box, the types, the positions and their images.
struct Fields {
  bool velocities = false, masses = false, diameters = false, topology = false, forces = false;
};

/// The particles that frames hold.
struct Subset {
  md::Group members;
  std::optional<int> group{};  ///< Its number, if it is one of the run's groups.
};

/// What a stage writes: `[output]`, as the stage's own `output` amends it.
struct Sampling {
  Schedule log;  ///< Besides the start of the run and the end of each stage.

  Schedule frames;
  bool frame_at_end = false;
  Fields fields;
  std::optional<Subset> particles;
  bool xyz = false;   ///< Extended XYZ beside the GSD files.
  bool dump = false;  ///< A LAMMPS dump beside frames.gsd.

  std::int64_t rdf_every = 0;
  std::optional<double> rdf_range;
  std::size_t rdf_bins = 0;
  std::int64_t stress_every = 0;
};

Sampling read_sampling(const Field& output, const System& system,
                       const std::vector<md::Group>& groups, Observer& observer);

}  // namespace warpstep::run
