#pragma once

// Include this before any Highway header, so that every engine is compiled for the same targets.

// Other targets would run the same instructions as one of these, or have vectors of unknown size.
// The bit after HWY_NEON is NEON without AES, where Highway has it.
#define HWY_DISABLED_TARGETS \
  (~(HWY_AVX3 | HWY_AVX2 | HWY_SSSE3 | HWY_NEON | (HWY_NEON << 1) | HWY_EMU128))
// The oldest x86 that is served, in place of Highway's scalar emulation.
#define HWY_WANT_SSSE3 1

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>

#include "core/portable.hpp"
#include "core/vec3.hpp"
#include "cpu/targets.hpp"

/// The copy of an exported function for a named target. Highway's own choice of target is shared by
/// the whole process; and where it compiles for one target alone, the table has one entry.
#define WARPSTEP_DISPATCH(function, target) \
  HWY_DISPATCH_TABLE(function)              \
  [std::min(warpstep::dispatch_index(target), std::size(HWY_DISPATCH_TABLE(function)) - 1)]
