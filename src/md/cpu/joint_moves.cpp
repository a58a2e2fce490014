#include "md/cpu/joint_moves.hpp"

#include <algorithm>
#include <bit>

#include "md/ranks/part.hpp"

namespace warpstep::md::cpu {

void count_in_halves(Total& own, const Total& with_ghosts) {
  own.merge(own);
  own.merge(with_ghosts);
}

void halve(Total& even) {
  for (std::size_t digit = even.digits.size() - 1; digit > 0; --digit) {
    even.digits[digit - 1] += (even.digits[digit] & 1) << 32;
    even.digits[digit] >>= 1;
  }
  even.digits[0] >>= 1;
}

// Numbers that are not negative are in the order of their bits.
JointMoves::JointMoves(parallel::Communicator& ranks, const Moves& own, double skin,
                       std::uint32_t wanted, const Vec3<Total>* with_ghosts)
    : ranks_(ranks),
      most_{std::bit_cast<std::int64_t>(own.farthest2), own.outgrown, ~own.blown_up,
            -std::bit_cast<std::int64_t>(skin)},
      virial_axes_(with_ghosts != nullptr ? 3 : 0) {
  for (int axis = 0; axis < virial_axes_; ++axis) {
    count_in_halves(sums_.emplace_back(own.virial[axis]), (*with_ghosts)[axis]);
  }
  sums_.insert(sums_.end(), own.sums.begin(), own.sums.begin() + std::bit_width(wanted));
  transfers_.push_back(ranks.begin_reduce(most_, parallel::Reduction::max));
  if (sums_.empty()) return;
  transfers_.push_back(ranks.begin_reduce(ranks::digits_of(sums_), parallel::Reduction::sum));
}

void JointMoves::move_on() {
  for (const auto& transfer : transfers_) transfer->done();
}

double JointMoves::thinnest_skin() const { return std::bit_cast<double>(-most_[3]); }

Moves JointMoves::finish() {
  for (const auto& transfer : transfers_) ranks_.wait(*transfer);
  Moves all{.farthest2 = std::bit_cast<double>(most_[0]),
            .outgrown = most_[1] != 0,
            .blown_up = ~static_cast<std::uint32_t>(most_[2])};
  for (int axis = 0; axis < virial_axes_; ++axis) halve(all.virial[axis] = sums_[axis]);
  std::copy(sums_.begin() + virial_axes_, sums_.end(), all.sums.begin());
  return all;
}

}  // namespace warpstep::md::cpu
