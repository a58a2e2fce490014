#pragma once

#include <vector>

#include "core/configuration.hpp"

namespace warpstep::analysis {

/// The area of a disk in two dimensions.
double ball_volume(double radius, int dimensions);

/// Half the least distance between two periodic faces; infinite if every axis is open.
double half_width(const Box& box);

/// The whole numbers of edges between a point and its image in the box; 0 along an open axis.
Vec3d boxes_away(const Box& box, Vec3d point);

/// The image of a point that is in the box. Of a separation under `half_width`, the shortest.
Vec3d wrapped(const Box& box, Vec3d point);

/// The edge of the cube, or square, that each particle has to itself.
double mean_spacing(const Configuration& frame);

/// How many particles have each type.
std::vector<double> type_counts(const Configuration& frame);

/// The lowest label that stands for a molecule. LAMMPS gives 0 to particles in none, so 0 counts
/// only if a particle with it has a bond.
std::int32_t first_molecule(const Configuration& frame);

/// With the image counts applied.
std::vector<Vec3d> unwrapped_positions(const Configuration& frame);

/// The same, but every particle is at the image nearest to one that it is linked to, whatever its
/// counts say. Where there are no counts, the members of a body are kept together likewise.
std::vector<Vec3d> whole_positions(const Configuration& frame);

}  // namespace warpstep::analysis
