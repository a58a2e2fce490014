#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "md/model.hpp"
#include "run/field.hpp"
#include "run/md/stages.hpp"
#include "run/md/system.hpp"
#include "warpstep/run.hpp"

namespace warpstep::run {

inline const Words member_keys = {"types", "ids", "region"};

/// From `member_keys`, which the caller allows. The group has no name.
md::Group read_members(const Field& table, const System& system);

/// One name or a list of them, as places in `names`, in the order given. `what` is like "a bond
/// type".
std::vector<std::uint32_t> read_type_list(const Field& field, const std::vector<std::string>& names,
                                          std::string_view what);

std::uint32_t read_id(const Field& field, const System& system);

/// A number for each dimension. In two, a third is allowed if it is 0.
Vec3d read_point(const Field& field, int dimensions);

/// These warn if the start file counts ids, or measures positions, otherwise than `field` does.
void check_ids(const Field& field, const System& system, Observer& observer);
void check_origin(const Field& field, const System& system, Observer& observer);

/// The number of the group that `field` names.
int find_group(const Field& field, const std::vector<md::Group>& groups);

/// Gives every stage the group, and returns its number. Refuses `cause` past the limit.
int add_group(const md::Group& group, const Field& cause, std::vector<MdStage>& stages);

/// Reads `[[group]]`: who belongs, and in which stages they are frozen or have their own bath.
void read_groups(const Field& root, const System& system, std::vector<MdStage>& stages,
                 Observer& observer);

}  // namespace warpstep::run
