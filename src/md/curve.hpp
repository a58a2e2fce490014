#pragma once

#include <memory>
#include <string>
#include <vector>

namespace warpstep::md {

/// A pair potential that is typed in or tabulated, in the user's units.
class Curve;

}  // namespace warpstep::md
