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

/// The vector loops of one target. Each does one domain's share of a phase.
template <class Real>
struct Kernels {
  /// A tile is `row_size` by `cluster_size` particles, and fills a vector.
  std::size_t row_size, cluster_size;

  /// Lists the tiles that hold a pair within `System::list_ranges`. The domain is in the
  /// `own_tree`, which with ghosts is not the `tree` of their partners.
  void (*list_pairs)(const System<Real>& system, std::int64_t step, const BoxTree<Real>& own_tree,
                     const BoxTree<Real>& tree, Domain<Real>& domain);
  void (*sum_forces)(System<Real>& system, const Instant<Real>& now, Domain<Real>& domain);
  /// Adds the forces that earlier domains found, once they all have summed theirs.
  void (*collect_forces)(System<Real>& system, std::span<const Domain<Real>> earlier,
                         Domain<Real>& domain);
  /// Each writes the state of the next step, and `Domain::moves`: for a plain integrator, and any.
  void (*kick_and_drift)(System<Real>& system, const Instant<Real>& now, Domain<Real>& domain);
  void (*move_particles)(System<Real>& system, const Instant<Real>& now, Domain<Real>& domain);

  /// Adds the energy and the virial.
  void (*measure_pairs)(const System<Real>& system, const Instant<Real>& now,
                        const Triangular<double>& metric, Domain<Real>& domain,
                        Measurement& measurement);
  /// Adds the kinetic tensor.
  void (*measure_motion)(const Particles<Real>& particles, const Columns<Real>& velocities,
                         IndexRange range, Measurement& measurement);
};

/// `target` is one of `vector_targets()`.
template <class Real>
Kernels<Real> kernels_for(const std::string& target, const PairTable& table, bool with_virial);

}  // namespace warpstep::md::cpu
