#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/box.hpp"
#include "core/configuration.hpp"
#include "io/format.hpp"
#include "run/field.hpp"
#include "run/md/lattice.hpp"
#include "warpstep/run.hpp"

namespace warpstep::run {

/// `[system]`, validated. Nothing is generated yet, so a mistake further down the run file is
/// reported at once, however large the lattice.
struct System {
  Box box;
  /// The step and the names of the types, those of links included; from a file, its particles too.
  Configuration start;
  std::filesystem::path file;  ///< Empty for a start that is built.
  std::optional<io::Format> format;
  bool types_ordered_by_file = false;

  std::optional<Lattice> lattice;
  bool box_follows_cells = false;
  std::vector<double> fractions;  ///< For each type, on a lattice.
  std::vector<double> masses;     ///< For each type; empty if the file's are kept.
  bool holds_momenta = false;     ///< `start.velocities` are yet to be divided by the masses.
  std::optional<double> temperature;
  std::optional<std::uint64_t> seed;

  // What `populate` will give.
  [[nodiscard]] std::int64_t count() const;
  [[nodiscard]] bool has_diameters() const;
  /// 1 with no diameters.
  [[nodiscard]] double mean_diameter() const;
  [[nodiscard]] double max_diameter() const;
  [[nodiscard]] bool has_molecules() const;
  [[nodiscard]] bool has_bodies() const;
  /// For "bond", "angle" or "dihedral": whether a link has each type that `start.topology` names.
  [[nodiscard]] std::vector<bool> used_link_types(std::string_view kind) const;

  /// Warns if `by_type`, a list or a matrix, rests on an order of types that nobody chose.
  void check_order(const Field& by_type, Observer& observer) const;
};

/// Paths start from `base`. A system whose particles, at `bytes_each`, would not fit in the host's
/// memory is refused.
System read_system(const Field& table, const std::filesystem::path& base, double bytes_each,
                   Observer& observer);

/// The particles, with their types, masses and velocities.
Configuration populate(System system);

}  // namespace warpstep::run
