#include "md/diagnosis.hpp"

#include <fmt/format.h>

#include <cmath>
#include <optional>
#include <vector>

#include "core/configuration.hpp"
#include "md/frame.hpp"
#include "md/potentials.hpp"

namespace warpstep::md {
namespace {

struct Partner {
  std::size_t id;
  double distance;  ///< In the user's units.
  bool overlaps;
};

/// The nearest particle of those whose type interacts with this one's.
std::optional<Partner> nearest_partner(const State& state, const Stage& stage,
                                       std::size_t particle) {
  std::vector<double> diameters(max_types);  // By the other's type; zero if they do not interact.
  for (const PairInteraction& pair : stage.pairs) {
    const std::optional<Scales> scales = scales_of(pair);
    if (!scales) continue;
    if (pair.first_type == state.types[particle]) diameters[pair.second_type] = scales->length;
    if (pair.second_type == state.types[particle]) diameters[pair.first_type] = scales->length;
  }
  std::optional<Partner> nearest;
  for (std::size_t other = 0; other < state.size(); ++other) {
    const double diameter = diameters[state.types[other]];
    if (other == particle || diameter == 0) continue;
    const Vec3d apart = separation(state, particle, other);
    const double distance = std::sqrt(dot(apart, apart)) * state.units.length;
    if (!nearest || distance < nearest->distance)
      nearest = Partner{other, distance, distance < diameter};
  }
  return nearest;
}

}  // namespace

std::string explain_overlap(const State& state, const Stage& stage, std::uint32_t particle) {
  const std::optional<Partner> partner = nearest_partner(state, stage, particle);
  if (!partner) return explain_blow_up(state, stage, particle);
  return fmt::format(
      "Particles {} and {} {} at step {}, and their potential diverges there. Move one of them, or "
      "remove it if it is a duplicate or a periodic image of the other (ids count from 0).",
      particle, partner->id,
      partner->distance == 0 ? "coincide: they are at the same point"
                             : fmt::format("overlap: they are {:.3g} apart", partner->distance),
      state.step);
}

std::string explain_blow_up(const State& state, const Stage& stage, std::uint32_t particle) {
  if (std::isnan(state.friction)) {
    return fmt::format(
        "The thermostat blew up at step {}: its friction would change every velocity more than "
        "sevenfold in one step. The temperature is too far from its target for tau = {:g}. Use a "
        "larger tau, or approach the target by a ramp such as {{ from = 2, to = 0.5 }}.",
        state.step, stage.tau);
  }
  const Vec3d velocity = state.velocities[particle];
  const std::optional<Partner> partner = nearest_partner(state, stage, particle);
  const std::string neighbor =
      partner ? fmt::format(" and was {:.3g} from particle {}", partner->distance, partner->id)
              : "";
  const std::string cause =
      state.step == state.stage_start && partner && partner->overlaps
          ? fmt::format(
                "Most likely particles overlap at the start of the stage, or dt = {:g} is far too "
                "long. Start from a less crowded configuration, or use a smaller dt.",
                stage.dt)
          : fmt::format("Most likely the time step dt = {:g} is too long: use a smaller one{}.",
                        stage.dt, stage.method == Method::nvt ? ", or a larger tau" : "");
  return fmt::format(
      "The run blew up at step {}: particle {} would jump further in one step than twice the "
      "cutoff "
      "or a quarter of the box. A step earlier it had speed {:.3g}{}. {}",
      state.step + 1, particle, std::sqrt(dot(velocity, velocity)) * state.units.velocity(),
      neighbor, cause);
}

}  // namespace warpstep::md
