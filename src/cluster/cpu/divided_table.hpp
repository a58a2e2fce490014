#pragma once

#include <omp.h>

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <string>
#include <tuple>
#include <vector>

#include "cluster/cpu/borders.hpp"
#include "cluster/cpu/source_table.hpp"
#include "core/first_failure.hpp"
#include "parallel/communicator.hpp"

namespace warpstep::cluster::cpu {

/// The sources that one rank keeps, and its part in a sum over all of them.
///
/// The ranks stand in rows. A row takes a run of the targets, and each of its ranks a run of the
/// leaves, which alone it predicts. A border may fall within a leaf, whose targets are then split
/// in that proportion. Each leaf's own sum goes to the rank whose `equal_share` holds the target,
/// and is joined there in the order of a lone process. A row of one rank keeps all sources and
/// sends nothing.
template <class Real>
class DividedTable {
 public:
  /// `ranks` may be null. Block steps never watch for the `nearest`.
  DividedTable(const std::string& target, std::size_t slots, Watch watch,
               parallel::Communicator* ranks)
      : table_(target),
        ranks_(ranks),
        slots_(slots),
        borders_(slots, 1),
        words_(watch == Watch::none ? words_of<Watch::none> : words_of<Watch::swept>) {}

  /// Makes rows of at most so many ranks. Returns whether the sources must be stored anew.
  [[nodiscard]] bool divide(std::int64_t most_parts) {
    const int size = ranks_ != nullptr ? ranks_->size() : 1;
    auto parts = static_cast<int>(std::clamp<std::int64_t>(most_parts, 1, size));
    while (size % parts != 0) --parts;
    if (parts != borders_.parts()) borders_ = Borders(slots_, parts);
    return fit_borders();
  }

  /// By one thread, after each sum. Returns the same.
  [[nodiscard]] bool rebalance() {
    if (seconds_.empty()) return false;
    borders_.follow(seconds_);
    return fit_borders();
  }

  [[nodiscard]] bool keeps_all() const { return borders_.parts() == 1; }
  [[nodiscard]] bool keeps(std::size_t slot) const { return slot - first_slot_ < table_.size(); }
  void store(const Source& source) { table_.store(source.slot - first_slot_, source); }
  void move(std::size_t slot, const Orbit& orbit, double time) {
    table_.move(slot - first_slot_, orbit, time);
  }

  /// By one thread, before each sum. Only a table that keeps all can do without the other ranks.
  void prepare(std::size_t targets, bool with_others) {
    std::tie(first_, end_) = with_others ? share_of(targets, ranks_->rank()) : Range{0, targets};
    seconds_.clear();
    if (keeps_all()) return;
    const int first_rank = ranks_->rank() - own_part();
    row_first_ = share_of(targets, first_rank).first;
    probes_.resize(share_of(targets, first_rank + borders_.parts() - 1).second - row_first_);
    cells_.resize(probes_.size());
    grow(given_, probes_.size() * table_.leaves() * words_);
    grow(taken_, (end_ - first_) * leaves_in(slots_) * words_);
    sends_.clear();
    receives_.clear();
    for (int part = 0; part < borders_.parts(); ++part) {
      address(first_rank + part, part, share_of(targets, first_rank + part));
    }
    // A smaller sum would be timed badly, and would not repay a change of leaves.
    if (probes_.size() >= 512 && probes_.size() * slots_ / borders_.parts() >= 1U << 20)
      address_times(first_rank);
  }

  /// As `SourceTable::sum`, but `take` is called only for this rank's share of the targets.
  template <class Crew, class ProbeOf, class Take>
  void sum(Crew& crew, SumRequest request, FirstFailure& failure, ProbeOf probe_of, Take take) {
    if (keeps_all()) {
      request.targets = end_ - first_;
      return table_.sum(
          crew, request, [&](std::size_t own) { return probe_of(first_ + own); },
          [&](std::size_t own, const Force& force) { take(first_ + own, force); });
    }
    crew.for_each(probes_.size(), [&](std::size_t k) { probes_[k] = probe_of(row_first_ + k); });
    if (request.watch == Watch::none) return sum_in_row<Watch::none>(crew, request, failure, take);
    sum_in_row<Watch::swept>(crew, request, failure, take);
  }

  [[nodiscard]] std::size_t bytes() const {
    return table_.bytes() + (given_.size() + taken_.size()) * sizeof(Real);
  }

 private:
  using Range = std::pair<std::size_t, std::size_t>;

  /// Where a target's sums lie among those given, leaf after leaf.
  struct Cells {
    std::size_t first, stride;
  };

  /// In one leaf's sum: its terms, and then its neighbour's gap and place in the leaf.
  template <Watch watch>
  static constexpr std::size_t words_of = term_count<watch> + (watch == Watch::none ? 0 : 2);

  static void grow(std::vector<Real>& words, std::size_t size) {
    words.resize(std::max(words.size(), size));
  }

  [[nodiscard]] Range share_of(std::size_t targets, int rank) const {
    return parallel::equal_share(targets, rank, ranks_->size());
  }

  [[nodiscard]] int own_part() const { return keeps_all() ? 0 : ranks_->rank() % borders_.parts(); }

  /// Returns whether this rank's leaves have changed.
  bool fit_borders() {
    const std::size_t first = borders_[own_part()] / leaf_size * leaf_size;
    const std::size_t end = std::min(leaves_in(borders_[own_part() + 1]) * leaf_size, slots_);
    if (first == first_slot_ && end - first == table_.size()) return false;
    first_slot_ = first;
    table_.resize(end - first);
    return true;
  }

  /// How many of the leaves' sums for a run of the row's targets come before those of a part.
  [[nodiscard]] std::size_t sums_before(int part, Range targets) const {
    const std::size_t leaf = borders_[part] / leaf_size, within = borders_[part] % leaf_size;
    const std::size_t width = std::min(leaf_size, slots_ - leaf * leaf_size);
    const std::size_t cut = row_first_ + (within > 0 ? probes_.size() * within / width : 0);
    const auto [first, end] = targets;
    return leaf * (end - first) + std::clamp(cut, first, end) - first;
  }

  /// This rank's sums for such a run, counted from its own first leaf.
  [[nodiscard]] Range own_sums(Range targets) const {
    const std::size_t earlier = first_slot_ / leaf_size * (targets.second - targets.first);
    return {sums_before(own_part(), targets) - earlier,
            sums_before(own_part() + 1, targets) - earlier};
  }

  /// Lays out what goes to one rank of the row, which joins these `targets`, and what comes from
  /// it.
  void address(int rank, int part, Range targets) {
    const std::size_t first = targets.first - row_first_, count = targets.second - targets.first;
    const std::size_t start = first * table_.leaves();
    for (std::size_t k = 0; k < count; ++k) cells_[first + k] = {start + k, count};
    const auto [from, to] = own_sums(targets);
    sends_.push_back(
        {rank, given_.data() + (start + from) * words_, (to - from) * words_ * sizeof(Real)});
    const std::size_t before = sums_before(part, {first_, end_});
    const std::size_t sums = sums_before(part + 1, {first_, end_}) - before;
    receives_.push_back({rank, taken_.data() + before * words_, sums * words_ * sizeof(Real)});
  }

  void address_times(int first_rank) {
    seconds_.resize(borders_.parts());
    for (int part = 0; part < borders_.parts(); ++part) {
      sends_.push_back({first_rank + part, &own_seconds_, sizeof(double)});
      receives_.push_back({first_rank + part, &seconds_[part], sizeof(double)});
    }
  }

  template <Watch watch, class Crew, class Take>
  void sum_in_row(Crew& crew, const SumRequest& request, FirstFailure& failure, Take take) {
    const double start = omp_get_wtime();
    const auto [first, end] = own_sums({row_first_, row_first_ + probes_.size()});
    table_.sum_each_leaf(
        crew, request, probes_, first, end,
        [&](std::size_t k, std::size_t leaf, const Total& total) {
          pack<watch>(total, &given_[(cells_[k].first + leaf * cells_[k].stride) * words_]);
        });
    crew.once([&] {
      own_seconds_ = omp_get_wtime() - start;
      failure.attempt([&] { ranks_->exchange(sends_, receives_); });
    });
    if (failure.failed()) return;
    crew.for_each(end_ - first_, [&](std::size_t own) { take(first_ + own, join<watch>(own)); });
  }

  /// One leaf was summed in `Real`, so nothing is lost.
  template <Watch watch>
  static void pack(const Total& total, Real* words) {
    constexpr std::size_t terms = term_count<watch>;
    for (std::size_t term = 0; term < terms; ++term)
      words[term] = static_cast<Real>(total.terms[term]);
    if constexpr (watch != Watch::none) {
      const auto [gap, slot] = total.neighbor;
      words[terms] = slot == nobody ? no_gap<Real> : static_cast<Real>(gap);
      words[terms + 1] = static_cast<Real>(static_cast<std::size_t>(slot) % leaf_size);
    }
  }

  template <Watch watch>
  [[nodiscard]] Force join(std::size_t own) const {
    constexpr std::size_t terms = term_count<watch>;
    std::array<double, terms> sums{};
    Candidate<double> neighbor;
    for (std::size_t leaf = 0; leaf < leaves_in(slots_); ++leaf) {
      const Real* words = &taken_[(leaf * (end_ - first_) + own) * words_];
      for (std::size_t term = 0; term < terms; ++term) sums[term] += words[term];
      if (watch == Watch::none || words[terms] == no_gap<Real>) continue;
      const std::size_t slot = leaf * leaf_size + static_cast<std::size_t>(words[terms + 1]);
      neighbor.consider({words[terms], static_cast<std::int32_t>(slot)});
    }
    return to_force(sums, neighbor.slot);
  }

  SourceTable<Real> table_;
  parallel::Communicator* ranks_;
  std::size_t slots_;
  Borders borders_;
  std::size_t words_;
  std::size_t first_slot_ = 0;

  // Of the present sum.
  std::size_t first_ = 0, end_ = 0;  ///< This rank's targets.
  std::size_t row_first_ = 0;
  std::vector<Probe<Real>> probes_;  ///< Of the row's targets.
  std::vector<Cells> cells_;
  std::vector<Real> given_;  ///< By the rank that they go to, then by leaf, then by target.
  std::vector<Real> taken_;  ///< By leaf, then by target.
  double own_seconds_ = 0;
  std::vector<double> seconds_;  ///< Of each part. Empty if the sum is not timed.
  std::vector<parallel::Outgoing> sends_;
  std::vector<parallel::Incoming> receives_;
};

}  // namespace warpstep::cluster::cpu
