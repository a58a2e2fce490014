#include "md/interactions.hpp"

#include <algorithm>
#include <cmath>

namespace warpstep::md {
namespace {

/// Moves the first argument of each call towards the second.
struct Blender {
  double progress;

  void operator()(double& value, double to) const { value = std::lerp(value, to, progress); }

  void operator()(Vec3d& vector, const Vec3d& to) const {
    for (int axis = 0; axis < 3; ++axis) (*this)(vector[axis], to[axis]);
  }

  void operator()(PairInteraction& pair, const PairInteraction& to) const {
    (*this)(pair.parameters, to.parameters);
    (*this)(pair.cutoff, to.cutoff);
    (*this)(pair.reference, to.reference);
    (*this)(pair.nonadditivity, to.nonadditivity);
  }

  void operator()(LinkInteraction& link, const LinkInteraction& to) const {
    (*this)(link.parameters, to.parameters);
  }

  void operator()(External& external, const External& to) const {
    (*this)(external.vector, to.vector);
    (*this)(external.point, to.point);
    (*this)(external.radius, to.radius);
    (*this)(external.wall, to.wall);
  }

  template <class Item>
  void operator()(std::vector<Item>& items, const std::vector<Item>& to) const {
    for (std::size_t index = 0; index < items.size(); ++index) (*this)(items[index], to.at(index));
  }
};

}  // namespace

Interactions blend(const Interactions& from, const Interactions& to, double progress) {
  const Blender move{progress};
  Interactions blended = from;
  move(blended.pairs, to.pairs);
  move(blended.bonds, to.bonds);
  move(blended.angles, to.angles);
  move(blended.dihedrals, to.dihedrals);
  move(blended.externals, to.externals);
  return blended;
}

bool has_tether(const Interactions& interactions) {
  return std::ranges::count(interactions.externals, External::Kind::tether, &External::kind) > 0;
}

std::size_t wall_count(const Interactions& interactions) {
  return std::ranges::count_if(interactions.externals, [](const External& external) {
    return external.is_wall() && !external.same_wall;
  });
}

}  // namespace warpstep::md
