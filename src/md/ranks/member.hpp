#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "md/ranks/charter.hpp"
#include "md/ranks/part.hpp"

namespace warpstep::md::ranks {

/// One rank's side of an `Engine`. Every rank makes each call together, and all that they decide
/// between them follows from numbers that they share.
class Member {
 public:
  Member(parallel::Communicator& ranks, Device device)
      : ranks_(ranks), device_(std::move(device)) {}

  /// Comes first. Returns, on the leader, why some rank's device has no room for its part, if so.
  std::optional<std::string> start(const Charter& charter);
  /// The first call gauges the typical force, if the state is at its stage's start.
  void set_state(Charter charter, std::vector<Cut> cuts, parallel::Message share);
  void set_interactions(Charter charter);

  Outcome advance(std::int64_t steps, const tune::Plan& plan);
  Measurement measure(const tune::Plan& plan);
  // On the leader, these fill the whole system's columns, which have their sizes.
  void sight(const tune::Plan& plan, bool with_forces, Sighting& whole);
  void read(State& whole);

  [[nodiscard]] Standing standing() const { return part_->standing(); }
  /// The most that any rank holds.
  std::size_t memory();

 private:
  /// The rank's own time for its steps, without what it waited for others.
  struct Effort {
    double seconds = 0, particle_steps = 0;
    double price = 1;  ///< Of a particle here, over the mean of all ranks.
  };

  void refresh_ghosts();
  /// Leaves fresh ghosts of all particles within the cutoff and the skin of an owned one.
  void cover();
  void regroup();
  void move_cuts(const std::vector<Spot>& sample);
  [[nodiscard]] Vec3d halo_for(double range) const;
  [[nodiscard]] double list_range() const;

  bool make_list(const tune::Plan& plan, tune::Cost& cost);
  void prepare_to_look(const tune::Plan& plan);
  void take_step(tune::Cost& cost);

  /// Adds the rank's own part of them to its effort.
  template <class Work>
  double seconds_for(Work work);

  /// Puts these `columns` of every rank's `own` in their places in the leader's `whole`.
  template <class Columns>
  void collect(Columns own, Columns& whole, auto... columns);

  parallel::Communicator& ranks_;
  Device device_;
  Charter charter_;
  std::unique_ptr<Part> part_;

  std::vector<Cut> cuts_;
  Halo halo_{};
  double skin_ = 0;  ///< That the last plan asked for, in internal units.
  std::int64_t grouped_at_ = 0, listed_at_ = 0;  ///< Steps.
  bool ghosts_fresh_ = false;
  std::optional<tune::Plan> listed_;  ///< The plan of the list, while it misses no pair.
  Effort effort_;
};

}  // namespace warpstep::md::ranks
