#pragma once

#include <memory>
#include <string>
#include <vector>

#include "md/engine.hpp"

namespace warpstep::md::cpu {

/// The vector targets that this build and this processor share, best first: "AVX3", "AVX2", ...
std::vector<std::string> vector_targets();

/// `target` is one of `vector_targets()`.
tune::Proposal propose(const Workload& workload, const std::string& target, int threads);

std::unique_ptr<Engine> make_engine(const State& state, const PairTable& pairs,
                                    const Integrator& integrator, const std::string& target,
                                    int threads);

}  // namespace warpstep::md::cpu
