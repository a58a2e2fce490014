#include "run/checkpoint_archive.hpp"

#include <fmt/format.h>

#include "io/gsd_container.hpp"
#include "io/seal.hpp"
#include "warpstep/error.hpp"

namespace warpstep::run {
namespace {

constexpr std::string_view state_prefix = "warpstep/state/";
/// The bytes of an archive begin with this, and go on with the length and the text of each name
/// and each value.
constexpr std::string_view archive_banner = "Warpstep state 1\n";

void append_counted(std::string& bytes, std::string_view piece) {
  const std::uint64_t size = piece.size();
  bytes.append(reinterpret_cast<const char*>(&size), sizeof(size)).append(piece);
}

std::string_view take_counted(std::string_view& bytes) {
  std::uint64_t size = 0;
  const std::size_t width = bytes.copy(reinterpret_cast<char*>(&size), sizeof(size));
  if (width < sizeof(size) || size > bytes.size() - width) {
    throw InputError("The stored state is cut short.");
  }
  const std::string_view piece = bytes.substr(width, size);
  bytes.remove_prefix(width + size);
  return piece;
}

}  // namespace

Archive Archive::from_bytes(std::string_view bytes) {
  std::optional<std::string_view> rest = io::unsealed(bytes);
  if (!rest) throw InputError("The stored state is damaged: its checksum does not match.");
  if (!rest->starts_with(archive_banner)) {
    throw InputError("The stored state is from a later version of Warpstep. Use that version.");
  }
  rest->remove_prefix(archive_banner.size());
  Archive archive;
  archive.source_ = "The stored state";
  while (!rest->empty()) {
    Item& item = archive.items_[std::string(take_counted(*rest))];
    item.bytes = take_counted(*rest);
  }
  return archive;
}

Archive Archive::from_file(const std::filesystem::path& path) {
  constexpr std::uint64_t large = 1 << 20;
  const auto file = std::make_shared<const io::gsd::ContainerReader>(path);
  Archive archive;
  archive.source_ = path.string();
  for (const std::string& name : file->chunk_names()) {
    const io::gsd::Entry* entry = file->find(0, name);
    if (entry == nullptr || !name.starts_with(state_prefix)) continue;
    Item& item = archive.items_[name.substr(state_prefix.size())];
    if (io::gsd::ContainerReader::bytes_in(*entry) < large) {
      item.bytes = file->read_bytes(*entry);
    } else {
      item.in_file = entry;
      archive.file_ = file;
    }
  }
  return archive;
}

void Archive::count(std::string_view name, std::int64_t& value) {
  (*this)(name, value);
  require(value >= 0 && value < std::int64_t{1} << 61, name);
}

std::uint32_t Archive::version(std::string_view name, std::uint32_t present) {
  std::uint32_t stored = present;
  (*this)(name, stored);
  if (stored <= present) return stored;
  throw InputError(fmt::format(
      "{} is from a later version of Warpstep: its {} is {}, and this one reads up to {}. Use that "
      "version.",
      source_, name, stored, present));
}

void Archive::refuse(std::string_view name) const {
  throw InputError(
      fmt::format("{} cannot be used: its {} is missing or does not fit the rest.", source_, name));
}

std::string Archive::bytes() const {
  std::string bytes(archive_banner);
  for (const auto& [name, item] : items_) {
    append_counted(bytes, name);
    append_counted(bytes, item.bytes);
  }
  io::seal(bytes);
  return bytes;
}

std::string Archive::chunk_name(std::string_view name) {
  return std::string(state_prefix).append(name);
}

std::vector<io::gsd::Chunk> Archive::chunks() const {
  std::vector<io::gsd::Chunk> chunks;
  chunks.reserve(items_.size());
  for (const auto& [name, item] : items_) {
    chunks.push_back({.name = chunk_name(name),
                      .type = item.type,
                      .columns = item.columns,
                      .bytes = std::as_bytes(std::span(item.bytes))});
  }
  return chunks;
}

void Archive::put(const io::gsd::Chunk& chunk) {
  items_.erase(chunk.name);
  if (chunk.bytes.empty()) return;
  items_[chunk.name] = {
      chunk.type, chunk.columns,
      std::string(reinterpret_cast<const char*>(chunk.bytes.data()), chunk.bytes.size())};
}

std::size_t Archive::bytes_in(std::string_view name) const {
  const auto found = items_.find(name);
  if (found == items_.end()) return 0;
  const Item& item = found->second;
  return item.in_file != nullptr ? io::gsd::ContainerReader::bytes_in(*item.in_file)
                                 : item.bytes.size();
}

void Archive::load_part(std::string_view name, std::size_t first, std::span<std::byte> part) const {
  if (part.empty()) return;
  if (first + part.size() > bytes_in(name)) refuse(name);
  const Item& item = items_.find(name)->second;
  if (item.in_file != nullptr) return file_->read_part(*item.in_file, first, part);
  item.bytes.copy(reinterpret_cast<char*>(part.data()), part.size(), first);
}

std::string Archive::flags_in(std::string_view name) const {
  auto flags = get<std::string>(name);
  if (flags.find_first_not_of(std::string_view("\0\1", 2)) != std::string::npos) refuse(name);
  return flags;
}

}  // namespace warpstep::run
