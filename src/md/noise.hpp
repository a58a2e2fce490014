#pragma once

#include <cmath>
#include <cstdint>
#include <numbers>
#include <type_traits>

#include "core/philox.hpp"
#include "core/vec3.hpp"

namespace warpstep::md {

/// Three standard normal numbers for a particle, from one draw (Box and Muller). An engine may
/// compute them its own way, so long as it always does.
template <class Real>
WARPSTEP_INLINE Vec3<Real> normal_vector(const RandomStream& stream, std::int64_t step,
                                         std::uint32_t id) {
  const RandomBits bits = stream.bits(static_cast<std::uint64_t>(step), id, 0);
  const auto radius = [](std::uint32_t word) {
    return std::sqrt(-2 * std::log((static_cast<Real>(word) + Real{0.5}) * Real{0x1p-32}));
  };
  const auto angle = [](std::uint32_t word) {
    return static_cast<Real>(static_cast<std::int32_t>(word)) *
           static_cast<Real>(std::numbers::pi * 0x1p-31);
  };
  const Real first = radius(bits[0]), second = radius(bits[2]);
#ifdef __CUDA_ARCH__
  if constexpr (std::is_same_v<Real, float>) {  // Good to 2^-21 within pi of zero.
    return {first * __cosf(angle(bits[1])), first * __sinf(angle(bits[1])),
            second * __cosf(angle(bits[3]))};
  }
#endif
  return {first * std::cos(angle(bits[1])), first * std::sin(angle(bits[1])),
          second * std::cos(angle(bits[3]))};
}

/// The sum of the squares of `count` standard normal numbers (Marsaglia and Tsang, ACM Trans. Math.
/// Softw. 26, 363, 2000). It uses the draws from 2 up.
WARPSTEP_INLINE double chi_squared(const RandomStream& stream, std::uint64_t step, std::uint32_t id,
                                   double count) {
  if (count < 2) {
    const double normal = stream.normals(step, id, 2)[0];
    return count * normal * normal;
  }
  const double shape = count / 2 - 1.0 / 3;
  for (std::uint32_t draw = 2;; draw += 2) {
    const double normal = stream.normals(step, id, draw)[0];
    const double root = 1 + normal / std::sqrt(9 * shape), cube = root * root * root;
    if (cube > 0 && std::log(stream.uniform(step, id, draw + 1)) <
                        normal * normal / 2 + shape * (1 - cube + std::log(cube))) {
      return 2 * shape * cube;
    }
  }
}

}  // namespace warpstep::md
