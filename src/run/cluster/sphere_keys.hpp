#pragma once

#include "cluster/models/sphere.hpp"
#include "run/field.hpp"
#include "run/gravity/units.hpp"
#include "warpstep/run.hpp"

namespace warpstep::run {

/// The keys of `[system]` that only a model takes.
Words sphere_keys();

cluster::Sphere read_sphere(const Field& table, const Units& units, Observer& observer);

}  // namespace warpstep::run
