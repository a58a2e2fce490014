#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "io/output_file.hpp"

namespace warpstep::run {

/// A user's text as one cell: quoted as RFC 4180 asks, and behind an apostrophe if a spreadsheet
/// would take it for a formula.
std::string csv_text(std::string_view text);

/// Cells that are numbers or come from `csv_text`, as one line.
std::string csv_row(const std::vector<std::string>& cells);

/// Text that reaches the system at once, so that it outlives a failure. Throws RunError.
class TextFile {
 public:
  explicit TextFile(const std::filesystem::path& path,
                    io::Existing existing = io::Existing::replace)
      : file_(path, existing) {}

  [[nodiscard]] bool empty() const { return file_.size() == 0; }
  [[nodiscard]] const std::filesystem::path& path() const { return file_.path(); }

  void write(std::string_view text) { file_.append(std::as_bytes(std::span(text))); }

 private:
  io::OutputFile file_;
};

}  // namespace warpstep::run
