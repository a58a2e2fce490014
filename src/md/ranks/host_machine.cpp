#include "md/ranks/host_machine.hpp"

#include <array>
#include <utility>

namespace warpstep::md::ranks {

void HostMachine::sort(Indices& keys, Indices& values, std::uint64_t limit) {
  constexpr int digit_bits = 11;
  Indices spare_keys = make<std::uint32_t>(keys.size());
  Indices spare_values = make<std::uint32_t>(keys.size());
  for (int shift = 0; limit > std::uint64_t{1} << shift; shift += digit_bits) {
    const std::uint32_t* from = keys.data();
    const auto digit = [=](std::size_t index) {
      return (from[index] >> shift) % (1U << digit_bits);
    };
    std::array<std::uint32_t, 1U << digit_bits> next{};
    for (std::size_t index = 0; index < keys.size(); ++index) ++next[digit(index)];
    std::exclusive_scan(next.begin(), next.end(), next.begin(), 0U);
    for (std::size_t index = 0; index < keys.size(); ++index) {
      const std::uint32_t place = next[digit(index)]++;
      spare_keys.data()[place] = from[index];
      spare_values.data()[place] = values.data()[index];
    }
    std::swap(keys, spare_keys);
    std::swap(values, spare_values);
  }
}

}  // namespace warpstep::md::ranks
