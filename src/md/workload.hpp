#pragma once

#include "md/engine.hpp"
#include "md/model.hpp"
#include "md/pair_table.hpp"
#include "md/state.hpp"

namespace warpstep::md {

Workload make_workload(const State& state, const PairTable& pairs, const Stage& stage);

}  // namespace warpstep::md
