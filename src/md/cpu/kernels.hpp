#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "md/cpu/box_tree.hpp"
#include "md/cpu/domain.hpp"
#include "md/cpu/system.hpp"

namespace warpstep::md::cpu {

/// The vector loops of one target. Each does one domain's share of a phase, at the state of `step`.
template <class Real>
struct Kernels {
  /// A tile is `row_size` by `cluster_size` particles, and fills a vector.
  std::size_t row_size, cluster_size;

  /// Lists the tiles that hold a pair within its `ListRanges`.
  void (*list_pairs)(const System<Real>& system, std::int64_t step, const BoxTree<Real>& tree,
                     Domain<Real>& domain);
  void (*sum_forces)(System<Real>& system, std::int64_t step, Domain<Real>& domain);
  /// Adds the forces that earlier domains found, once they all have summed theirs.
  void (*collect_forces)(System<Real>& system, std::span<const Domain<Real>> earlier,
                         Domain<Real>& domain);
  /// Writes the state of the next step. `thermostat_quantum` is zero if there is no thermostat.
  Moves (*update)(System<Real>& system, std::int64_t step, const Kick<Real>& kick,
                  double thermostat_quantum, const Domain<Real>& domain);
  /// Writes the kicked velocities into the next step's buffer.
  void (*kick_only)(System<Real>& system, std::int64_t step, const Kick<Real>& kick,
                    const Domain<Real>& domain);

  /// Adds the energy and the virial.
  void (*measure_pairs)(const System<Real>& system, std::int64_t step, const Domain<Real>& domain,
                        Measurement& measurement);
  /// Adds the kinetic tensor.
  void (*measure_motion)(const Particles<Real>& particles, const Columns<Real>& velocities,
                         Range range, Measurement& measurement);
};

/// `target` is one of `vector_targets()`.
template <class Real>
Kernels<Real> kernels_for(const std::string& target, PairForm form);

}  // namespace warpstep::md::cpu
