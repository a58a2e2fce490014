#pragma once

#include <cstddef>
#include <span>
#include <tuple>
#include <type_traits>
#include <utility>
#include <variant>
#include <vector>

namespace warpstep::parallel {

/// Values on their way to another rank of the same build, taken in the order in which they were
/// put.
///
/// It carries what is trivially copyable, and strings, vectors, maps, pairs, tuples, optionals and
/// variants of what it carries. Any other type needs a `fields(T&)` in its own namespace that ties
/// its members. Written with a structured binding, that fails to compile once a member is added.
class Message {
 public:
  template <class... Values>
  static Message of(const Values&... values) {
    Message message;
    message.put(values...);
    return message;
  }

  template <class... Values>
  void put(const Values&... values) {
    (put_one(values), ...);
  }

  template <class First, class... Rest>
  void take(First& first, Rest&... rest) {
    take_one(first);
    (take_one(rest), ...);
  }

  template <class T>
  T take() {
    T value{};
    take_one(value);
    return value;
  }

  [[nodiscard]] std::vector<std::byte>& bytes() { return bytes_; }
  [[nodiscard]] const std::vector<std::byte>& bytes() const { return bytes_; }

 private:
  /// A tuple of references may count as trivially copyable, but is never copied as bytes.
  template <class T>
  static constexpr bool is_flat = std::is_trivially_copyable_v<T> && !requires {
    std::tuple_size<T>::value;
  };

  template <class T>
  static constexpr bool is_flat_array = requires(T array) {
    array.data();
    requires std::is_trivially_copyable_v<typename T::value_type>;
  };

  template <class T>
  void put_one(const T& value) {
    static_assert(!std::is_pointer_v<T>);
    if constexpr (requires(T & own) { fields(own); }) {
      put_one(fields(const_cast<T&>(value)));  // NOLINT(*-const-cast): they are only read.
    } else if constexpr (is_flat<T>) {
      append(std::as_bytes(std::span(&value, 1)));
    } else if constexpr (requires { std::tuple_size<T>::value; }) {
      std::apply([this](const auto&... parts) { this->put(parts...); }, value);
    } else if constexpr (requires { value.has_value(); }) {
      put(value.has_value());
      if (value) put(*value);
    } else if constexpr (requires { value.index(); }) {
      put(value.index());
      std::visit([this](const auto& held) { this->put(held); }, value);
    } else if constexpr (is_flat_array<T>) {
      put(value.size());
      append(std::as_bytes(std::span(value)));
    } else {
      put(value.size());
      for (const auto& element : value) put(element);
    }
  }

  template <class T>
  void take_one(T& value) {
    if constexpr (requires { fields(value); }) {
      auto members = fields(value);
      take_one(members);
    } else if constexpr (is_flat<T>) {
      extract(std::as_writable_bytes(std::span(&value, 1)));
    } else if constexpr (requires { std::tuple_size<T>::value; }) {
      std::apply([this](auto&... parts) { this->take(parts...); }, value);
    } else if constexpr (requires { value.has_value(); }) {
      value.reset();
      if (take<bool>()) value = take<typename T::value_type>();
    } else if constexpr (requires { value.index(); }) {
      take_alternative(value, take<std::size_t>());
    } else if constexpr (requires { typename T::mapped_type; }) {
      const auto entries =
          take<std::vector<std::pair<typename T::key_type, typename T::mapped_type>>>();
      value = T(entries.begin(), entries.end());
    } else {
      value.resize(take<std::size_t>());
      if constexpr (is_flat_array<T>) {
        extract(std::as_writable_bytes(std::span(value)));
      } else if constexpr (std::is_same_v<T, std::vector<bool>>) {
        for (auto&& flag : value) flag = take<bool>();
      } else {
        for (auto& element : value) take(element);
      }
    }
  }

  template <std::size_t Index = 0, class Variant>
  void take_alternative(Variant& value, std::size_t index) {
    if constexpr (Index < std::variant_size_v<Variant>) {
      if (index != Index) return take_alternative<Index + 1>(value, index);
      take(value.template emplace<Index>());
    }
  }

  void append(std::span<const std::byte> more);
  void extract(std::span<std::byte> into);

  std::vector<std::byte> bytes_;
  std::size_t taken_ = 0;
};

}  // namespace warpstep::parallel
