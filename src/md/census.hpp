#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "md/pair_table.hpp"
#include "md/state.hpp"

namespace warpstep::md {

/// The mean of cutoff^k over some pairs, for k from 0 to 3. Those that never interact count as
/// zero.
struct CutoffMoments {
  std::array<double, 4> means{};

  void add(const CutoffMoments& other, double weight);
  /// The mean volume (in 2-D, area) within which a pair is listed.
  [[nodiscard]] double volume(double skin, int dimensions) const;
  bool operator==(const CutoffMoments&) const = default;
};

/// Particles of one type and nearly one diameter.
struct Kind {
  std::uint32_t type = 0;
  std::size_t count = 0;
  double mean_diameter = 0, largest_diameter = 0;  ///< Zero where no cutoff follows them.
  CutoffMoments cutoffs{};                         ///< With every particle as a partner.
};

/// Sorts the particles into a few kinds, in one pass. It must not outlive its arguments.
class Census {
 public:
  Census(const State& state, const PairTable& pairs);

  [[nodiscard]] const std::vector<Kind>& kinds() const { return kinds_; }
  [[nodiscard]] std::size_t kind_of(std::size_t id) const { return kind_in_bin_[bin_of(id)]; }
  /// Over all pairs.
  [[nodiscard]] CutoffMoments cutoffs() const;
  /// The longest between two kinds; zero if they never interact.
  [[nodiscard]] double cutoff(const Kind& first, const Kind& second) const;
  [[nodiscard]] const Reach& reach(std::size_t type, std::size_t other_type) const {
    return pairs_.reaches[type * pairs_.types + other_type];
  }

 private:
  [[nodiscard]] std::size_t bin_of(std::size_t id) const;

  const State& state_;
  const PairTable& pairs_;
  bool sized_;
  double largest_diameter_;
  std::size_t bins_per_type_;
  std::vector<std::size_t> kind_in_bin_;
  std::vector<Kind> kinds_;
};

}  // namespace warpstep::md
