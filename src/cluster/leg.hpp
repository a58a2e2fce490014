#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "cluster/engine.hpp"
#include "cluster/model.hpp"
#include "cluster/record.hpp"
#include "cluster/snapshot.hpp"

namespace warpstep::cluster {

/// Block steps from an instant at which all bodies are together, until the end of the stage or a
/// collision. It speaks the user's units.
class Leg {
 public:
  /// The system and the sum must outlive it. Throws InputError if a star's force is not finite.
  Leg(Snapshot start, const System& system, const Stage& stage, const Device& device,
      parallel::Communicator* ranks, ForceSum& sum);
  /// Goes on from a sound record. Throws InputError if it was not made under such a stage.
  Leg(LegRecord record, const System& system, const Stage& stage, const Device& device,
      parallel::Communicator* ranks, ForceSum& sum);

  /// The last tick that is not after a time.
  [[nodiscard]] std::int64_t tick_of(double time) const;
  [[nodiscard]] double time() const;
  [[nodiscard]] Engine& engine() const { return *engine_; }
  [[nodiscard]] const Workload& workload() const { return workload_; }
  /// Whether even a partial step can end in a contact or an escape.
  [[nodiscard]] bool can_lose_bodies() const { return scheme_.collides || stage_.escape_radius; }
  [[nodiscard]] std::int64_t expected_work(double duration) const;

  /// The scheme that it would have in a stage of another duration.
  [[nodiscard]] Scheme scheme_for(const Stage& stage) const;
  [[nodiscard]] const Scheme& scheme() const { return scheme_; }

  void book_merger(double energy) { start_.merger_energy += energy; }

  // These need all batches collected.
  const State& state();
  LegRecord record();
  /// The tracers that whole steps have removed since the last call.
  std::vector<Event> take_events();
  /// Those that have halted it. One may come twice, once from each star.
  std::vector<Event> collisions();
  /// Throws RunError if a star has stalled.
  void check_steps();

  struct Look {
    Snapshot snapshot;
    std::vector<Event> events;  ///< Of the partial steps, which the snapshot does not heed.
  };
  Look look_at(double time);
  /// At the time of the last block.
  Look look();
  /// The same by the predictor alone, which needs no force. It has no potentials or energies.
  Snapshot sketch();

 private:
  void start_engine(const Clock& clock, const Device& device, parallel::Communicator* ranks);
  [[nodiscard]] Snapshot to_rows(const std::vector<Body>& bodies, double elapsed,
                                 double time) const;
  Look look_after(double elapsed, double time);
  void add_energies(const std::vector<double>& potentials, Snapshot& snapshot) const;
  void fetch();
  [[nodiscard]] std::vector<Event> to_events(std::vector<Incident> incidents) const;
  [[nodiscard]] std::string name_of(std::size_t place) const;

  Snapshot start_;  ///< With the tracers that have gone since.
  const System& system_;
  Stage stage_;
  ForceSum& sum_;
  State state_;
  std::vector<Field> fields_;
  Scheme scheme_;
  Workload workload_;
  Tariff tariff_;
  std::vector<Incident> incidents_, collisions_;
  std::vector<double> first_potentials_;  ///< Empty after a record.
  std::unique_ptr<Engine> engine_;
};

}  // namespace warpstep::cluster
