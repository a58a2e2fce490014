#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <span>

namespace warpstep::io {

/// A new, unbuffered file: writes reach the system in the order in which they are made.
/// Failures throw RunError with the cause.
class OutputFile {
 public:
  explicit OutputFile(std::filesystem::path path);
  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;
  ~OutputFile();

  /// Returns the offset at which the bytes begin.
  std::uint64_t append(std::span<const std::byte> bytes);
  void overwrite(std::uint64_t offset, std::span<const std::byte> bytes);

  [[nodiscard]] std::uint64_t size() const { return size_; }
  [[nodiscard]] const std::filesystem::path& path() const { return path_; }

 private:
  [[noreturn]] void fail() const;

  std::filesystem::path path_;
  int descriptor_;
  std::uint64_t size_ = 0;
};

}  // namespace warpstep::io
