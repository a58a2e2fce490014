#pragma once

#include <vector>

#include "core/device.hpp"

/// What the machine and the environment variables offer a program that cannot pass options.
namespace warpstep::grape6 {

/// The cards that can be used or, with none, the CPU.
std::vector<Device> devices();

/// SAPPORO_TEST_PARTICLE_MASS, or 0. Throws InputError if it is no mass.
double test_particle_mass();

}  // namespace warpstep::grape6
