#include "md/ranks/route.hpp"

namespace warpstep::md::ranks {
namespace {

template <class Parcel, class Byte>
std::vector<Parcel> parcels_in(Byte* box, const Shares& shares, std::size_t size, int own_rank) {
  std::vector<Parcel> parcels;
  for (int rank = 0; rank + 1 < std::ssize(shares); ++rank) {
    const std::size_t bytes = (shares[rank + 1] - shares[rank]) * size;
    if (rank == own_rank || bytes == 0) continue;
    parcels.push_back({rank, box, bytes});
    box += bytes;
  }
  return parcels;
}

}  // namespace

Shares answer_to(const Shares& sent, parallel::Communicator& ranks) {
  std::vector<std::int64_t> counts(ranks.size());
  for (int rank = 0; rank < ranks.size(); ++rank) counts[rank] = sent[rank + 1] - sent[rank];
  Shares received = {0};
  for (const std::int64_t count : ranks.transpose(counts)) {
    received.push_back(received.back() + static_cast<std::uint32_t>(count));
  }
  return received;
}

std::unique_ptr<parallel::Transfer> post(parallel::Communicator& ranks, std::size_t size,
                                         const Boxes& boxes, const Shares& sent,
                                         const Shares& received) {
  return ranks.begin_exchange(
      parcels_in<parallel::Outgoing>(static_cast<const std::byte*>(boxes.out_for_mpi), sent, size,
                                     ranks.rank()),
      parcels_in<parallel::Incoming>(static_cast<std::byte*>(boxes.in_for_mpi), received, size,
                                     ranks.rank()));
}

}  // namespace warpstep::md::ranks
