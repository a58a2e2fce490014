#pragma once

#include <functional>

#include "md/engine.hpp"
#include "parallel/message.hpp"

namespace warpstep::md::ranks {

/// Calls `give(rank, share)` for one rank after another, with what `Territory::take` takes: an
/// equal run of ids, wherever those are, and the particles that they are linked to.
void deal(const Setting& setting, int ranks,
          const std::function<void(int, parallel::Message)>& give);

}  // namespace warpstep::md::ranks
