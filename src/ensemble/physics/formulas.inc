// What scalar code shares with the kernels. The includer supplies `Real` (a double, or a vector of
// them with a system in each lane), `Flag` (what comparing two gives), and their functions; see
// physics.hpp.

// clang-format off
#include "ensemble/physics/algebra.inc"
#include "ensemble/physics/clock.inc"
#include "ensemble/physics/gravity.inc"
// clang-format on
