#pragma once

namespace warpstep::gpu {

/// An empty kernel built like all the others: a card that can load it can load them.
const void* probe_kernel();

}  // namespace warpstep::gpu
