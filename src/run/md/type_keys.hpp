#pragma once

#include <string>
#include <vector>

#include "core/configuration.hpp"
#include "run/distribution.hpp"
#include "run/field.hpp"

/// The keys of `[system]` that name the types, or give something for each.
namespace warpstep::run {

std::vector<std::string> read_type_names(const Field& field);

/// Puts a file's types in the order that `field` lists.
void reorder_types(Configuration& start, const Field& field);

/// A list in the order of the types, a table by their names, or one value for them all.
std::vector<Field> for_each_type(const Field& field, const std::vector<std::string>& names);

std::vector<double> read_fractions(const Field& table, const std::vector<std::string>& names);

/// For each type, a number or a draw that gives only positive ones.
std::vector<Distribution> read_diameters(const Field& field, const std::vector<std::string>& names);

}  // namespace warpstep::run
