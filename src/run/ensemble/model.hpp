#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/orbit.hpp"
#include "ensemble/model.hpp"
#include "io/systems.hpp"
#include "run/ensemble/generator.hpp"
#include "run/ensemble/stages.hpp"
#include "run/footprint.hpp"
#include "run/settings.hpp"
#include "warpstep/run.hpp"

namespace warpstep::run {

/// How orbital elements are written.
struct ElementStyle {
  Convention convention = Convention::heliocentric;
  double angle_unit = 1;  ///< In radians.
};

/// A run file of kind "ensemble", validated.
struct EnsembleModel {
  std::string source;  ///< Where the systems come from, for messages.
  /// The systems as the user knows them. Their bodies are in `start`.
  io::Systems systems;
  ensemble::Ensemble start;
  bool has_radii = false;
  std::optional<Generator> generator;

  std::vector<EnsembleStage> stages;
  std::optional<ElementStyle> elements;
  bool swarm_text = false;

  /// A message about one system.
  [[nodiscard]] std::string explain(std::string_view label, std::string_view fault) const;
};

/// `elements` and `angles`, which are required.
ElementStyle read_element_style(const Field& table);
/// Gives `table` those that it lacks from `other`, or else the defaults.
void inherit_element_style(const Field& table, const Field& other);

/// Refuses `cause` if so many bodies in all would not fit in memory.
void check_ensemble_memory(double systems, double bodies, const ensemble::Stage& stage,
                           const Field& cause, Seating seating = {});
/// What a stage asks of all the systems together, which come from `source`.
void check_ensemble_stage(const EnsembleStage& stage, const ensemble::Ensemble& start,
                          std::string_view source, Observer& observer);

/// Throws InputError. The model refers to `settings`.
EnsembleModel read_ensemble_model(Settings& settings, int threads, Observer& observer,
                                  Seating seating = {});
/// The same without `stages`, and if the caller `has_arrays` for them, without systems.
EnsembleModel read_live_ensemble_model(Settings& settings, const Words& array_names,
                                       bool has_arrays, int threads, Observer& observer);

}  // namespace warpstep::run
