#include "md/ranks/part.hpp"

#include <algorithm>
#include <array>
#include <bit>

namespace warpstep::md::ranks {

using parallel::Reduction;

void join(Measurement& measurement, parallel::Communicator& ranks) {
  auto sums = std::bit_cast<std::array<Total, sizeof(Totals) / sizeof(Total)>>(measurement.totals);
  ranks.reduce(digits_of(sums), Reduction::sum);
  measurement.totals = std::bit_cast<Totals>(sums);
  // Numbers that are not negative are in the order of their bits.
  std::array<std::int64_t, 2> most = {std::bit_cast<std::int64_t>(measurement.max_force2),
                                      ~measurement.overlapping};
  ranks.reduce(most, Reduction::max);
  measurement.max_force2 = std::bit_cast<double>(most[0]);
  measurement.overlapping = ~static_cast<std::uint32_t>(most[1]);
}

void join(gauge::Readings& readings, parallel::Communicator& ranks) {
  std::array<std::int64_t, gauge::samples> wide{};
  std::ranges::copy(readings, wide.begin());
  ranks.reduce(wide, Reduction::max);
  std::ranges::copy(wide, readings.begin());
}

}  // namespace warpstep::md::ranks
