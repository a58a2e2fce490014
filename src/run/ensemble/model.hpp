#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/orbit.hpp"
#include "ensemble/model.hpp"
#include "io/systems.hpp"
#include "run/ensemble/generator.hpp"
#include "run/ensemble/stages.hpp"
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

  /// The error's message, after the source and the system's label.
  [[nodiscard]] std::string explain(const ensemble::BadSystem& error) const;
};

/// Throws InputError. The model refers to `settings`.
EnsembleModel read_ensemble_model(Settings& settings, int threads, Observer& observer);

}  // namespace warpstep::run
