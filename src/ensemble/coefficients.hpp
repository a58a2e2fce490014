#pragma once

#include <array>

/// The integrators' constants, each worked out from its definition.
namespace warpstep::ensemble {

/// Turns real coordinates into those of the Wisdom-Holman map: drift to each offset and kick there,
/// both in units of the step. Its inverse is the same backwards, with the kicks negated.
struct Corrector {
  int kicks = 0;
  std::array<double, 10> offsets{};
  std::array<double, 10> weights{};
};

/// Cancels the error that is linear in the planets' masses, up to this odd order in the step.
Corrector make_corrector(int order);

/// Over a step, with s from 0 to 1, the acceleration is a(0) + sum of g[j] N[j](s), in Newton's
/// basis N[j](s) = s (s - nodes[0]) ... (s - nodes[j - 1]).
struct RadauTables {
  static constexpr int order = 7;
  using Row = std::array<double, order>;
  using Table = std::array<Row, order>;

  Row nodes{};
  Table value{};     ///< [k][j] is N[j] at node k, but its reciprocal where j = k.
  Table position{};  ///< [k][j] is N[j] integrated twice, up to node k.
  Row end_value{}, end_velocity{}, end_position{};
  Table at_start{};     ///< [p][j] is the coefficient of s^(p + 1) in N[j].
  Table at_end{};       ///< [p][j] is that of (s - 1)^(p + 1).
  Table from_powers{};  ///< [j][p] is the coefficient of N[j] in s^(p + 1).
};

RadauTables make_radau_tables();

}  // namespace warpstep::ensemble
