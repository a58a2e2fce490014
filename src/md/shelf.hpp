#pragma once

#include <array>
#include <cstddef>
#include <cstring>
#include <deque>
#include <span>
#include <type_traits>
#include <vector>

namespace warpstep::md {

/// Owns arrays where a device can read them, so that a table's view is made once for all devices.
class Shelf {
 public:
  Shelf() = default;
  Shelf(const Shelf&) = delete;
  Shelf& operator=(const Shelf&) = delete;
  virtual ~Shelf() = default;

  /// Null for an empty array.
  template <class T>
  T* keep(const std::vector<T>& values) {
    static_assert(std::is_trivially_copyable_v<T> && alignof(T) <= alignment);
    if (values.empty()) return nullptr;
    bytes_ += values.size() * sizeof(T);
    return static_cast<T*>(copy(std::as_bytes(std::span(values))));
  }

  [[nodiscard]] std::size_t bytes() const { return bytes_; }

 protected:
  static constexpr std::size_t alignment = 64;

 private:
  virtual void* copy(std::span<const std::byte> bytes) = 0;

  std::size_t bytes_ = 0;
};

class HostShelf final : public Shelf {
 private:
  struct alignas(alignment) Line {
    std::array<std::byte, alignment> bytes;
  };

  void* copy(std::span<const std::byte> bytes) override {
    std::vector<Line>& array = arrays_.emplace_back((bytes.size() + alignment - 1) / alignment);
    return std::memcpy(array.data(), bytes.data(), bytes.size());
  }

  std::deque<std::vector<Line>> arrays_;
};

}  // namespace warpstep::md
