#pragma once

#include <algorithm>
#include <cstddef>
#include <numeric>
#include <span>
#include <vector>

namespace warpstep::cluster::cpu {

/// Where a run of slots is cut into parts, one for each rank. The cuts follow the ranks' speeds,
/// which differ wherever a core is shared or a node is older.
class Borders {
 public:
  Borders(std::size_t slots, int parts) : cuts_(parts + 1) {
    for (int part = 0; part <= parts; ++part) cuts_[part] = slots * part / parts;
  }

  [[nodiscard]] int parts() const { return static_cast<int>(cuts_.size()) - 1; }
  /// The first slot of a part, or with `parts()` the end.
  [[nodiscard]] std::size_t operator[](int part) const { return cuts_[part]; }

  /// Hears how long each part took for the same targets. There must be some slots.
  void follow(std::span<const double> seconds) {
    const double mean_seconds = std::reduce(seconds.begin(), seconds.end()) / parts();
    if (std::ranges::max(seconds) <= tolerance * mean_seconds) return;
    const auto slots = static_cast<double>(cuts_.back());
    const double equal = slots / parts();
    std::vector<double> ends(parts());
    double end = 0;
    for (int part = 0; part < parts(); ++part) {
      const auto width = static_cast<double>(cuts_[part + 1] - cuts_[part]);
      // One long pause says little about the next sum.
      const double slowness = std::clamp(seconds[part] / mean_seconds, 0.5, 2.0);
      end += std::max(width * (1 - gain + gain / slowness), equal / 4);
      ends[part] = end;
    }
    for (int part = 1; part < parts(); ++part)
      cuts_[part] = static_cast<std::size_t>(slots * ends[part - 1] / end);
  }

 private:
  /// A rank whose leaves change must store and predict them anew, which costs up to this much.
  static constexpr double tolerance = 1.03;
  static constexpr double gain = 0.6;

  std::vector<std::size_t> cuts_;
};

}  // namespace warpstep::cluster::cpu
