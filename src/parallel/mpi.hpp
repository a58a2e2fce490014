#pragma once

#include <memory>
#include <string>

#include "parallel/transport.hpp"

/// The only calls that need the library. A build without it has no_mpi.cpp.
namespace warpstep::parallel::mpi {

/// Its name and version. Empty in a build without MPI.
std::string library();
/// Null in a build without MPI. Every rank must make the call.
std::unique_ptr<Transport> start();
/// If `start` started MPI.
void finish();
/// Ends every rank.
void abort(int status);

}  // namespace warpstep::parallel::mpi
