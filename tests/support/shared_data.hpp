#pragma once

#include <gtest/gtest.h>

#include <cstdlib>
#include <filesystem>

namespace warpstep::test {

/// A file of the public reference data, which lives beside the project or in $WARPSTEP_DATA.
inline std::filesystem::path data_path(const std::filesystem::path& relative) {
  const char* folder = std::getenv("WARPSTEP_DATA");
  return (folder != nullptr ? folder : WARPSTEP_SOURCE_DIR "/../shared/data") / relative;
}

}  // namespace warpstep::test

#define WARPSTEP_SKIP_WITHOUT(path) \
  if (!std::filesystem::exists(path)) GTEST_SKIP() << "No reference data at " << (path)
