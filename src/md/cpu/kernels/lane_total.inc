// Exact sums over the system, a vector of terms at a time.

WARPSTEP_INLINE std::int64_t sum_of_lanes(Integers<double> terms) {
  return hn::GetLane(hn::SumOfLanes(fixed_tag<double>, terms));
}

/// A `Total` in each lane.
class LaneTotal {
 public:
  /// Adds terms rounded to whole numbers. Returns the lanes that are past summing, as bits.
  WARPSTEP_INLINE unsigned add(Pack<double> terms) {
    const Pack<double> shift(0x1.8p52);
    const Mask<double> held = abs(terms) < Pack<double>(power_of_two(32 * digit_count));
    Pack<double> rest = select(held, terms, Pack<double>(0));
    // Taking off the nearest multiple of each digit's weight is exact, and only the last rounds.
    for (int digit = digit_count - 1; digit >= 0; --digit) {
      const Pack<double> part = rest * Pack<double>(power_of_two(-32 * digit));
      std::int64_t* sums = digits_[digit].data();
      hn::Store(load(sums) + to_quanta(part), fixed_tag<double>, sums);
      rest = fma((part + shift) - shift, Pack<double>(-power_of_two(32 * digit)), rest);
    }
    return to_bits<double>(hn::Not(held));
  }

  WARPSTEP_INLINE void add_to(Total& total) const {
    for (int digit = 0; digit < digit_count; ++digit) {
      total.digits[digit] += sum_of_lanes(load(digits_[digit].data()));
    }
  }

 private:
  static constexpr int digit_count = std::tuple_size_v<decltype(Total::digits)>;

  alignas(
      Integers<double>) std::array<std::array<std::int64_t, lanes<double>>, digit_count> digits_{};
};

/// The smallest of `smallest` and the ids in the lanes whose bits are set.
template <class Id>
std::uint32_t smallest_id(std::uint32_t smallest, const Id* ids, unsigned bits) {
  for (; bits != 0; bits &= bits - 1)
    smallest = std::min(smallest, static_cast<std::uint32_t>(ids[std::countr_zero(bits)]));
  return smallest;
}
