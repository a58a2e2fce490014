#pragma once

#include <cstddef>
#include <functional>
#include <string>

#include "run/csv.hpp"

namespace warpstep::run {

/// Appends the text of one item of a table, with its line ends. It must not throw.
using RowFormatter = std::function<void(std::size_t item, std::string& text)>;

/// Writes `count` items in order and in bounded memory. Printing digits is what takes the time, so
/// `threads` threads share it. Throws RunError.
void write_rows(TextFile& file, std::size_t count, int threads, const RowFormatter& format);

}  // namespace warpstep::run
