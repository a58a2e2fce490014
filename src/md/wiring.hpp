#pragma once

#include <array>
#include <cstdint>

#include "md/engine.hpp"
#include "md/exclusions.hpp"
#include "md/externals.hpp"
#include "md/links.hpp"
#include "md/shelf.hpp"

/// What a particle needs beyond its pairs, as views for any device. All of it is found by id, so an
/// engine's sorting need not know of it.
namespace warpstep::md {

/// How one particle is moved. Axes are bits.
template <class Real>
struct alignas(Real) alignas(16) Role {
  /// Langevin: v += grip v + spread sqrt(T) noise. Brownian: x += grip f + spread sqrt(T) noise.
  Real grip = 0, spread = 0;
  std::uint32_t groups = 0;
  std::uint8_t mobile = 0b111;
  std::uint8_t bathed = 0b111;  ///< Never an axis that is not mobile.
  std::uint8_t bath = 0;
  Thermostat thermostat = Thermostat::none;
};

/// A type's self-propulsion.
template <class Real>
struct Drive {
  Propulsion::Kind kind;
  Real force;
  Real decay, spread;  ///< Of the heading, in one step.
};

/// What stays as it is through a stage.
template <class Real>
struct Wiring {
  const Role<Real>* roles = nullptr;
  LinkWiring links{};
  ExclusionList exclusions{};
  const Vec3<std::int64_t>* sites = nullptr;  ///< Null without tethers.
  const Real* pair_drags = nullptr;           ///< By type, for `pair_friction`.
  const Drive<Real>* drives = nullptr;        ///< By type; null without self-propulsion.
  /// The step that leaves `step` reads side `step & 1`, and writes the other.
  std::array<Vec3<Real>*, 2> headings{};
};

/// What a ramp may change.
template <class Real>
struct Terms {
  LinkTerms<Real> links{};
  ExternalTerms<Real> externals{};
};

/// A plain integrator gets its exclusions alone, and then a look assumes the default role.
template <class Real>
Wiring<Real> make_wiring(const Setting& setting, Shelf& shelf);

template <class Real>
Terms<Real> make_terms(const Setting& setting, Shelf& shelf) {
  return {link_terms<Real>(setting.interactions, setting.structure.topology, setting.state.units,
                           shelf),
          external_terms<Real>(setting.interactions, setting.state, shelf)};
}

}  // namespace warpstep::md
