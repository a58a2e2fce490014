#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include "md/ranks/cuts.hpp"
#include "md/ranks/partners.hpp"
#include "md/ranks/roster.hpp"
#include "md/ranks/route.hpp"

namespace warpstep::md::ranks {

/// Calls `visit(rank)` once for each rank that needs a particle: those that see its spot, and the
/// owners of the particles that it is linked to, however far away they are.
template <class Visit>
WARPSTEP_INLINE void for_each_destination(const Domains& domains, const LinkWiring& links,
                                          const Spot* spots, std::uint32_t slot, Visit visit) {
  const Spot spot = spots[slot];
  domains.for_each_seer(spot, visit);
  int met = 0;
  any_mate(links, slot, [&](std::uint32_t mate) {
    const int rank = domains.owner(spots[mate]);
    met += 1;
    if (domains.sees(rank, spot)) return false;
    int first = 0;
    any_mate(links, slot, [&](std::uint32_t other) {
      first += 1;
      return domains.owner(spots[other]) == rank;
    });
    if (first == met) visit(rank);
    return false;
  });
}

/// The particles of one rank, and who needs which of them. They stay the same from one regrouping
/// to the next, over several neighbour lists.
///
/// The members that hold a lambda for the machine are public because CUDA asks that.
template <class Machine, class Real>
class Territory {
 public:
  /// A ghost's coordinates, or the bits of its velocity.
  using Word = Vec3<Fixed<Real>>;

  Territory(Machine& machine, parallel::Communicator& ranks) : machine_(machine), ranks_(ranks) {}

  /// From `deal`. A regrouping must follow.
  void take(parallel::Message& share) {
    const auto take_column = [&]<class T>(Array<T>& column) {
      const auto values = share.take<std::optional<std::vector<T>>>();
      column = values ? machine_.upload(*values) : Array<T>();
    };
    share.take(population_, exclusion_span_);
    take_column(pair_drags_), take_column(drives_), take_column(owned_), take_column(roster_.names);
    Roster<Real>::for_each_column(roster_,
                                  [&](auto& column) { column.for_each_array(take_column); });
    partners_ = {machine_, roster_};
    heading_side_ = 0;
    spare_headings_ = {};
  }

  [[nodiscard]] const Roster<Real>& roster() const { return roster_; }
  [[nodiscard]] std::size_t population() const { return population_; }
  /// By slot, when the particles last changed hands.
  [[nodiscard]] const Array<Spot>& homes() const { return homes_; }
  [[nodiscard]] const Indices& owned() const { return owned_; }
  /// In the order in which `refresh` takes and gives them.
  [[nodiscard]] const Indices& exports() const { return exports_; }
  [[nodiscard]] const Indices& ghosts() const { return ghosts_; }

  [[nodiscard]] std::uint32_t name_of(std::uint32_t slot) const {
    return slot == no_particle ? slot : look_up(machine_, roster_.names, {slot})[0];
  }

  [[nodiscard]] Wiring<Real> wiring() const {
    Wiring<Real> wiring{
        .names = roster_.names.data(),
        .roles = roster_.roles.data(),
        .links = partners_.links(roster_),
        .exclusions = {exclusion_span_,
                       {roster_.exclusions.starts.data(), partners_.exclusions.data()},
                       roster_.bodies.data(),
                       roster_.molecules.data()},
        .sites = roster_.sites.data(),
        .pair_drags = pair_drags_.data(),
        .drives = drives_.data()};
    wiring.headings[heading_side_] = roster_.headings.data();
    wiring.headings[1 - heading_side_] = spare_headings_.data();
    return wiring;
  }

  /// Takes the particles back from the engine, which has reached `step` and has fresh ghosts.
  void take_back(Array<Record<Real>> records, std::int64_t step) {
    roster_.records = std::move(records);
    if ((step & 1) != heading_side_) std::swap(roster_.headings, spare_headings_);
  }

  /// Of the owned particles that it has been given.
  std::vector<Spot> sample(std::size_t most) {
    const std::size_t count = owned_.size(), size = std::min(most, count);
    const Array<Spot> spots = machine_.template make<Spot>(size);
    Spot* to = spots.data();
    const std::uint32_t* owned = owned_.data();
    const Record<Real>* records = roster_.records.data();
    machine_.for_each(size, [=] WARPSTEP_EACH(std::uint32_t number) {
      to[number] = spot_of(records[owned[sampled(number, size, count)]].at);
    });
    return machine_.download(spots);
  }

  /// Sends each particle to its owner and to the ranks that need its ghost, all in one exchange.
  /// Returns the records for the engine to go on from at `step`. Every rank calls this.
  Array<Record<Real>> regroup(const std::vector<Cut>& cuts, const Halo& halo, std::int64_t step) {
    const Array<Cut> on_machine = machine_.upload(cuts);
    const Domains domains{on_machine.data(), ranks_.size(), halo};
    find_homes();
    const Route route = plan_route(domains);
    partners_ = {};
    roster_.names = ship(machine_, ranks_, route, roster_.names.data());
    Indices order = count_to(machine_, roster_.names.size());
    machine_.sort(roster_.names, order, population_);
    Roster<Real>::for_each_column(
        roster_, [&](auto& column) { carry(machine_, ranks_, route, order, column); });

    partners_ = {machine_, roster_};
    heading_side_ = static_cast<int>(step & 1);
    spare_headings_ = pick(machine_, roster_.headings.data(), count_to(machine_, order.size()));
    find_homes();
    find_owners(domains);
    return std::move(roster_.records);
  }

  /// Asks each owner to send its ghosts in the order that they have among these `slots`, which are
  /// all of them. Every rank calls this, between `regroup` and `refresh`.
  void order_ghosts(Indices slots) {
    imported_ = group_by(machine_, pick(machine_, owners_.data(), slots), slots, ranks_.size());
    exported_ = answer_to(imported_, ranks_);
    Route requests{std::move(slots), imported_, exported_};
    exports_ = ship(machine_, ranks_, requests, roster_.names.data());
    ghosts_ = std::move(requests.picks);
    std::uint32_t* exports = exports_.data();
    const std::uint32_t* names = roster_.names.data();
    const auto count = static_cast<std::uint32_t>(roster_.names.size());
    machine_.for_each(exports_.size(), [=] WARPSTEP_EACH(std::uint32_t number) {
      exports[number] = first_from(names, count, exports[number]);
    });
  }

  /// Gives each ghost `words` words from its owner: `pack(number, words)` writes those of one of
  /// the `exports`, and `unpack(number, words)` reads those of one of the `ghosts`. `meanwhile` is
  /// given a function that moves the messages on. Every rank calls this.
  template <class Pack, class Meanwhile, class Unpack>
  void refresh(std::uint32_t words, Pack pack, Meanwhile meanwhile, Unpack unpack) {
    const std::size_t size = words * sizeof(Word);
    const Boxes boxes = machine_.boxes(exports_.size() * size, ghosts_.size() * size);
    machine_.for_each(exports_.size(), Boxed<Pack>{pack, static_cast<Word*>(boxes.out), words});
    machine_.send();
    std::unique_ptr<parallel::Transfer> transfer;
    const auto move_on = [&] {
      if (!transfer) {
        machine_.await_sent();
        transfer = post(ranks_, size, boxes, exported_, imported_);
      }
      transfer->done();
    };
    meanwhile(move_on);
    move_on();
    ranks_.wait(*transfer);
    machine_.receive();
    machine_.for_each(ghosts_.size(), Boxed<Unpack>{unpack, static_cast<Word*>(boxes.in), words});
  }

  [[nodiscard]] std::size_t memory() const {
    std::size_t bytes = roster_.names.bytes() + homes_.bytes() + owners_.bytes() + owned_.bytes() +
                        ghosts_.bytes() + exports_.bytes() + spare_headings_.bytes() +
                        partners_.bytes();
    Roster<Real>::for_each_column(roster_, [&](const auto& column) { bytes += column.bytes(); });
    return bytes;
  }

  void find_homes() {
    homes_ = machine_.template make<Spot>(roster_.names.size());
    Spot* homes = homes_.data();
    const Record<Real>* records = roster_.records.data();
    machine_.for_each(homes_.size(), [=] WARPSTEP_EACH(std::uint32_t slot) {
      homes[slot] = spot_of(records[slot].at);
    });
  }

  Route plan_route(const Domains& domains) {
    const auto count = static_cast<std::uint32_t>(owned_.size());
    const LinkWiring links = partners_.links(roster_);
    const Spot* spots = homes_.data();
    const std::uint32_t* owned = owned_.data();
    Array<std::size_t> counts = machine_.template make<std::size_t>(count + 1);
    std::size_t* starts = counts.data();
    machine_.for_each(count + 1, [=] WARPSTEP_EACH(std::uint32_t number) {
      starts[number] = 0;
      if (number == count) return;
      for_each_destination(domains, links, spots, owned[number], [&](int) { ++starts[number]; });
    });
    machine_.scan(counts);

    Route route{
        machine_.template make<std::uint32_t>(look_up(machine_, counts, {count})[0]), {}, {}};
    Indices destinations = machine_.template make<std::uint32_t>(route.picks.size());
    std::uint32_t *picks = route.picks.data(), *to = destinations.data();
    machine_.for_each(count, [=] WARPSTEP_EACH(std::uint32_t number) {
      std::size_t entry = starts[number];
      for_each_destination(domains, links, spots, owned[number], [&](int rank) {
        to[entry] = rank;
        picks[entry++] = owned[number];
      });
    });
    route.sent = group_by(machine_, std::move(destinations), route.picks, ranks_.size());
    route.received = answer_to(route.sent, ranks_);
    return route;
  }

  void find_owners(const Domains& domains) {
    const auto count = static_cast<std::uint32_t>(homes_.size());
    const int own_rank = ranks_.rank();
    owners_ = machine_.template make<std::uint32_t>(count);
    Indices is_ghost = machine_.template make<std::uint32_t>(count);
    std::uint32_t *owners = owners_.data(), *keys = is_ghost.data();
    const Spot* homes = homes_.data();
    machine_.for_each(count, [=] WARPSTEP_EACH(std::uint32_t slot) {
      const int rank = domains.owner(homes[slot]);
      owners[slot] = rank;
      keys[slot] = rank != own_rank;
    });
    Indices slots = count_to(machine_, count);
    const std::uint32_t own = group_by(machine_, std::move(is_ghost), slots, 2)[1];
    owned_ = pick(machine_, slots.data(), count_to(machine_, own));
    ghosts_ = pick(machine_, slots.data() + own, count_to(machine_, count - own));
  }

  template <class Work>
  struct Boxed {
    Work work;
    Word* box;
    std::uint32_t words;

    WARPSTEP_EACH void operator()(std::uint32_t number) const {
      work(number, box + std::size_t{number} * words);
    }
  };

 private:
  Machine& machine_;
  parallel::Communicator& ranks_;

  std::size_t population_ = 0;  ///< Of the whole system.
  std::uint32_t exclusion_span_ = 0;
  Array<Real> pair_drags_;
  Array<Drive<Real>> drives_;

  Roster<Real> roster_;
  Partners partners_;
  Array<Vec3<Real>> spare_headings_;
  int heading_side_ = 0;  ///< That the roster's headings are in `Wiring`.
  Array<Spot> homes_;
  Indices owners_;  ///< By slot.
  Indices owned_, ghosts_, exports_;
  Shares imported_, exported_;
};

}  // namespace warpstep::md::ranks
