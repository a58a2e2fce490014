#include "io/gsd_container.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <limits>
#include <stdexcept>
#include <utility>

#include "io/seal.hpp"
#include "io/text.hpp"
#include "warpstep/error.hpp"

namespace warpstep::io::gsd {
namespace {

constexpr std::size_t name_segment = 64;
constexpr std::size_t max_names = std::numeric_limits<std::uint16_t>::max();

/// Zero for a number that is no type.
std::size_t size_of(Type type) {
  constexpr std::array<std::size_t, 12> sizes = {0, 1, 2, 4, 8, 1, 2, 4, 8, 4, 8, 1};
  const auto code = static_cast<std::size_t>(type);
  return code < sizes.size() ? sizes[code] : 0;
}

std::string_view until_null(std::string_view text) { return text.substr(0, text.find('\0')); }

std::pair<std::uint64_t, std::uint16_t> frame_and_name(const Entry& entry) {
  return {entry.frame, entry.name};
}

template <class Values>
std::span<const std::byte> bytes_of(const Values& values) {
  return std::as_bytes(std::span(values));
}

}  // namespace

ContainerReader::ContainerReader(const std::filesystem::path& path)
    : name_(path.string()), file_(path, std::ios::binary | std::ios::ate) {
  if (!file_) fail(fmt::format("cannot open: {}.", std::strerror(errno)));
  size_ = file_.tellg();
  require_inside(0, 1, sizeof(Header), "the header");
  header_ = read_at<Header>(0, 1).front();
  if (!std::ranges::equal(header_.magic, magic)) fail("this is not a GSD file.");
  if (has_broken_seal(path)) fail("the checkpoint is damaged: its checksum does not match.");
  if (const Version version = header_.file_version; version.major < 1 || version.major > 2) {
    fail(fmt::format("the GSD file version is {}.{}, and only 1.0 and 2.x can be read.",
                     version.major, version.minor));
  }
  read_names();
  read_index();
  // Version 1.0 leaves the entries of a frame in the order of writing.
  if (!std::ranges::is_sorted(index_, {}, frame_and_name)) {
    std::ranges::stable_sort(index_, {}, frame_and_name);
  }
}

std::string ContainerReader::schema() const {
  return std::string(until_null({header_.schema.data(), header_.schema.size()}));
}

const Entry* ContainerReader::find(std::uint64_t frame, std::string_view name) const {
  const auto number = numbers_.find(name);
  if (number == numbers_.end()) return nullptr;
  const std::pair wanted(frame, number->second);
  const auto entry = std::ranges::lower_bound(index_, wanted, {}, frame_and_name);
  return entry != index_.end() && frame_and_name(*entry) == wanted ? &*entry : nullptr;
}

bool ContainerReader::names_chunk(std::string_view name) const { return numbers_.contains(name); }

void ContainerReader::fail(std::string_view message) const {
  throw InputError(fmt::format("{}: {}", name_, message));
}

bool ContainerReader::is_inside(std::uint64_t location, std::uint64_t count,
                                std::uint64_t width) const {
  return location <= size_ && (width == 0 || count <= (size_ - location) / width);
}

void ContainerReader::require_inside(std::uint64_t location, std::uint64_t count,
                                     std::uint64_t width, std::string_view part) const {
  if (is_inside(location, count, width)) return;
  fail(fmt::format("the GSD file is truncated or damaged: {} does not fit in its {} bytes.", part,
                   size_));
}

void ContainerReader::read_into(std::uint64_t location, std::span<std::byte> bytes) const {
  file_.seekg(static_cast<std::streamoff>(location));
  file_.read(reinterpret_cast<char*>(bytes.data()), std::ssize(bytes));
  if (!file_) fail(fmt::format("cannot read {} bytes at byte {}.", bytes.size(), location));
}

template <class T>
std::vector<T> ContainerReader::read_at(std::uint64_t location, std::uint64_t count) const {
  std::vector<T> values(count);
  read_into(location, std::as_writable_bytes(std::span(values)));
  return values;
}

void ContainerReader::read_names() {
  require_inside(header_.names_location, header_.names_segments, name_segment, "the list of names");
  const auto block = read_at<char>(header_.names_location, header_.names_segments * name_segment);
  const bool padded = header_.file_version.major == 1;
  std::string_view rest(block.data(), block.size());
  while (!rest.empty() && rest.front() != '\0' && names_.size() < max_names) {
    names_.emplace_back(until_null(padded ? rest.substr(0, name_segment) : rest));
    numbers_.emplace(names_.back(), names_.size() - 1);
    rest.remove_prefix(std::min(rest.size(), padded ? name_segment : names_.back().size() + 1));
  }
}

void ContainerReader::read_index() {
  require_inside(header_.index_location, header_.index_entries, sizeof(Entry), "the index");
  index_ = read_at<Entry>(header_.index_location, header_.index_entries);
  index_.erase(std::ranges::find(index_, 0U, &Entry::location), index_.end());
  for (std::size_t k = 0; k < index_.size(); ++k) {
    const Entry& entry = index_[k];
    if (entry.name >= names_.size() || size_of(entry.type) == 0 ||
        entry.frame >= header_.index_entries || (k > 0 && entry.frame < index_[k - 1].frame)) {
      fail(fmt::format("the GSD file is damaged: entry {} of its index is not valid.", k));
    }
    const std::uint64_t width = entry.columns * size_of(entry.type);
    if (is_inside(entry.location, entry.rows, width)) continue;
    if (const std::uint64_t frame = entry.frame; frame > index_.front().frame) {
      index_.erase(std::ranges::find(index_, frame, &Entry::frame), index_.end());
      cut_short_ = true;
      return;
    }
    require_inside(entry.location, entry.rows, width,
                   fmt::format("{} of frame {}", excerpt(names_[entry.name]), entry.frame));
  }
}

template <class T, class Stored>
std::vector<T> ContainerReader::read_as(const Entry& entry) const {
  const std::uint64_t count = entry.rows * entry.columns;
  const auto refuse = [&](std::string_view problem) {
    fail(fmt::format("{} of frame {} {}.", names_[entry.name], entry.frame, problem));
  };
  if constexpr (std::is_same_v<T, Stored> || (sizeof(T) == 1 && sizeof(Stored) == 1)) {
    return read_at<T>(entry.location, count);
  } else if constexpr (sizeof(T) == 1) {
    refuse("should be text");
  } else if constexpr (std::is_integral_v<T> && !std::is_integral_v<Stored>) {
    refuse("should be whole numbers");
  } else {
    const auto stored = read_at<Stored>(entry.location, count);
    if constexpr (std::is_integral_v<T>) {
      for (const Stored value : stored) {
        if (!std::in_range<T>(value)) refuse(fmt::format("holds {}, which is out of range", value));
      }
    }
    return std::vector<T>(stored.begin(), stored.end());
  }
  return {};
}

template <class T>
std::vector<T> ContainerReader::read(const Entry& entry) const {
  // clang-format off
  switch (entry.type) {
    case Type::character:
    case Type::uint8:   return read_as<T, std::uint8_t>(entry);
    case Type::uint16:  return read_as<T, std::uint16_t>(entry);
    case Type::uint32:  return read_as<T, std::uint32_t>(entry);
    case Type::uint64:  return read_as<T, std::uint64_t>(entry);
    case Type::int8:    return read_as<T, std::int8_t>(entry);
    case Type::int16:   return read_as<T, std::int16_t>(entry);
    case Type::int32:   return read_as<T, std::int32_t>(entry);
    case Type::int64:   return read_as<T, std::int64_t>(entry);
    case Type::float32: return read_as<T, float>(entry);
    case Type::float64: return read_as<T, double>(entry);
  }
  // clang-format on
  return {};  // The index was checked.
}

template std::vector<char> ContainerReader::read(const Entry&) const;
template std::vector<std::int32_t> ContainerReader::read(const Entry&) const;
template std::vector<std::uint32_t> ContainerReader::read(const Entry&) const;
template std::vector<std::int64_t> ContainerReader::read(const Entry&) const;
template std::vector<std::uint64_t> ContainerReader::read(const Entry&) const;
template std::vector<double> ContainerReader::read(const Entry&) const;

std::string ContainerReader::read_bytes(const Entry& entry) const {
  std::string bytes(bytes_in(entry), '\0');
  read_part(entry, 0, std::as_writable_bytes(std::span(bytes)));
  return bytes;
}

void ContainerReader::read_part(const Entry& entry, std::uint64_t first,
                                std::span<std::byte> part) const {
  read_into(entry.location + first, part);
}

std::uint64_t ContainerReader::bytes_in(const Entry& entry) {
  return entry.rows * entry.columns * size_of(entry.type);
}

ContainerWriter::ContainerWriter(const std::filesystem::path& path, std::string_view schema,
                                 Version schema_version, Existing existing)
    : file_(path, existing) {
  if (file_.size() > 0) {
    reopen();
    return;
  }
  magic.copy(header_.magic.data(), header_.magic.size());
  schema.copy(header_.schema.data(), header_.schema.size() - 1);
  std::ranges::copy("Warpstep " WARPSTEP_VERSION, header_.application.begin());
  header_.schema_version = schema_version;
  header_.file_version = {.minor = 0, .major = 2};

  // Until the first frame, a block of zeros is both the empty index and the empty list of names.
  header_.index_location = header_.names_location = sizeof(Header);
  header_.index_entries = header_.names_segments = 1;
  std::array<std::byte, sizeof(Header) + name_segment> start{};
  std::memcpy(start.data(), &header_, sizeof(Header));
  file_.append(start);
}

void ContainerWriter::reopen() {
  file_.read(0, std::as_writable_bytes(std::span(&header_, 1)));
  std::string block(header_.names_segments * name_segment, '\0');
  file_.read(header_.names_location, std::as_writable_bytes(std::span(block)));
  for (const char* name = block.c_str(); *name != '\0'; name += std::strlen(name) + 1) {
    number_of(name);
  }
  stored_names_ = names_.size();
  if (names_.empty()) return;

  std::vector<Entry> earliest(std::min<std::uint64_t>(header_.index_entries, names_.size()));
  file_.read(header_.index_location, std::as_writable_bytes(std::span(earliest)));
  for (const Entry& entry : earliest) {
    if (entry.frame == 0) first_.emplace(entry.name, entry);
  }
  Entry last{};
  file_.read(header_.index_location + (header_.index_entries - 1) * sizeof(Entry),
             std::as_writable_bytes(std::span(&last, 1)));
  frames_ = last.frame + 1;
}

std::uint16_t ContainerWriter::number_of(const std::string& name) {
  if (const auto known = numbers_.find(name); known != numbers_.end()) return known->second;
  if (names_.size() == max_names) {
    throw RunError(
        fmt::format("GSD holds at most {} names of chunks. Log fewer values.", max_names));
  }
  names_.push_back(name);
  return numbers_.emplace(name, names_.size() - 1).first->second;
}

void ContainerWriter::write(const Chunk& chunk) {
  const std::size_t row_size = chunk.columns * size_of(chunk.type);
  if (has_written(chunk.name) || chunk.name.empty() || row_size == 0 ||
      chunk.size() % row_size != 0) {
    throw std::invalid_argument(fmt::format("GSD chunk {} is repeated or malformed", chunk.name));
  }
  const std::uint16_t name = number_of(chunk.name);
  present_[name] = {.frame = frames_,
                    .rows = chunk.size() / row_size,
                    .location = append(chunk.bytes),
                    .columns = chunk.columns,
                    .name = name,
                    .type = chunk.type,
                    .flags = 0};
  if (chunk.blank == 0) return;
  flush();
  file_.resize(file_.size() + chunk.blank);
}

bool ContainerWriter::has_written(std::string_view name) const {
  return find(present_, name) != nullptr;
}

bool ContainerWriter::first_has(std::string_view name) const {
  return find(first_, name) != nullptr;
}

bool ContainerWriter::repeats_first(const Chunk& chunk) {
  const Entry* entry = find(first_, chunk.name);
  if (entry == nullptr || entry->type != chunk.type || entry->columns != chunk.columns ||
      entry->rows * entry->columns * size_of(entry->type) != chunk.bytes.size()) {
    return false;
  }
  const auto [first, fresh] = first_bytes_.try_emplace(entry->name, chunk.bytes.size());
  if (fresh) file_.read(entry->location, first->second);
  return chunk.bytes.empty() ||
         std::memcmp(first->second.data(), chunk.bytes.data(), chunk.bytes.size()) == 0;
}

const Entry* ContainerWriter::find(const Entries& entries, std::string_view name) const {
  const auto number = numbers_.find(name);
  const auto found = number == numbers_.end() ? entries.end() : entries.find(number->second);
  return found == entries.end() ? nullptr : &found->second;
}

std::uint64_t ContainerWriter::append(std::span<const std::byte> bytes) {
  if (constexpr std::size_t small = 1 << 16; gathered_.size() + bytes.size() > small) {
    flush();
    return file_.append(bytes);
  }
  gathered_.insert(gathered_.end(), bytes.begin(), bytes.end());
  return file_.size() + gathered_.size() - bytes.size();
}

void ContainerWriter::flush() { file_.append(std::exchange(gathered_, {})); }

void ContainerWriter::end_frame() {
  if (present_.empty()) throw std::invalid_argument("A GSD frame needs a chunk");
  if (names_.size() > stored_names_) store_names();
  store_index();
  file_.overwrite(0, std::as_bytes(std::span(&header_, 1)));
  if (frames_++ == 0) first_ = present_;
  present_.clear();
}

void ContainerWriter::store_names() {
  std::string block;
  for (const std::string& name : names_) block += name + '\0';
  header_.names_segments = block.size() / name_segment + 1;
  block.resize(header_.names_segments * name_segment);
  header_.names_location = append(bytes_of(block));
  stored_names_ = names_.size();
}

/// The index has room for a power of two of entries, and moves to the end when that is used up.
void ContainerWriter::store_index() {
  std::vector<Entry> added;
  added.reserve(present_.size());
  for (const auto& [name, entry] : present_) added.push_back(entry);
  const std::uint64_t stored = frames_ == 0 ? 0 : header_.index_entries;
  const std::uint64_t entries = stored + present_.size();
  flush();
  if (stored == 0 || entries > std::bit_ceil(stored)) {
    // Readers map the index into memory, so it is aligned.
    const std::uint64_t location = file_.size() + -file_.size() % sizeof(Entry);
    file_.resize(location + std::bit_ceil(entries) * sizeof(Entry));
    std::vector<std::byte> piece;
    for (std::uint64_t moved = 0; moved < stored * sizeof(Entry); moved += piece.size()) {
      piece.resize(std::min<std::uint64_t>(stored * sizeof(Entry) - moved, 1 << 16));
      file_.read(header_.index_location + moved, piece);
      file_.overwrite(location + moved, piece);
    }
    header_.index_location = location;
  }
  file_.overwrite(header_.index_location + stored * sizeof(Entry), bytes_of(added));
  // The header hides the spare room, or a reader could see a frame whose entries are half written.
  header_.index_entries = entries;
}

}  // namespace warpstep::io::gsd
