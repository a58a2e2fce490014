#include "parallel/all_gather.hpp"

#include <algorithm>
#include <vector>

#include "parallel/equal_share.hpp"

namespace warpstep::parallel {

// Bruck et al. 1997, IEEE Trans. Parallel Distrib. Syst. 8, 1143. A rank holds the shares of a run
// of ranks that starts with itself, and each round makes that run `radix` times as long.
void all_gather(Communicator& ranks, void* items, std::size_t count, std::size_t item_bytes) {
  constexpr int radix = 16;
  const int size = ranks.size();
  const auto offset = [&](int rank) { return equal_share(count, rank, size).first * item_bytes; };
  const auto add_run = [&](auto& parcels, int partner, int first, int length) {
    const auto add = [&](int from, int to) {
      if (offset(from) == offset(to)) return;
      parcels.push_back(
          {partner, static_cast<std::byte*>(items) + offset(from), offset(to) - offset(from)});
    };
    add(first, std::min(first + length, size));
    add(0, std::max(first + length - size, 0));
  };

  std::vector<Outgoing> sends;
  std::vector<Incoming> receives;
  for (int held = 1; held < size; held *= radix) {
    sends.clear();
    receives.clear();
    for (int distance = held; distance < std::min(size, held * radix); distance += held) {
      const int length = std::min(held, size - distance);
      const int ahead = (ranks.rank() + distance) % size;
      add_run(sends, (ranks.rank() + size - distance) % size, ranks.rank(), length);
      add_run(receives, ahead, ahead, length);
    }
    ranks.exchange(sends, receives);
  }
}

}  // namespace warpstep::parallel
