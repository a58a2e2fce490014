#pragma once

#include <filesystem>

#include "io/body_file.hpp"
#include "io/frame_writer.hpp"
#include "io/text_output.hpp"

namespace warpstep::io {

/// One frame as a header and a row for each particle. `format` is `csv` or `table`.
class TableWriter final : public FrameWriter {
 public:
  TableWriter(const std::filesystem::path& path, Format format);
  void append(const Frame& frame) override;

 private:
  TextOutput out_;
};

/// A row for each body, with its system and the time if it has them. Throws RunError.
void write_body_table(const std::filesystem::path& path, Format format, const BodyFile& file);

}  // namespace warpstep::io
