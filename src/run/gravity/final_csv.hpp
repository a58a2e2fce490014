// final.csv, which reads back exactly as a start. Its columns are `system` for ensembles, then
// id,mass,x,y,z,vx,vy,vz, and `radius` if there are radii. Failures throw RunError.
#pragma once

#include <cstdint>
#include <filesystem>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/bodies.hpp"
#include "io/systems.hpp"

namespace warpstep::run {

void write_final_csv(const std::filesystem::path& path, const Bodies& bodies,
                     std::span<const std::int64_t> ids, int threads = 1);

/// Rows are in the order of the start's. `gone` is empty, or marks the bodies to leave out.
void write_final_csv(const std::filesystem::path& path, const io::Systems& systems,
                     const std::vector<bool>& gone = {}, int threads = 1);

/// A system's label as a cell, for every table that has a `system` column.
[[nodiscard]] std::string csv_label(std::string_view label);

}  // namespace warpstep::run
