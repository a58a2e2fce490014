// The random numbers of core/philox.hpp and md/noise.hpp, a vector at a time.

constexpr hn::ScalableTag<std::uint64_t> words_tag;
/// Each lane holds one word in its lower half, and anything in its upper.
using Words = hn::Vec<hn::ScalableTag<std::uint64_t>>;

WARPSTEP_INLINE Words word_product(Words words, std::uint32_t factor) {
  constexpr hn::ScalableTag<std::uint32_t> halves;
  return hn::MulEven(hn::BitCast(halves, words), hn::Set(halves, factor));
}

WARPSTEP_INLINE std::array<Words, 4> philox_words(std::uint64_t key, std::uint64_t step,
                                                  Words first_ids, Words second_ids) {
  std::array<Words, 4> counter = {hn::Set(words_tag, step), hn::Set(words_tag, step >> 32),
                                  first_ids, second_ids};
  Words key_low = hn::Set(words_tag, key), key_high = hn::Set(words_tag, key >> 32);
  for (int round = 0; round < 10; ++round) {
    const Words first = word_product(counter[0], 0xD2511F53);
    const Words second = word_product(counter[2], 0xCD9E8D57);
    counter = {hn::Xor(hn::ShiftRight<32>(second), hn::Xor(counter[1], key_low)), second,
               hn::Xor(hn::ShiftRight<32>(first), hn::Xor(counter[3], key_high)), first};
    key_low = key_low + hn::Set(words_tag, 0x9E3779B9);
    key_high = key_high + hn::Set(words_tag, 0xBB67AE85);
  }
  return counter;
}

/// `RandomStream::bits` for each lane, read as signed integers.
template <class Real>
WARPSTEP_INLINE std::array<Pack<Real>, 4> signed_words(const RandomStream& stream,
                                                       std::int64_t step, Integers<Real> first_ids,
                                                       Integers<Real> second_ids) {
  const Words first = hn::BitCast(words_tag, first_ids),
              second = hn::BitCast(words_tag, second_ids);
  std::array<Words, 4> even = philox_words(stream.key(), step, first, second);
  std::array<Words, 4> odd = even;
  if constexpr (std::is_same_v<Real, float>) {
    odd = philox_words(stream.key(), step, hn::ShiftRight<32>(first), hn::ShiftRight<32>(second));
  }
  const auto word = [&](std::size_t number) __attribute__((always_inline)) {
    const Integers<Real> upper = hn::BitCast(fixed_tag<Real>, hn::ShiftLeft<32>(odd[number]));
    if constexpr (std::is_same_v<Real, float>) {
      return to_real<Real>(hn::OddEven(upper, hn::BitCast(fixed_tag<Real>, even[number])));
    } else {
      return to_real<Real>(hn::ShiftRight<32>(upper));
    }
  };
  return {word(0), word(1), word(2), word(3)};
}

template <class Real>
WARPSTEP_INLINE Pack<Real> normal_radius(Pack<Real> word) {
  using P = Pack<Real>;
  const P uniform = (word + select(word < P(0), P(0x1p32 + 0.5), P(0.5))) * P(0x1p-32);
  return sqrt(max(P(-2) * log(uniform), P(0)));
}

/// `normal_vector` for each lane.
template <class Real>
HWY_NOINLINE Vec3<Pack<Real>> normal_vectors(const RandomStream& stream, std::int64_t step,
                                             Integers<Real> ids) {
  std::array<Pack<Real>, 4> words =
      signed_words<Real>(stream, step, ids, hn::Zero(fixed_tag<Real>));
  const Pack<Real> to_angle(std::numbers::pi * 0x1p-31), first = normal_radius(words[0]);
  return {first * cos(words[1] * to_angle), first * sin(words[1] * to_angle),
          normal_radius(words[2]) * cos(words[3] * to_angle)};
}
