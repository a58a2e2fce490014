#pragma once

#include <filesystem>

#include "core/configuration.hpp"
#include "io/output_file.hpp"

namespace warpstep::io {

/// Writes frames of extended XYZ, with digits enough to read back exactly. Failures throw RunError
/// with the cause.
class XyzWriter {
 public:
  /// Creates the file, or empties it.
  explicit XyzWriter(const std::filesystem::path& path) : file_(path) {}

  void append(const Configuration& configuration);

 private:
  OutputFile file_;
};

}  // namespace warpstep::io
