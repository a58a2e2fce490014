#include "io/output_file.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>
#include <utility>

#include "warpstep/error.hpp"

namespace warpstep::io {

OutputFile::OutputFile(std::filesystem::path path)
    : path_(std::move(path)),
      descriptor_(::open(path_.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666)) {
  if (descriptor_ < 0) fail();
}

OutputFile::~OutputFile() { ::close(descriptor_); }

std::uint64_t OutputFile::append(std::span<const std::byte> bytes) {
  overwrite(size_, bytes);
  return std::exchange(size_, size_ + bytes.size());
}

void OutputFile::overwrite(std::uint64_t offset, std::span<const std::byte> bytes) {
  while (!bytes.empty()) {
    const auto count =
        ::pwrite(descriptor_, bytes.data(), bytes.size(), static_cast<off_t>(offset));
    if (count < 0 && errno == EINTR) continue;
    if (count < 0) fail();
    bytes = bytes.subspan(count);
    offset += count;
  }
}

void OutputFile::fail() const {
  const char* cause = std::strerror(errno);
  throw RunError(fmt::format("{}: cannot write: {}.", path_.string(), cause));
}

}  // namespace warpstep::io
