#pragma once

#include <concepts>

namespace warpstep::tune {

template <std::integral T>
constexpr T divide_up(T count, T unit) {
  return (count / unit) + (count % unit != 0 ? 1 : 0);
}

template <std::integral T>
constexpr T round_up(T count, T unit) {
  return divide_up(count, unit) * unit;
}

}  // namespace warpstep::tune
