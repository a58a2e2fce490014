#pragma once

#include <memory>
#include <string>

#include "md/engine.hpp"

namespace warpstep::md::cpu {

/// `target` is one of `vector_targets()`.
tune::Proposal propose(const Workload& workload, const std::string& target, int threads);

std::unique_ptr<Engine> make_engine(const Setting& setting, const std::string& target, int threads);

}  // namespace warpstep::md::cpu
