#include <omp.h>

#include <algorithm>
#include <deque>
#include <utility>
#include <vector>

#include "cluster/cpu/divided_table.hpp"
#include "cluster/engine.hpp"
#include "core/first_failure.hpp"
#include "core/take_oldest.hpp"
#include "cpu/team.hpp"
#include "parallel/all_gather.hpp"

namespace warpstep::cluster::cpu {
namespace {

/// On several ranks, each corrects its share of a block, and all file the whole of it.
template <class Real>
class CpuEngine final : public Engine {
 public:
  CpuEngine(const Outset& outset, const CpuDevice& device)
      : scheme_(outset.scheme),
        tariff_(outset.tariff),
        clock_(outset.clock),
        ranks_(outset.ranks),
        bodies_(outset.state.bodies),
        levels_(outset.state.levels),
        bends_(outset.state.bends),
        jumps_(bends_.size()),
        by_level_(scheme_.max_level + 1),
        table_(device.target, scheme_.stars, scheme_.watch, ranks_),
        moves_(bodies_.size()),
        sequels_(watches() ? bodies_.size() : 0) {
    for (std::uint32_t place = 0; place < bodies_.size(); ++place) {
      if (levels_[place] != removed) by_level_[levels_[place]].push_back(place);
    }
    if (ranks_ == nullptr) divide_sources(1);
  }

  void advance(std::int64_t work, std::int64_t limit, const tune::Plan& plan) override {
    const auto threads = static_cast<int>(std::get<std::int64_t>(plan.at("threads")));
    const std::int64_t shared_pairs = std::get<std::int64_t>(plan.at("shared_pairs"));
    const int rank_count = ranks_ != nullptr ? ranks_->size() : 1;
    if (ranks_ != nullptr) divide_sources(std::get<std::int64_t>(plan.at("source_parts")));
    const double start = omp_get_wtime();
    std::int64_t done = 0;

    // Makes small blocks on one thread, and returns whether it has a slice that is worth sharing.
    const auto work_alone = [&] {
      while (clock_.has_block_by(limit) && done < work) {
        if (slice_.end == 0) gather_block();
        slice_ = {slice_.end,
                  std::min(block_.size(), slice_.end + rank_count * slice_size(threads))};
        const std::int64_t slice_work = tariff_.work(static_cast<std::int64_t>(slice_.size()));
        done += slice_work;
        const std::int64_t pairs = slice_work << tariff_.shift;
        slice_.is_divided = ranks_ != nullptr && (pairs >= shared_pairs || !table_.keeps_all());
        table_.prepare(slice_.size(), slice_.is_divided);
        if (threads > 1 && pairs >= shared_pairs * rank_count) return true;
        Solo solo;
        step_slice(solo);
        failure_.rethrow();
        end_slice();
      }
      return false;
    };
    if (bool sharing = work_alone()) {
      Team team;
#pragma omp parallel num_threads(threads)
      while (sharing) {
        step_slice(team);
        team.once([&] {
          sharing = false;
          failure_.attempt([&] {
            end_slice();
            sharing = work_alone();
          });
        });
      }
      failure_.rethrow();
    }
    costs_.push_back({.seconds = omp_get_wtime() - start, .work = done});
  }

  std::optional<tune::Cost> collect(bool /*wait*/) override { return take_oldest(costs_); }

  [[nodiscard]] const Clock& clock() const override { return clock_; }

  void read(State& state) override {
    state.bodies = bodies_;
    state.levels = levels_;
    state.bends = bends_;
  }

  std::vector<Incident> take_incidents() override { return std::exchange(incidents_, {}); }

  [[nodiscard]] std::size_t memory() const override {
    return table_.bytes() + moves_.size() * sizeof(Move) + sequels_.size() * sizeof(Sequel) +
           bodies_.size() * (sizeof(Body) + sizeof(Level) + sizeof(std::uint32_t));
  }

 private:
  /// A body's step. It is kept apart until the block is done, since others may look at the body.
  struct Move {
    Orbit orbit;
    std::int32_t short_steps;
    Level level;
    bool halts;
  };

  /// The rest of it, which only a scheme that watches needs, and so only then is sent.
  struct Sequel {
    Outcome outcome;
    double closest;
    std::int32_t closest_star;
  };

  /// A block of many seconds is summed in slices, between which a batch may end. No body has moved
  /// until the last is done.
  struct Slice {
    std::size_t begin = 0, end = 0;
    bool is_divided = false;  ///< Among the ranks. If not, each makes all of it.

    [[nodiscard]] std::size_t size() const { return end - begin; }
  };

  /// About a tenth of a second's worth, or less so that the leaves' sums stay in the cache.
  [[nodiscard]] std::size_t slice_size(std::size_t threads) const {
    return threads * (64 + (table_.keeps_all() ? 1U << 26 : 1U << 23) / (scheme_.stars + 1));
  }

  static std::int32_t label_of(std::uint32_t place) { return static_cast<std::int32_t>(place); }

  /// Since the last time at which all steps ended, so that it is exact as a double.
  [[nodiscard]] double table_time() const {
    return scheme_.elapsed(scheme_.max_level, clock_.next);
  }

  /// The same for a step that has ended at this tick.
  [[nodiscard]] double stored_time(std::int64_t tick) const {
    return scheme_.tick * static_cast<double>(tick & ((std::int64_t{1} << scheme_.max_level) - 1));
  }

  [[nodiscard]] bool watches() const { return scheme_.watch != Watch::none; }

  void divide_sources(std::int64_t most_parts) {
    if (!table_.divide(most_parts)) return;
    predicted_ = false;
    for (std::uint32_t star = 0; star < scheme_.stars; ++star) {
      if (!table_.keeps(star)) continue;
      const Body& body = bodies_[star];
      const std::int64_t last = clock_.now >> levels_[star] << levels_[star];
      table_.store({body.orbit, stored_time(last), body.mass, body.radius, label_of(star), star});
    }
  }

  /// A block's bodies lie all over memory, and every rank goes through them however many there are.
  void prefetch_after(std::size_t entry) const {
    constexpr std::size_t ahead = 12;
    if (entry + ahead >= block_.size()) return;
    const Body& body = bodies_[block_[entry + ahead]];
    __builtin_prefetch(&body.orbit.position);
    __builtin_prefetch(&body.orbit.acceleration.z);
    __builtin_prefetch(&body.short_steps);
  }

  void gather_block() {
    block_.clear();
    for (Level level = lowest_; level <= scheme_.top_level(clock_.next); ++level) {
      block_.insert(block_.end(), by_level_[level].begin(), by_level_[level].end());
      by_level_[level].clear();
    }
  }

  template <class Crew>
  void step_slice(Crew& crew) {
    const std::int64_t now = clock_.next;
    const auto probe_of = [&](std::size_t number) {
      prefetch_after(slice_.begin + number);
      const std::uint32_t place = block_[slice_.begin + number];
      const double step = scheme_.step(levels_[place]);
      const Orbit orbit = predicted(bodies_[place].orbit, step);
      return make_probe<Real>(orbit.position, orbit.velocity, label_of(place), step,
                              bodies_[place].radius);
    };
    const auto neighbor_at = [&](std::int32_t star) {
      return as_neighbor(bodies_[star], bends_[star], scheme_.elapsed(levels_[star], now),
                         scheme_.step(levels_[star]));
    };
    const auto take = [&](std::size_t number, const Force& force) {
      const std::size_t entry = slice_.begin + number;
      const std::uint32_t place = block_[entry];
      Body body = bodies_[place];
      Level level = levels_[place];
      const Outcome outcome =
          finish_step<true>(body, level, place, force, now, scheme_, neighbor_at);
      moves_[entry] = {body.orbit, body.short_steps, level, outcome.incident.halts()};
      if (watches()) sequels_[entry] = {outcome, body.closest, body.closest_star};
    };
    table_.sum(crew,
               {slice_.size(), table_time(), scheme_.softening_squared, scheme_.watch, !predicted_},
               failure_, probe_of, take);
  }

  template <class Item>
  void pool_slice(std::vector<Item>& items) {
    parallel::all_gather(*ranks_, items.data() + slice_.begin, slice_.size(), sizeof(Item));
  }

  void end_slice() {
    if (slice_.is_divided) pool_slice(moves_);
    if (slice_.is_divided && watches()) pool_slice(sequels_);
    predicted_ = slice_.end < block_.size();
    if (slice_.end == block_.size()) file_block();
  }

  void file_sequels() {
    for (std::size_t entry = 0; entry < block_.size(); ++entry) {
      const std::uint32_t place = block_[entry];
      const auto& [outcome, closest, closest_star] = sequels_[entry];
      bodies_[place].closest = closest;
      bodies_[place].closest_star = closest_star;
      if (outcome.incident.is_logged()) incidents_.push_back(outcome.incident);
      if (place >= scheme_.stars) continue;
      jumps_[place] = outcome.jump;
      bends_[place] = outcome.bend;
    }
    for (std::size_t entry = 0; entry < block_.size(); ++entry) {
      const std::int32_t host = sequels_[entry].outcome.host;
      if (host != nobody) jumps_[host].apply_to(moves_[entry].orbit);
    }
  }

  void file_block() {
    lowest_ = scheme_.top_level(clock_.next);
    const double time = stored_time(clock_.next);
    if (watches()) file_sequels();
    for (std::size_t entry = 0; entry < block_.size(); ++entry) {
      prefetch_after(entry);
      const std::uint32_t place = block_[entry];
      const Move& move = moves_[entry];
      bodies_[place].orbit = move.orbit;
      bodies_[place].short_steps = move.short_steps;
      levels_[place] = move.level;
      if (table_.keeps(place)) table_.move(place, move.orbit, time);
      if (move.level != removed) by_level_[move.level].push_back(place);
      lowest_ = std::min(lowest_, move.level);
      clock_.halted = clock_.halted || move.halts;
    }
    clock_.pass_block(std::ssize(block_), lowest_, tariff_);
    slice_ = {};
  }

  Scheme scheme_;
  Tariff tariff_;
  Clock clock_;
  parallel::Communicator* ranks_;
  std::vector<Body> bodies_;
  std::vector<Level> levels_;
  std::vector<Bend> bends_;
  std::vector<Jump> jumps_;
  std::vector<std::vector<std::uint32_t>> by_level_;
  Level lowest_ = 0;  ///< No level below it holds a body.
  DividedTable<Real> table_;
  bool predicted_ = false;  ///< Whether the table is at the time of the block.
  std::vector<std::uint32_t> block_;
  std::vector<Move> moves_;
  std::vector<Sequel> sequels_;
  Slice slice_;
  FirstFailure failure_;

  std::vector<Incident> incidents_;
  std::deque<tune::Cost> costs_;
};

}  // namespace

std::unique_ptr<Engine> make_engine(const Outset& outset, const CpuDevice& device) {
  if (outset.precision == Precision::mixed)
    return std::make_unique<CpuEngine<float>>(outset, device);
  return std::make_unique<CpuEngine<double>>(outset, device);
}

}  // namespace warpstep::cluster::cpu
