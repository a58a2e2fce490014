#pragma once

#include <array>
#include <cstdint>
#include <tuple>
#include <utility>
#include <vector>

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
  /// On one of several ranks, ids are its own, and these are the whole system's. Otherwise null.
  const std::uint32_t* names = nullptr;
  const Role<Real>* roles = nullptr;
  LinkWiring links{};
  ExclusionList exclusions{};
  const Vec3<std::int64_t>* sites = nullptr;  ///< Null without tethers.
  const Real* pair_drags = nullptr;           ///< By type, for `pair_friction`.
  const Drive<Real>* drives = nullptr;        ///< By type; null without self-propulsion.
  /// The step that leaves `step` reads side `step & 1`, and writes the other.
  std::array<Vec3<Real>*, 2> headings{};

  /// What a particle's random numbers are counted by.
  [[nodiscard]] WARPSTEP_INLINE std::uint32_t name_of(std::uint32_t id) const {
    return names != nullptr ? names[id] : id;
  }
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

/// What `Terms` view, in both arithmetics.
struct TermTables {
  template <class Real>
  using Table = std::pair<LinkEntries<Real>, std::vector<ExternalEntry<Real>>>;

  TermTables() = default;
  TermTables(const Interactions& interactions, const Topology& topology, const Units& units);

  template <class Real>
  [[nodiscard]] Terms<Real> view(Shelf& shelf) const {
    const auto& [links, externals] = std::get<Table<Real>>(tables);
    return {link_terms(links, shelf), external_terms(externals, shelf)};
  }

  friend auto fields(TermTables& terms) { return std::tie(terms.tables); }

  std::pair<Table<float>, Table<double>> tables;
};

}  // namespace warpstep::md
