#pragma once

#include <gtest/gtest.h>
#include <unistd.h>

#include <filesystem>
#include <fstream>
#include <sstream>
#include <string>
#include <string_view>

#include "io/read.hpp"
#include "warpstep/error.hpp"

namespace warpstep::io {

/// A file that is removed with this object. Its name has no telling extension.
class ScratchFile {
 public:
  ScratchFile() {
    static int count = 0;
    path_ = testing::TempDir() + "warpstep_" + std::to_string(::getpid()) + "_" +
            std::to_string(count++) + ".start";
  }
  explicit ScratchFile(std::string_view bytes) : ScratchFile() { assign(bytes); }
  ScratchFile(const ScratchFile&) = delete;
  ScratchFile& operator=(const ScratchFile&) = delete;
  ~ScratchFile() { std::filesystem::remove(path_); }

  void assign(std::string_view bytes) const { std::ofstream(path_, std::ios::binary) << bytes; }
  [[nodiscard]] std::string bytes() const {
    std::ostringstream stream;
    stream << std::ifstream(path_, std::ios::binary).rdbuf();
    return stream.str();
  }
  [[nodiscard]] const std::filesystem::path& path() const { return path_; }

 private:
  std::filesystem::path path_;
};

inline Frame read_bytes(std::string_view bytes) { return read_start(ScratchFile(bytes).path()); }

inline testing::AssertionResult contains(const std::string& text, std::string_view part) {
  if (text.find(part) != std::string::npos) return testing::AssertionSuccess();
  return testing::AssertionFailure() << "'" << text << "' lacks '" << part << "'";
}

/// Whether reading fails with a message that begins with the file's name and holds `cause`.
inline testing::AssertionResult refused(const std::filesystem::path& path, std::string_view cause) {
  try {
    static_cast<void>(read_start(path));
  } catch (const InputError& error) {
    const std::string message = error.what();
    if (message.starts_with(path.string())) return contains(message, cause);
    return testing::AssertionFailure() << "'" << message << "' does not name the file";
  }
  return testing::AssertionFailure() << "the file was read";
}

inline testing::AssertionResult bytes_refused(std::string_view bytes, std::string_view cause) {
  return refused(ScratchFile(bytes).path(), cause);
}

inline testing::AssertionResult same(const Configuration& a, const Configuration& b) {
  const auto differs = [](const char* field) { return testing::AssertionFailure() << field; };
  if (a.step != b.step) return differs("step");
  if (a.box != b.box) return differs("box");
  if (a.type_names != b.type_names) return differs("type_names");
  if (a.types != b.types) return differs("types");
  if (a.positions != b.positions) return differs("positions");
  if (a.images != b.images) return differs("images");
  if (a.velocities != b.velocities) return differs("velocities");
  if (a.masses != b.masses) return differs("masses");
  if (a.diameters != b.diameters) return differs("diameters");
  if (a.molecules != b.molecules) return differs("molecules");
  if (a.bodies != b.bodies) return differs("bodies");
  if (a.forces != b.forces) return differs("forces");
  if (a.topology != b.topology) return differs("topology");
  return testing::AssertionSuccess();
}

/// Two particles with every field set, in numbers that no float holds.
inline Configuration two_particles() {
  return {.step = (std::int64_t{1} << 40) + 1,
          .box = Box{8.1, 9.1, 10.1, 0.3, -0.7, 1.1, {true, false, true}},
          .type_names = {"A", "unused", "Ar"},
          .types = {2, 0},
          .positions = {{0.1, 0.2, 0.3}, {-1.1, 2.2, -3.3}},
          .images = {{0, 0, 1}, {-7, 0, 0}},
          .velocities = {{0.4, -0.6, 0.7}, {1e-3, 0, 1.9}},
          .masses = {39.948, 1.1}};
}

}  // namespace warpstep::io
