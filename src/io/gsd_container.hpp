// The GSD file layer, from its specification: https://gsd.readthedocs.io/en/stable/file-layer.html
#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <filesystem>
#include <fstream>
#include <map>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "io/gsd_chunk.hpp"
#include "io/output_file.hpp"

namespace warpstep::io::gsd {

/// The first bytes of every GSD file.
inline constexpr std::string_view magic = "\xDF\x65\xDF\x65\xDF\x65\xDF\x65";

struct Version {
  std::uint16_t minor, major;
};

struct Header {
  std::array<char, 8> magic;
  std::uint64_t index_location;
  std::uint64_t index_entries;
  std::uint64_t names_location;
  std::uint64_t names_segments;  ///< Of 64 bytes each.
  Version schema_version;
  Version file_version;
  std::array<char, 64> application;
  std::array<char, 64> schema;
  std::array<char, 80> reserved;
};

/// Where one chunk of one frame lies.
struct Entry {
  std::uint64_t frame;
  std::uint64_t rows;
  std::uint64_t location;  ///< Zero marks the end of the index.
  std::uint32_t columns;
  std::uint16_t name;  ///< An index into the list of names.
  Type type;
  std::uint8_t flags;
};

static_assert(sizeof(Header) == 256 && sizeof(Entry) == 32 &&
                  std::endian::native == std::endian::little,
              "Files hold these structures as they lie in memory");

/// Reads file versions 1.0 and 2.x. Nothing is allocated that the file's size does not vouch for.
/// Failures throw InputError.
class ContainerReader {
 public:
  explicit ContainerReader(const std::filesystem::path& path);

  [[nodiscard]] std::string schema() const;
  [[nodiscard]] Version schema_version() const { return header_.schema_version; }
  [[nodiscard]] std::uint64_t frames() const {
    return index_.empty() ? 0 : index_.back().frame + 1;
  }
  [[nodiscard]] std::uint64_t size() const { return size_; }
  [[nodiscard]] const std::string& name() const { return name_; }

  /// Whether the file ends before the data of frames that its index lists. Those are not counted.
  [[nodiscard]] bool cut_short() const { return cut_short_; }

  /// Of the chunks of all frames.
  [[nodiscard]] const std::vector<std::string>& chunk_names() const { return names_; }
  [[nodiscard]] bool names_chunk(std::string_view name) const;

  /// Null if the frame has no such chunk.
  [[nodiscard]] const Entry* find(std::uint64_t frame, std::string_view name) const;

  /// The values in row-major order. `T` is `double`, `char` (for any type of one byte), or an
  /// integer of 32 or 64 bits, which must hold every value exactly.
  template <class T>
  [[nodiscard]] std::vector<T> read(const Entry& entry) const;

  /// As they lie in the file.
  [[nodiscard]] std::string read_bytes(const Entry& entry) const;
  /// Some of those, from `first` on, which the chunk must have.
  void read_part(const Entry& entry, std::uint64_t first, std::span<std::byte> part) const;
  [[nodiscard]] static std::uint64_t bytes_in(const Entry& entry);

  [[noreturn]] void fail(std::string_view message) const;

 private:
  void read_into(std::uint64_t location, std::span<std::byte> bytes) const;
  template <class T>
  std::vector<T> read_at(std::uint64_t location, std::uint64_t count) const;
  template <class T, class Stored>
  std::vector<T> read_as(const Entry& entry) const;
  [[nodiscard]] bool is_inside(std::uint64_t location, std::uint64_t count,
                               std::uint64_t width) const;
  void require_inside(std::uint64_t location, std::uint64_t count, std::uint64_t width,
                      std::string_view part) const;
  void read_names();
  void read_index();

  std::string name_;
  mutable std::ifstream file_;
  std::uint64_t size_ = 0;
  Header header_{};
  std::vector<std::string> names_;
  std::map<std::string, std::uint16_t, std::less<>> numbers_;  ///< Each name's place in `names_`.
  std::vector<Entry> index_;
  bool cut_short_ = false;
};

/// Writes file version 2.0. A frame's data, names and index entries all go where no reader looks,
/// and one write of the header then shows them, so a killed process leaves only whole frames.
/// Failures throw RunError.
class ContainerWriter {
 public:
  /// A file that is kept was written by this class, and gets the bytes that one writer gives it.
  ContainerWriter(const std::filesystem::path& path, std::string_view schema,
                  Version schema_version, Existing existing = Existing::replace);

  /// Adds a chunk to the frame that is being written. Each name may appear once in a frame.
  void write(const Chunk& chunk);
  [[nodiscard]] bool has_written(std::string_view name) const;
  void end_frame();

  // Readers take a chunk that a frame lacks from the first frame, once that has ended.
  [[nodiscard]] bool first_has(std::string_view name) const;
  [[nodiscard]] bool repeats_first(const Chunk& chunk);

  [[nodiscard]] std::uint64_t frames() const { return frames_; }
  [[nodiscard]] const std::filesystem::path& path() const { return file_.path(); }

 private:
  using Entries = std::map<std::uint16_t, Entry>;  ///< Of one frame, by their names' numbers.

  void reopen();
  /// A new name is added.
  std::uint16_t number_of(const std::string& name);
  [[nodiscard]] const Entry* find(const Entries& entries, std::string_view name) const;
  /// Small pieces are gathered for one write. Returns the location.
  std::uint64_t append(std::span<const std::byte> bytes);
  void flush();
  void store_names();
  void store_index();

  OutputFile file_;
  std::vector<std::byte> gathered_;
  Header header_{};
  std::uint64_t frames_ = 0;
  std::vector<std::string> names_;
  std::map<std::string, std::uint16_t, std::less<>> numbers_;  ///< Each name's place in `names_`.
  std::size_t stored_names_ = 0;
  Entries first_, present_;  ///< The chunks of two frames; the rest are in the file.
  std::map<std::uint16_t, std::vector<std::byte>> first_bytes_;  ///< Those that were compared.
};

}  // namespace warpstep::io::gsd
