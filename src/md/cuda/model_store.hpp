#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "md/cuda/device_shelf.hpp"
#include "md/cuda/views.hpp"
#include "md/potentials.hpp"

namespace warpstep::md::cuda {

/// Owns the card's copy of a stage's interactions, and points a job and its looks at it.
template <class Real>
class ModelStore {
 public:
  ModelStore(gpu::Queue& queue, const Setting& setting, Job<Real>& job)
      : wiring_(queue), numbers_(queue) {
    job.wiring = make_wiring<Real>(setting, wiring_);
    wiring_.upload();
  }

  /// Takes anew all that a ramp may change.
  void set_numbers(const Setting& setting, Job<Real>& job) {
    const PairTable& table = setting.pairs;
    const std::vector<PairEntry<Real>> entries = table.entries<Real>();
    const bool shares = table.form == PairForm::spline &&
                        table.piece_count() * sizeof(Cubic<Real>) <= most_shared_piece_bytes;
    job.pairs.first = entries.front();
    job.pairs.entries = numbers_.keep(entries);
    job.pairs.view = table.view<Real>(numbers_);
    HostShelf host;
    job.pairs.layer = *table.view<Real>(host).layers;
    job.pairs.loop = loop_for(setting, job.pairs.layer, shares);
    job.pairs.knot_bits = table.knot_bits;
    job.pairs.shared_pieces = shares ? static_cast<std::uint32_t>(table.piece_count()) : 0;
    job.terms = setting.terms.view<Real>(numbers_);
    look_.entries = numbers_.keep(table.entries<double>());
    look_.pairs = table.view<double>(numbers_);
    look_.terms = setting.terms.view<double>(numbers_);
    numbers_.upload();
    set_integrator(setting, job);
  }

  /// With it, what follows the longest cutoff.
  static void set_integrator(const Setting& setting, Job<Real>& job) {
    const Integrator& integrator = job.integrator = setting.integrator;
    const double cutoff = setting.pairs.max_cutoff;
    // Half the range of the sum, less a margin for the rounding of the terms and of their bound.
    job.pairs.narrow_limit = static_cast<Real>(0.45 * power_of_two(fixed_bits<Real>) / cutoff);
    job.pairs.friction_cutoff2 =
        static_cast<Real>(integrator.friction_cutoff * integrator.friction_cutoff);
    const bool virial = integrator.sums_virial() && cutoff > 0;
    job.pairs.virial_scale = static_cast<Real>(virial ? power_of_two(-1 - exponent_of(cutoff)) : 0);
    job.quanta_per_kinetic = integrator.sums_kinetic() ? 1 / integrator.thermostat_quantum() : 0;
  }

  /// A look that wants nothing yet.
  [[nodiscard]] Look<Real> look(const Edges& frame) const {
    Look<Real> look = look_;
    look.metric = make_metric<double>(frame, fixed_bits<Real>);
    return look;
  }

  [[nodiscard]] std::size_t bytes() const { return wiring_.bytes(); }

 private:
  static Loop loop_for(const Setting& setting, const Layer<Real>& layer, bool shares_pieces) {
    const PairTable& table = setting.pairs;
    if (table.form == PairForm::single) return Loop::single;
    if (table.form == PairForm::mixture) return Loop::mixture;
    if (table.form == PairForm::general) {
      if (table.layers > 1) return Loop::general;
      if (setting.integrator.friction_cutoff == 0) return Loop::layer;
      return layer.potential == potential_named("harmonic").kind ? Loop::dpd : Loop::general;
    }
    if (table.form == PairForm::lennard_jones) {
      return setting.integrator.sums_virial() ? Loop::lennard_jones_virial : Loop::lennard_jones;
    }
    const bool upright = !setting.state.frame.tilted() && !setting.integrator.deforms();
    return table.types == 1 && upright && shares_pieces ? Loop::single_spline : Loop::spline;
  }

  DeviceShelf wiring_, numbers_;
  Look<Real> look_{};
};

}  // namespace warpstep::md::cuda
