#pragma once

#include <cstdint>
#include <string_view>

#include "io/frame.hpp"
#include "io/gsd_container.hpp"

namespace warpstep::io {

/// A frame of a file in the HOOMD schema, counted from 0. Throws InputError.
[[nodiscard]] Frame read_gsd_frame(const gsd::ContainerReader& file, std::uint64_t index,
                                   ZeroMass zero_mass = ZeroMass::refused);

/// Whether, in another program's file, the frames from `begin` to before `end` move the particles
/// and leave `chunk` to the first frame. HOOMD-blue does so with all that it is not told is
/// dynamic.
[[nodiscard]] bool is_stale(const gsd::ContainerReader& file, std::string_view chunk,
                            std::uint64_t begin, std::uint64_t end);

}  // namespace warpstep::io
