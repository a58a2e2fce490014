#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "cluster/science/stars.hpp"

namespace warpstep::cluster {

/// The stars nearest to a point, nearest first.
struct Neighbors {
  /// Casertano and Hut's choice for a local density.
  static constexpr std::size_t most = 6;

  struct Entry {
    double distance_squared;
    std::uint32_t star;
  };

  [[nodiscard]] const Entry* begin() const { return entries.data(); }
  [[nodiscard]] const Entry* end() const { return entries.data() + count; }

  std::array<Entry, most> entries{};
  std::size_t count = 0;  ///< Less than `most` only if there are no more.
};

/// A k-d tree, held as an order of the stars: the middle one of each run splits the rest.
class StarTree {
 public:
  explicit StarTree(std::span<const Star> stars);

  [[nodiscard]] Neighbors nearest(Vec3d position) const;
  /// For each star, its nearest others.
  [[nodiscard]] std::vector<Neighbors> neighbors() const;

 private:
  struct Node {
    Vec3d position;
    std::uint32_t star;
    int axis;
  };

  static void split(std::span<Node> nodes);
  static void search(std::span<const Node> nodes, const Node& query, Neighbors& found);

  std::vector<Node> nodes_;
};

}  // namespace warpstep::cluster
