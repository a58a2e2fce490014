#pragma once

#include <string>

#include "analysis/table.hpp"

namespace warpstep::run {

/// Ten digits; empty for a number that is not finite.
std::string csv_number(double value);

/// A header and the rows.
std::string csv_of(const analysis::Table& table);

}  // namespace warpstep::run
