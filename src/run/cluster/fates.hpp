#pragma once

#include <cstddef>
#include <filesystem>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "cluster/snapshot.hpp"
#include "run/cluster/setup.hpp"
#include "run/csv.hpp"
#include "run/output_folder.hpp"
#include "warpstep/run.hpp"

namespace warpstep::run {

/// What becomes of bodies: events.csv as it happens, and tracers.csv at the end.
class Fates {
 public:
  Fates(const OutputFolder& folder, const ClusterSetup& setup);

  void record(std::span<const cluster::Event> events);
  /// Writes nothing if there never were tracers.
  void write_tracers(const cluster::Snapshot& end, double time) const;
  /// One warning for all the tracers that were removed, and one for a collision that ended the run.
  void report(Observer& observer) const;

  /// The count of each kind of event, for the summary.
  [[nodiscard]] std::vector<Quantity> quantities() const;

 private:
  [[nodiscard]] std::string id_of(std::optional<std::size_t> row) const;
  [[nodiscard]] std::int64_t count(cluster::Event::Kind kind) const;

  const OutputFolder& folder_;
  const ClusterSetup& setup_;
  TextFile file_;
  std::vector<cluster::Event> events_;
};

}  // namespace warpstep::run
