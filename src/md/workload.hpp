#pragma once

#include "md/engine.hpp"
#include "md/integrator.hpp"
#include "md/model.hpp"
#include "md/pair_table.hpp"
#include "md/state.hpp"

namespace warpstep::md {

/// Takes a few passes over the particles.
Workload make_workload(const State& state, const PairTable& pairs, const Stage& stage,
                       const Integrator& integrator);

/// What each of so many ranks has of it, ghosts aside.
inline Workload share_of(Workload workload, int ranks) {
  workload.particles = (workload.particles + ranks - 1) / ranks;
  return workload;
}

/// The mean length of a full list with this skin, in internal units.
double expected_neighbors(const Workload& workload, double skin);
/// The same, for particles whose pairs have these cutoffs.
double expected_neighbors(const Workload& workload, const CutoffMoments& cutoffs, double skin);

}  // namespace warpstep::md
