#pragma once

// The headers that the files in this folder need, which cannot be included inside a namespace.

#include <algorithm>
#include <array>
#include <bit>
#include <limits>
#include <memory>
#include <numbers>
#include <span>
#include <type_traits>
#include <utility>

#include "cpu/highway.hpp"
#include "md/cpu/kernels.hpp"
#include "md/physics.hpp"
