#pragma once

#include <array>
#include <cstddef>
#include <optional>
#include <string>
#include <tuple>
#include <vector>

#include "md/model.hpp"
#include "md/shelf.hpp"
#include "md/state.hpp"
#include "md/terms.hpp"

namespace warpstep::md {

struct LoneLayer;  // See potentials.hpp.

/// The inner loops that are compiled. The model picks one; a plan never does. The last gives the
/// same bits as any of the others.
enum class PairForm {
  single,         ///< One Lennard-Jones entry for every pair, in a fixed and untilted box.
  mixture,        ///< The same, with an entry for each pair of types.
  lennard_jones,  ///< The same in any box, with or without a force shift.
  spline,         ///< One layer of formulas or tables, in any box.
  general,        ///< Any layers, potentials, shifts and sizing; and friction.
};

/// What a stage asks of the inner loop, beyond the potentials.
struct PairNeeds {
  bool any_box = false;        ///< The frame will deform. A tilt that it has now needs no mention.
  bool virial = false;         ///< In every step.
  double friction_cutoff = 0;  ///< Of DPD, in internal units.
};

/// Two particles of a pair of types do not interact beyond base + per_diameter * their mean
/// diameter. Both are zero for types that never do; `base` alone may be negative.
struct Reach {
  double base = 0;
  double per_diameter = 0;

  bool operator==(const Reach&) const = default;
};

/// The pair interactions in internal units. Potentials that add up on one pair of types stand in
/// successive layers, and their forces are added in layer order before rounding to quanta.
struct PairTable {
  /// Throws InputError for a curve or a tail that cannot be used.
  PairTable(const std::vector<PairInteraction>& pairs, std::size_t type_count, const State& state,
            const PairNeeds& needs = {});
  /// To be filled from a `parallel::Message`.
  PairTable() = default;

  friend auto fields(PairTable& table) {
    return std::tie(table.types, table.layers, table.form, table.sized, table.shifts_force,
                    table.knot_bits, table.max_cutoff, table.reaches, table.energy_shifts,
                    table.tail_energy, table.tail_virial, table.layers_, table.entries_,
                    table.force_pieces_, table.energy_pieces_, table.half_width_);
  }

  /// For every form but `general`: entry first type * types + second type, symmetric in the types.
  template <class Real>
  [[nodiscard]] std::vector<PairEntry<Real>> entries() const;

  /// For every form. It is valid for as long as `shelf` lives.
  template <class Real>
  [[nodiscard]] PairView<Real> view(Shelf& shelf) const;

  [[nodiscard]] std::size_t piece_count() const { return force_pieces_.size(); }

  int types = 1;
  int layers = 1;
  PairForm form = PairForm::single;
  bool sized = false;                 ///< Whether any layer reads the particles' diameters.
  bool shifts_force = false;          ///< Whether any of `entries()` has a force shift.
  int knot_bits = 0;                  ///< Of every spline.
  double max_cutoff = 0;              ///< With the largest diameters, and the friction.
  std::vector<Reach> reaches;         ///< At first type * types + second type.
  std::vector<double> energy_shifts;  ///< As in `PairView`.
  /// The corrections for what lies past the cutoffs, each times the volume (in 2-D, the area).
  double tail_energy = 0, tail_virial = 0;

 private:
  using Acting = std::vector<const PairInteraction*>;

  void add_layers(const Acting& acting, const State& state);
  void add_layer(const Layer<double>& layer);
  /// Into the first layer that suits it and is free for its types.
  void place(const PairInteraction& pair, const LoneLayer& lone);
  void find_reaches(const Acting& acting, const State& state, double friction_cutoff);
  void add_tails(const Acting& acting, const State& state);
  [[nodiscard]] PairForm choose_form(const PairNeeds& needs, bool tilted) const;
  [[nodiscard]] std::array<std::size_t, 2> places_of(const PairInteraction& pair) const;
  template <class Real>
  [[nodiscard]] std::vector<LayerEntry<Real>> layer_entries() const;

  std::vector<Layer<double>> layers_;
  std::vector<LayerEntry<double>> entries_;  ///< A spline's origin is here its first piece's index.
  std::vector<Cubic<double>> force_pieces_, energy_pieces_;
  double half_width_ = 0;  ///< Of a frame that stays fixed; otherwise infinite.
};

/// `PairTable::max_cutoff` without friction. Of the state it reads only the units and diameters.
double longest_cutoff(const std::vector<PairInteraction>& pairs, const State& state);

/// If two particles are closer than one of their formulas or tables reaches, says so in words that
/// follow "they are": closer than the table "x.dat" reaches (0.8). Lengths are in the user's units.
std::optional<std::string> explain_pair(const std::vector<PairInteraction>& pairs,
                                        const State& state, std::size_t particle, std::size_t other,
                                        double distance);

}  // namespace warpstep::md
