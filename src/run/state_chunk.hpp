#pragma once

#include <ranges>
#include <string>
#include <string_view>

#include "core/vec3.hpp"
#include "io/gsd_chunk.hpp"

namespace warpstep::run {

template <class Number>
struct ElementOf {
  using Type = Number;
};
template <class Number>
struct ElementOf<Vec3<Number>> {
  using Type = Number;
};

/// The chunk `warpstep/state/NAME`. It refers to `rows`, which are numbers or vectors.
template <class Rows>
io::gsd::Chunk state_chunk(std::string_view name, const Rows& rows) {
  using Element = typename ElementOf<std::ranges::range_value_t<Rows>>::Type;
  return io::gsd::chunk_of<Element>(std::string("warpstep/state/").append(name), rows);
}

}  // namespace warpstep::run
