#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include "io/gsd_chunk.hpp"

namespace warpstep::io::gsd {
class ContainerReader;
struct Entry;
}  // namespace warpstep::io::gsd

namespace warpstep::run {

/// Named values, bit for bit. One function both stores a state and loads it:
///
///     void serialize(Archive& archive, State& state) {
///       archive("step", state.step);
///       archive("velocities", state.velocities);
///       archive.as<double>("control", state.control);
///     }
///
/// A value is a number, a flag, an enum, a Vec3 or a std::array; a vector, a string or an optional
/// of those. What is empty is not stored. Loading throws InputError for a value that is missing,
/// has another size, or is a flag other than 0 or 1. The caller checks that the values suit one
/// another.
class Archive {
 public:
  /// Empty, and stores. The other two load, and throw InputError for what is damaged.
  Archive() = default;
  static Archive from_bytes(std::string_view bytes);
  /// The chunks `warpstep/state/NAME` of a GSD file. Large ones stay in it until they are loaded.
  static Archive from_file(const std::filesystem::path& path);

  [[nodiscard]] bool loading() const { return !source_.empty(); }
  [[nodiscard]] bool has(std::string_view name) const { return items_.contains(name); }

  template <class Value>
  void operator()(std::string_view name, Value&& value) {
    as<typename Number<std::remove_cvref_t<Value>>::Type>(name, value);
  }

  /// The same for structs that consist of `Element`s, with no padding.
  template <class Element, class Value>
  void as(std::string_view name, Value& value) {
    if (!loading()) return store<Element>(name, value);
    if constexpr (std::is_const_v<Value>) {
      refuse(name);
    } else {
      load(name, value);
    }
  }

  /// The same for a count. One that is negative, or that a sum could overflow, is not loaded.
  void count(std::string_view name, std::int64_t& value);

  /// Loads a value that has no place yet.
  template <class Value>
  [[nodiscard]] Value get(std::string_view name) const {
    Value value{};
    load(name, value);
    return value;
  }

  /// Loads a value in parts. One that is missing has no bytes.
  [[nodiscard]] std::size_t bytes_in(std::string_view name) const;
  void load_part(std::string_view name, std::size_t first, std::span<std::byte> part) const;

  /// Stores the version of what follows, or returns the stored one and refuses a later.
  std::uint32_t version(std::string_view name, std::uint32_t present);
  /// Throws InputError: the value does not fit the rest.
  [[noreturn]] void refuse(std::string_view name) const;
  /// Refuses a value that was loaded and does not fit. Storing never fails.
  void require(bool fits, std::string_view name) const {
    if (loading() && !fits) refuse(name);
  }

  // These two are for an archive that stores.
  /// With a version and a checksum.
  [[nodiscard]] std::string bytes() const;
  /// They refer to the archive.
  [[nodiscard]] std::vector<io::gsd::Chunk> chunks() const;

  /// As `chunks` would give a list that was stored, but with no copy: it refers to the list.
  template <class List>
  [[nodiscard]] static io::gsd::Chunk chunk_for(std::string_view name, const List& list) {
    return io::gsd::chunk_of<typename Number<List>::Type>(chunk_name(name), list);
  }

 private:
  static std::string chunk_name(std::string_view name);

  struct Item {
    io::gsd::Type type = io::gsd::Type::uint8;
    std::uint32_t columns = 1;
    std::string bytes;
    const io::gsd::Entry* in_file = nullptr;  ///< In place of the bytes.
  };

  template <class Value>
  struct Number : std::conditional_t<std::is_enum_v<Value>, std::underlying_type<Value>,
                                     std::type_identity<Value>> {
    using Type = typename Number::type;
  };
  template <template <class...> class Holder, class Value, class... Rest>
  struct Number<Holder<Value, Rest...>> : Number<Value> {};
  template <template <class, std::size_t> class Holder, class Value, std::size_t Size>
  struct Number<Holder<Value, Size>> : Number<Value> {};

  template <class Value>
  static constexpr bool is_list = requires(Value list) {
    list.resize(0);
  };
  template <class Value>
  static constexpr bool is_optional = requires(Value maybe) {
    maybe.has_value();
  };

  template <class Element, class Value>
  void store(std::string_view name, const Value& value) {
    if constexpr (std::is_same_v<Value, std::vector<bool>>) {
      store<Element>(name, std::vector<std::uint8_t>(value.begin(), value.end()));
    } else if constexpr (is_list<Value> || requires { value.subspan(0); }) {
      put(io::gsd::chunk_of<Element>(name, value));
    } else if constexpr (is_optional<Value>) {
      if (value) store<Element>(name, *value);
    } else {
      put(io::gsd::chunk_of<Element>(name, std::span(&value, 1)));
    }
  }

  template <class Value>
  void load(std::string_view name, Value& value) const {
    const std::size_t size = bytes_in(name);
    std::string flags;
    if constexpr (std::is_same_v<typename Number<Value>::Type, bool>) flags = flags_in(name);
    if constexpr (std::is_same_v<Value, std::vector<bool>>) {
      value.assign(flags.begin(), flags.end());
    } else if constexpr (is_list<Value>) {
      if (size % sizeof(value[0]) != 0) refuse(name);
      value.resize(size / sizeof(value[0]));
      load_part(name, 0, std::as_writable_bytes(std::span(value)));
    } else if constexpr (is_optional<Value>) {
      value.reset();
      if (size > 0) load(name, value.emplace());
    } else {
      if (size != sizeof(Value)) refuse(name);
      load_part(name, 0, std::as_writable_bytes(std::span(&value, 1)));
    }
  }

  void put(const io::gsd::Chunk& chunk);
  /// Refuses a byte that is neither 0 nor 1.
  [[nodiscard]] std::string flags_in(std::string_view name) const;

  std::string source_;  ///< Names what is loaded, in messages.
  std::map<std::string, Item, std::less<>> items_;
  std::shared_ptr<const io::gsd::ContainerReader> file_;  ///< If any item is still in it.
};

}  // namespace warpstep::run
