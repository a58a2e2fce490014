#pragma once

#include <memory>

#include "cluster/engine.hpp"
#include "cluster/force_sum.hpp"
#include "parallel/crew.hpp"

/// A cluster on several ranks. Each holds every body and an engine, and the engines share out each
/// block among themselves. Legs, mergers and looks are the leader's alone.
namespace warpstep::cluster {

/// On the leader of `outset.ranks`: starts an engine on every rank, and stands for them all.
std::unique_ptr<Engine> lead_engines(const Outset& outset, const Device& device);

/// On the leader: a sum in double precision, of whose targets each rank takes a share.
std::unique_ptr<ForceSum> lead_sums(const Device& device, parallel::Communicator& ranks);

/// On a follower: serves either of those.
std::unique_ptr<parallel::Servant> make_servant(const Device& device,
                                                parallel::Communicator& ranks);

}  // namespace warpstep::cluster
