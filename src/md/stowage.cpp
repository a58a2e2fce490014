#include "md/stowage.hpp"

#include <tuple>
#include <utility>

#include "core/host_limits.hpp"

namespace warpstep::md {
namespace {

auto needed_by_ramps(State& state, Structure& structure) {
  auto& [bonds, angles, dihedrals] = structure.topology;
  return std::tie(state.types, state.diameters, bonds.types, bonds.members, angles.types,
                  angles.members, dihedrals.types, dihedrals.members);
}

/// The engine has the headings only in a stage that propels.
auto other_constants(State& state, Structure& structure) {
  return std::tie(state.masses, state.groups, state.sites, state.headings, structure.molecules,
                  structure.bodies);
}

void free_all(auto columns) {
  std::apply([](auto&... each) { (std::remove_reference_t<decltype(each)>().swap(each), ...); },
             columns);
}

}  // namespace

void Stowage::pack(parallel::Communicator& ranks, State& state, Structure& structure, bool ramps) {
  if (depot_) return;
  if (!std::exchange(emptied_, true)) {
    particles_ = state.size();
    free_all(std::tie(state.coordinates, state.images, state.velocities));
  }
  depot_ = std::make_unique<parallel::Depot>(
      ranks,
      parallel::Message::of(needed_by_ramps(state, structure), other_constants(state, structure)));
  if (!ramps) free_all(needed_by_ramps(state, structure));
  free_all(other_constants(state, structure));
  release_free_memory();
}

void Stowage::unpack(State& state, Structure& structure) {
  if (!depot_) return;
  auto columns =
      std::tuple_cat(needed_by_ramps(state, structure), other_constants(state, structure));
  std::exchange(depot_, nullptr)->take().take(columns);
}

void Stowage::make_room(State& state) {
  if (!std::exchange(emptied_, false)) return;
  state.coordinates.resize(particles_);
  state.images.resize(particles_);
  state.velocities.resize(particles_);
}

}  // namespace warpstep::md
