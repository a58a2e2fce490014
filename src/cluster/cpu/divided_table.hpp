#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <string>
#include <tuple>
#include <vector>

#include "cluster/cpu/source_table.hpp"
#include "core/first_failure.hpp"
#include "parallel/communicator.hpp"
#include "parallel/equal_share.hpp"

namespace warpstep::cluster::cpu {

/// The sources that one rank keeps, and its part in a sum over all of them.
///
/// The ranks stand in rows. A row takes a run of the targets, and each of its ranks a run of the
/// leaves, which alone it predicts. Each leaf's own sum then goes to the rank whose `equal_share`
/// holds the target, and is joined there in the order of a lone process. A row of one rank keeps
/// all sources and sends nothing.
template <class Real>
class DividedTable {
 public:
  /// `ranks` may be null. Block steps never watch for the `nearest`.
  DividedTable(const std::string& target, std::size_t slots, Watch watch,
               parallel::Communicator* ranks)
      : table_(target),
        ranks_(ranks),
        slots_(slots),
        words_(watch == Watch::none ? words_of<Watch::none> : words_of<Watch::swept>) {}

  /// Makes rows of at most so many ranks. Returns whether the sources must be stored anew.
  [[nodiscard]] bool divide(std::int64_t most_parts) {
    const int size = ranks_ != nullptr ? ranks_->size() : 1;
    auto parts = static_cast<int>(std::clamp<std::int64_t>(most_parts, 1, size));
    while (size % parts != 0) --parts;
    if (parts == parts_) return false;
    parts_ = parts;
    first_leaves_.assign(parts + 1, leaves_in(slots_));
    for (int part = 0; part < parts; ++part)
      first_leaves_[part] = parallel::equal_share(leaves_in(slots_), part, parts).first;
    const int own = ranks_ != nullptr ? ranks_->rank() % parts : 0;
    first_slot_ = first_leaves_[own] * leaf_size;
    table_.resize(std::min(first_leaves_[own + 1] * leaf_size, slots_) - first_slot_);
    return true;
  }

  [[nodiscard]] bool keeps_all() const { return parts_ == 1; }
  [[nodiscard]] bool keeps(std::size_t slot) const { return slot - first_slot_ < table_.size(); }
  void store(const Source& source) { table_.store(source.slot - first_slot_, source); }
  void move(std::size_t slot, const Orbit& orbit, double time) {
    table_.move(slot - first_slot_, orbit, time);
  }

  /// By one thread, before each sum. Only a table that keeps all can do without the other ranks.
  void prepare(std::size_t targets, bool with_others) {
    std::tie(first_, end_) = with_others ? share_of(targets, ranks_->rank()) : Range{0, targets};
    if (keeps_all()) return;
    const int first_rank = ranks_->rank() / parts_ * parts_;
    row_first_ = share_of(targets, first_rank).first;
    probes_.resize(share_of(targets, first_rank + parts_ - 1).second - row_first_);
    const std::size_t target_words = table_.leaves() * words_;
    grow(given_, probes_.size() * target_words);
    grow(taken_, (end_ - first_) * leaves_in(slots_) * words_);
    sends_.clear();
    receives_.clear();
    for (int part = 0; part < parts_; ++part) {
      const auto [first, end] = share_of(targets, first_rank + part);
      sends_.push_back({first_rank + part, given_.data() + (first - row_first_) * target_words,
                        (end - first) * target_words * sizeof(Real)});
      const std::size_t first_leaf = first_leaves_[part], end_leaf = first_leaves_[part + 1];
      const std::size_t leaf_words = (end_ - first_) * words_;
      receives_.push_back({first_rank + part, taken_.data() + first_leaf * leaf_words,
                           (end_leaf - first_leaf) * leaf_words * sizeof(Real)});
    }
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

  /// In one leaf's sum: its terms, and then its neighbour's gap and place in the leaf.
  template <Watch watch>
  static constexpr std::size_t words_of = term_count<watch> + (watch == Watch::none ? 0 : 2);

  static void grow(std::vector<Real>& words, std::size_t size) {
    words.resize(std::max(words.size(), size));
  }

  [[nodiscard]] Range share_of(std::size_t targets, int rank) const {
    return parallel::equal_share(targets, rank, ranks_->size());
  }

  template <Watch watch, class Crew, class Take>
  void sum_in_row(Crew& crew, const SumRequest& request, FirstFailure& failure, Take take) {
    table_.sum_each_leaf(crew, request, probes_,
                         [&](std::size_t k, std::size_t leaf, const Total& total) {
                           pack<watch>(total, &given_[(k * table_.leaves() + leaf) * words_]);
                         });
    crew.once([&] { failure.attempt([&] { ranks_->exchange(sends_, receives_); }); });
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
    for (int part = 0; part < parts_; ++part) {
      const std::size_t first = first_leaves_[part], end = first_leaves_[part + 1];
      const Real* words = taken_.data() + (first * (end_ - first_) + own * (end - first)) * words_;
      for (std::size_t leaf = first; leaf < end; ++leaf, words += words_) {
        for (std::size_t term = 0; term < terms; ++term) sums[term] += words[term];
        if (watch == Watch::none || words[terms] == no_gap<Real>) continue;
        const std::size_t slot = leaf * leaf_size + static_cast<std::size_t>(words[terms + 1]);
        neighbor.consider({words[terms], static_cast<std::int32_t>(slot)});
      }
    }
    return to_force(sums, neighbor.slot);
  }

  SourceTable<Real> table_;
  parallel::Communicator* ranks_;
  std::size_t slots_;
  std::size_t words_;
  int parts_ = 0;
  std::vector<std::size_t> first_leaves_;  ///< Of each part, and then the end.
  std::size_t first_slot_ = 0;

  // Of the present sum.
  std::size_t first_ = 0, end_ = 0;  ///< This rank's targets.
  std::size_t row_first_ = 0;
  std::vector<Probe<Real>> probes_;  ///< Of the row's targets.
  std::vector<Real> given_;          ///< By target, then by leaf.
  std::vector<Real> taken_;          ///< By part, then by target, then by leaf.
  std::vector<parallel::Outgoing> sends_;
  std::vector<parallel::Incoming> receives_;
};

}  // namespace warpstep::cluster::cpu
