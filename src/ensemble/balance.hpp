#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "ensemble/simulation.hpp"
#include "parallel/communicator.hpp"

/// How ranks that each have a `Simulation` of some of the systems stay equally busy.
///
/// What a system will cost is not known, since it may stop or shorten its steps. So all ranks step
/// for the same time, and those with many systems still running lend some to those with few.
namespace warpstep::ensemble {

/// The rank that keeps a system. Each run of so many systems has one on every rank, turned by an
/// amount that no axis of a grid keeps in step with.
int home_of(std::size_t system, int ranks);

/// A loan of so many systems.
struct Lending {
  int from = 0, to = 0;
  std::int64_t systems = 0;
};

/// Both take the number of running systems on each rank.
bool is_uneven(std::span<const std::int64_t> running);
std::vector<Lending> even_out(std::span<const std::int64_t> running);

/// Every rank makes each of these calls, with the same list.
void make_loans(Simulation& simulation, parallel::Communicator& ranks,
                std::span<const Lending> loans);
void recall_loans(Simulation& simulation, parallel::Communicator& ranks,
                  std::span<const Lending> loans);

/// Advances by the clock.
class Shift {
 public:
  /// For so long but at least once, or until it has arrived. Returns the work done.
  std::int64_t work(Simulation& simulation, double seconds, tune::Plan plan);

 private:
  double work_per_second_ = 0;
};

}  // namespace warpstep::ensemble
