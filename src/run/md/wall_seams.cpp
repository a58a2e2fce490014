#include "run/md/wall_seams.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <set>
#include <string>
#include <utility>

namespace warpstep::run {
namespace {

using Kind = md::External::Kind;

double length_of(const Vec3d& vector) { return std::sqrt(dot(vector, vector)); }

/// Whether the wall looks the same from a particle and from its image along `edge`.
bool runs_along(const md::External& wall, const Vec3d& edge) {
  const double negligible = 1e-9 * length_of(wall.vector) * length_of(edge);
  if (wall.kind == Kind::plane) return std::abs(dot(wall.vector, edge)) <= negligible;
  return wall.kind == Kind::cylinder && length_of(cross(wall.vector, edge)) <= negligible;
}

/// Whether no particle that feels the wall can reach a face that this axis joins.
bool clears_faces(const md::External& wall, const std::vector<md::External>& all, const Box& box,
                  int axis) {
  const auto room = [&](const md::External& each) {
    return (0.5 * (1 + 1e-9) - std::abs(box.to_fractions(each.point)[axis])) * box.width(axis);
  };
  if (wall.kind != Kind::plane) {
    return room(wall) >= wall.radius + (wall.outside ? wall.wall.cutoff : 0);
  }
  return room(wall) >= 0 && std::ranges::any_of(all, [&](const md::External& other) {
           return other.kind == Kind::plane && dot(other.vector, wall.vector) < 0 &&
                  room(other) >= 0;
         });
}

}  // namespace

void check_wall_seams(const std::vector<MdStage>& stages, const Box& box, Observer& observer) {
  std::set<std::pair<std::string, int>> warned;
  for (const MdStage& stage : stages) {
    const std::vector<md::External>& all = stage.physics.interactions.externals;
    std::size_t walls = 0;
    for (const md::External& wall : all) {
      if (!wall.is_wall() || wall.same_wall) continue;
      const std::string& name = stage.walls.at(walls++);
      for (int axis = 0; axis < box.dimensions; ++axis) {
        if (!box.periodic[axis] || runs_along(wall, box.edge(axis))) continue;
        const std::optional<md::Barostat>& barostat = stage.physics.barostat;
        if (barostat && barostat->piston[axis] >= 0 && !wall.outside) {
          throw InputError(fmt::format(
              "{}: the barostat moves {}, which wall {} closes, and walls do not move with the "
              "box. Give a pressure for the other axes alone, or ramp the wall's place.",
              stage.origin, "xyz"[axis], name));
        }
        if (clears_faces(wall, all, box, axis) || !warned.emplace(name, axis).second) continue;
        observer.warn(fmt::format(
            "{}: wall {} has no periodic images, and {} is periodic, so the energy jumps when a "
            "particle crosses that face. Open the axis with system.periodic, or keep the wall and "
            "its range inside the box, a plane facing another.",
            stage.origin, name, "xyz"[axis]));
      }
    }
  }
}

}  // namespace warpstep::run
