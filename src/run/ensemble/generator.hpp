#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "core/orbit.hpp"
#include "core/philox.hpp"
#include "io/systems.hpp"
#include "run/distribution.hpp"
#include "run/ensemble/axis.hpp"
#include "run/field.hpp"
#include "run/gravity/start.hpp"

namespace warpstep::run {

/// Systems made from `[[body]]` tables: `system.copies` of them at each point of a grid, the first
/// axis varying slowest. Every value is a function of the system's number, so none is stored.
class Generator {
 public:
  /// With a `pattern`, a file's one system of elements, the tables change its bodies and add none.
  Generator(const Field& root, const EnsembleStart* pattern);

  /// A real number, since it may be past every limit.
  [[nodiscard]] double systems() const { return systems_; }
  [[nodiscard]] std::size_t bodies_each() const { return bodies_.size(); }
  /// Throws InputError for the first system whose values give no orbit.
  [[nodiscard]] io::Systems generate(double gravity, double time, int threads) const;

  /// The values that differ between systems: "a_2" is the `a` of the body with id 2.
  [[nodiscard]] std::size_t columns() const { return columns_.size(); }
  [[nodiscard]] const std::string& name(std::size_t column) const { return columns_[column].name; }
  [[nodiscard]] double value(std::size_t column, std::size_t system) const;

 private:
  /// What a key of `[[body]]` sets: one of these, or from `element` on an `Element`. Draws depend
  /// on these numbers.
  enum Key : std::uint8_t { mass, radius, spacing, period_ratio, element };

  struct Column {
    std::string name;
    Distribution law{};
    std::uint32_t draw = 0;  ///< Tells its draws from the system's others.
    std::optional<Axis> axis{};
    std::size_t stride = 0;  ///< Systems from one value of the axis to the next.
  };
  struct Setting {
    std::size_t key = 0;
    double fixed = 0;
    std::optional<std::size_t> column{};
  };
  struct Body {
    Field table;  ///< For refusals.
    std::int64_t id = 0;
    double mass = 0;
    double radius = 0;
    Elements orbit{};
    std::vector<Setting> settings{};
  };

  void add_bodies(const Field& table);
  void adopt(const EnsembleStart& pattern, const Field& file);
  void change_body(const Field& table);
  void read_settings(const Field& table, std::size_t first, std::size_t count, bool has_values);
  void check_neighbours() const;
  void lay_out_grid(const Field& system);
  [[nodiscard]] std::optional<double> value_in(const Body& body, std::size_t key) const;
  /// `orbits` is room for each body's. Throws BadOrbit.
  void place(std::size_t system, double gravity, double time, std::vector<Elements>& orbits,
             Bodies& bodies) const;
  [[noreturn]] void refuse(std::size_t system, const BadOrbit& error) const;

  Convention convention_;
  double angle_unit_;
  std::vector<Body> bodies_;
  std::vector<Column> columns_;
  bool has_radii_ = false;
  std::optional<RandomStream> stream_;
  double systems_ = 1;
};

}  // namespace warpstep::run
