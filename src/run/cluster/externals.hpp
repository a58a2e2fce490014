#pragma once

#include "cluster/field.hpp"
#include "run/field.hpp"

namespace warpstep::run {

/// An `[[external]]` table, but for its `stages`.
cluster::Field read_external(const Field& table, double gravitational_constant);

}  // namespace warpstep::run
