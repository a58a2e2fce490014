#include "cluster/science/star_tree.hpp"

#include <algorithm>
#include <limits>

namespace warpstep::cluster {
namespace {

constexpr std::size_t leaf_size = 8;
constexpr std::uint32_t no_star = std::numeric_limits<std::uint32_t>::max();

bool has_room(const Neighbors& found, double distance_squared) {
  return found.count < Neighbors::most || distance_squared < found.entries.back().distance_squared;
}

void offer(Neighbors& found, Neighbors::Entry entry) {
  if (!has_room(found, entry.distance_squared)) return;
  found.count = std::min(found.count + 1, Neighbors::most);
  std::size_t place = found.count - 1;
  for (; place > 0 && found.entries[place - 1].distance_squared > entry.distance_squared; --place) {
    found.entries[place] = found.entries[place - 1];
  }
  found.entries[place] = entry;
}

}  // namespace

StarTree::StarTree(std::span<const Star> stars) {
  nodes_.reserve(stars.size());
  for (std::uint32_t star = 0; star < stars.size(); ++star) {
    nodes_.push_back({.position = stars[star].position, .star = star, .axis = 0});
  }
  split(nodes_);
}

Neighbors StarTree::nearest(Vec3d position) const {
  Neighbors found;
  search(nodes_, {.position = position, .star = no_star, .axis = 0}, found);
  return found;
}

std::vector<Neighbors> StarTree::neighbors() const {
  std::vector<Neighbors> found(nodes_.size());
  for (const Node& node : nodes_) search(nodes_, node, found[node.star]);
  return found;
}

void StarTree::split(std::span<Node> nodes) {
  if (nodes.size() <= leaf_size) return;
  const auto along = [](int axis) {
    return [axis](const Node& node) { return node.position[axis]; };
  };
  const int widest = std::ranges::max(std::array{0, 1, 2}, {}, [&](int axis) {
    const auto [least, most] = std::ranges::minmax_element(nodes, {}, along(axis));
    return most->position[axis] - least->position[axis];
  });
  const std::size_t middle = nodes.size() / 2;
  std::ranges::nth_element(nodes, nodes.begin() + std::ssize(nodes) / 2, {}, along(widest));
  nodes[middle].axis = widest;
  split(nodes.first(middle));
  split(nodes.subspan(middle + 1));
}

void StarTree::search(std::span<const Node> nodes, const Node& query, Neighbors& found) {
  const auto visit = [&](const Node& node) {
    const Vec3d apart = node.position - query.position;
    if (node.star != query.star) offer(found, {dot(apart, apart), node.star});
  };
  if (nodes.size() <= leaf_size) {
    for (const Node& node : nodes) visit(node);
    return;
  }
  const std::size_t middle = nodes.size() / 2;
  const Node& pivot = nodes[middle];
  const double beyond = query.position[pivot.axis] - pivot.position[pivot.axis];
  const std::span<const Node> low = nodes.first(middle);
  const std::span<const Node> high = nodes.subspan(middle + 1);
  search(beyond < 0 ? low : high, query, found);
  if (!has_room(found, beyond * beyond)) return;
  visit(pivot);
  search(beyond < 0 ? high : low, query, found);
}

}  // namespace warpstep::cluster
