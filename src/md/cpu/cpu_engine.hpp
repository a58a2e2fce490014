#pragma once

#include <memory>
#include <string>

#include "md/engine.hpp"
#include "md/ranks/part.hpp"

namespace warpstep::md::cpu {

/// `target` is one of `vector_targets()`.
tune::Proposal propose(const Workload& workload, const std::string& target, int threads);

std::unique_ptr<Engine> make_engine(const Setting& setting, const std::string& target, int threads);

/// `setting` has no particles.
std::unique_ptr<ranks::Part> make_part(const Setting& setting, const CpuDevice& device,
                                       parallel::Communicator& ranks);

}  // namespace warpstep::md::cpu
