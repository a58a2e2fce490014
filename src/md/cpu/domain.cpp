#include "md/cpu/domain.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <utility>

namespace warpstep::md::cpu {

void Moves::merge(const Moves& other, std::uint32_t wanted) {
  for (; wanted != 0; wanted &= wanted - 1) {
    sums[std::countr_zero(wanted)].merge(other.sums[std::countr_zero(wanted)]);
  }
  for (int axis = 0; axis < 3; ++axis) virial[axis].merge(other.virial[axis]);
  farthest2 = std::max(farthest2, other.farthest2);
  outgrown = outgrown || other.outgrown;
  blown_up = std::min(blown_up, other.blown_up);
}

template <class Real>
void Domain<Real>::assign_sums(std::size_t row_size, std::size_t cluster_size) {
  constexpr std::uint32_t none = std::numeric_limits<std::uint32_t>::max();
  const int cluster_bits = std::countr_zero(cluster_size);
  const std::size_t rows_in_cluster = cluster_size / row_size;
  const auto place_size = static_cast<std::uint32_t>(3 * row_size * cluster_size);
  std::vector<std::uint32_t> vacant;
  std::uint32_t used = with_ghosts ? place_size : 0;

  halo.clear();
  for (std::size_t first_row = 0; first_row < rows(); first_row += rows_in_cluster) {
    const std::span own(tiles.data() + row_starts[first_row],
                        tiles.data() + row_starts[first_row + rows_in_cluster]);
    if (with_ghosts) {
      for (Tile& tile : own) tile.sums = 0;
      if (!are_bare(first_row, rows_in_cluster)) halo.push_back(own.front());
      continue;
    }
    for (Tile& tile : own) {
      const std::size_t cluster = tile.cluster >> cluster_bits;
      if (cluster >= sums_of_cluster_.size()) sums_of_cluster_.resize(cluster + 1, none);
      std::uint32_t& place = sums_of_cluster_[cluster];
      if (place == none) {
        if (vacant.empty()) vacant.push_back(std::exchange(used, used + place_size));
        place = vacant.back();
        vacant.pop_back();
        if (tile.cluster >= particles.end) halo.push_back({tile.cluster, place});
      }
      tile.sums = place;
    }
    vacant.push_back(std::exchange(sums_of_cluster_[own.front().cluster >> cluster_bits], none));
  }

  if (!with_ghosts) {
    for (const Tile& tile : halo) sums_of_cluster_[tile.cluster >> cluster_bits] = none;
    std::ranges::sort(halo, {}, &Tile::cluster);
  }
  sums.resize(used, bias);
  for (int axis = 0; axis < 3; ++axis) halo_forces[axis].resize(halo.size() * cluster_size);
  seconds = std::numeric_limits<double>::infinity();
}

template <class Real>
void Domain<Real>::add_wide(std::size_t index, std::uint32_t id, const Vec3d& term) {
  if (!ForceSum::holds(term.x) || !ForceSum::holds(term.y) || !ForceSum::holds(term.z)) {
    unsummable = std::min(unsummable, id);
    return;
  }
  Vec3<ForceSum>& sum = wide_given[index];
  for (int axis = 0; axis < 3; ++axis) sum[axis].add(term[axis]);
}

template <class Real>
Vec3<Real> Domain<Real>::force(const Particles<Real>& all, std::size_t index) const {
  const Vec3<Fixed<Real>> narrow = element(all.forces, index);
  const auto wide = wide_taken.find(index);
  if (wide == wide_taken.end()) return vec_cast<Real>(narrow);
  Vec3<Real> total{};
  for (int axis = 0; axis < 3; ++axis) {
    ForceSum sum = wide->second[axis];
    sum.add(std::int64_t{narrow[axis]});
    total[axis] = static_cast<Real>(sum.value());
  }
  return total;
}

template <class Real>
std::size_t Domain<Real>::memory() const {
  return bytes_held(tiles, masks, row_starts, halo, sums, sums_of_cluster_, tile_of_cluster) +
         3 * bytes_held(halo_forces.x) + near.memory();
}

template <class Real>
void share_equally(std::span<Domain<Real>> domains, std::size_t size) {
  const auto cut = [&](std::size_t number) {
    return size / max_lanes * number / domains.size() * max_lanes;
  };
  for (std::size_t number = 0; number < domains.size(); ++number) {
    domains[number].particles = {cut(number), cut(number + 1)};
  }
}

template <class Real>
bool shares_are_uneven(std::span<const Domain<Real>> domains) {
  double total = 0, slowest = 0;
  for (const Domain<Real>& domain : domains) {
    total += domain.seconds;
    slowest = std::max(slowest, domain.seconds);
  }
  return slowest > 1.05 * total / static_cast<double>(domains.size());
}

template <class Real>
void share_by_time(std::span<Domain<Real>> domains) {
  double total = 0;
  for (const Domain<Real>& domain : domains) total += domain.seconds;
  if (!std::isfinite(total) || total == 0) return;

  const std::size_t size = domains.back().particles.end;
  std::vector<std::size_t> cuts = {0};
  auto holder = domains.begin();
  double before = 0;  // The time of the domains before `holder`.
  for (std::size_t number = 1; number < domains.size(); ++number) {
    const double wanted = total * static_cast<double>(number) / static_cast<double>(domains.size());
    for (; before + holder->seconds < wanted; ++holder) before += holder->seconds;
    const double even =
        static_cast<double>(holder->particles.begin) +
        static_cast<double>(holder->particles.size()) * (wanted - before) / holder->seconds;
    // Going half way damps the noise of the clock.
    const double damped = (even + static_cast<double>(domains[number].particles.begin)) / 2;
    cuts.push_back(std::clamp(static_cast<std::size_t>(std::lround(damped / max_lanes)) * max_lanes,
                              cuts.back() + max_lanes,
                              size - (domains.size() - number) * max_lanes));
  }
  cuts.push_back(size);
  for (std::size_t number = 0; number < domains.size(); ++number) {
    domains[number].particles = {cuts[number], cuts[number + 1]};
  }
}

template struct Domain<float>;
template struct Domain<double>;
template void share_equally(std::span<Domain<float>>, std::size_t);
template void share_equally(std::span<Domain<double>>, std::size_t);
template bool shares_are_uneven(std::span<const Domain<float>>);
template bool shares_are_uneven(std::span<const Domain<double>>);
template void share_by_time(std::span<Domain<float>>);
template void share_by_time(std::span<Domain<double>>);

}  // namespace warpstep::md::cpu
