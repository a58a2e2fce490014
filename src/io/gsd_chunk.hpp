#pragma once

#include <cstddef>
#include <cstdint>
#include <ranges>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>

namespace warpstep::io::gsd {

/// The element types of the GSD container, with the numbers that files use.
enum class Type : std::uint8_t {
  uint8 = 1,
  uint16,
  uint32,
  uint64,
  int8,
  int16,
  int32,
  int64,
  float32,
  float64,
  character,
};

template <class T>
requires std::is_arithmetic_v<T>
consteval Type type_of() {
  using enum Type;
  constexpr std::size_t size = sizeof(T);
  if (std::is_floating_point_v<T>) return size == 4 ? float32 : float64;
  if (std::is_signed_v<T>) return size == 1 ? int8 : size == 2 ? int16 : size == 4 ? int32 : int64;
  return size == 1 ? uint8 : size == 2 ? uint16 : size == 4 ? uint32 : uint64;
}

/// A named table to be written, in row-major order. It refers to its values and does not own them.
struct Chunk {
  std::string name;
  Type type = Type::uint8;
  std::uint32_t columns = 1;
  std::span<const std::byte> bytes;
  /// So many bytes of zeros follow those, as room for a table that is filled in later.
  std::uint64_t blank = 0;

  [[nodiscard]] std::uint64_t size() const { return bytes.size() + blank; }
};

/// A chunk of `T` over an array whose elements are each one row: `T` itself, or several of them as
/// in `Vec3<T>`. For example `chunk_of<std::int64_t>("warpstep/fractions", vectors)`.
template <class T, std::ranges::contiguous_range Rows>
[[nodiscard]] Chunk chunk_of(std::string_view name, const Rows& rows) {
  using Row = std::ranges::range_value_t<Rows>;
  static_assert(std::is_trivially_copyable_v<Row> && sizeof(Row) % sizeof(T) == 0);
  return {.name = std::string(name),
          .type = type_of<T>(),
          .columns = sizeof(Row) / sizeof(T),
          .bytes = std::as_bytes(std::span(rows))};
}

}  // namespace warpstep::io::gsd
