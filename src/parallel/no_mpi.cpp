#include "parallel/mpi.hpp"

namespace warpstep::parallel::mpi {

std::string library() { return ""; }
std::unique_ptr<Transport> start() { return nullptr; }
void finish() {}
void abort(int /*status*/) {}

}  // namespace warpstep::parallel::mpi
