#pragma once

#include <cstdint>

#include "io/frame.hpp"
#include "io/gsd_container.hpp"

namespace warpstep::io {

/// A frame of a file in the HOOMD schema, counted from 0. Throws InputError.
[[nodiscard]] Frame read_gsd_frame(const gsd::ContainerReader& file, std::uint64_t index,
                                   ZeroMass zero_mass = ZeroMass::refused);

}  // namespace warpstep::io
