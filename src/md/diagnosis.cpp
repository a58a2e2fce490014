#include "md/diagnosis.hpp"

#include <fmt/format.h>

#include <cmath>
#include <optional>
#include <vector>

#include "core/configuration.hpp"
#include "md/exclusions.hpp"
#include "md/externals.hpp"
#include "md/frame.hpp"
#include "md/links_diagnosis.hpp"
#include "md/potentials.hpp"
#include "md/roles.hpp"

namespace warpstep::md {
namespace {

struct Partner {
  std::size_t id;
  double distance;  ///< In the user's units.
  bool overlaps;
  std::optional<std::string> past_curve;  ///< See `explain_pair`.
};

/// Of the particles that interact with this one: one that is closer than its table or formula
/// reaches, or else the nearest.
std::optional<Partner> find_partner(const Setting& setting, std::uint32_t particle) {
  const State& state = setting.state;
  const std::vector<PairInteraction>& pairs = setting.interactions.pairs;
  std::vector<double> diameters(max_types);  // By the other's type; zero if they do not interact.
  for (const PairInteraction& pair : pairs) {
    const std::optional<Scales> scales = scales_of(pair);
    if (!scales) continue;
    if (pair.first_type == state.types[particle]) diameters[pair.second_type] = scales->length;
    if (pair.second_type == state.types[particle]) diameters[pair.first_type] = scales->length;
  }
  HostShelf shelf;
  const ExclusionList exclusions =
      list_exclusions(setting.stage.exclusions, setting.structure, state.size(), shelf);
  std::optional<Partner> nearest;
  for (std::uint32_t other = 0; other < state.size(); ++other) {
    const double diameter = diameters[state.types[other]];
    if (other == particle || diameter == 0 || exclusions.excludes(particle, other)) continue;
    const Vec3d apart = separation(state, particle, other);
    const double length = std::sqrt(dot(apart, apart)), distance = length * state.units.length;
    Partner partner{other, distance, distance < diameter, std::nullopt};
    if (length < setting.pairs.max_cutoff) {
      partner.past_curve = explain_pair(pairs, state, particle, other, distance);
    }
    if (partner.past_curve) return partner;
    if (!nearest || distance < nearest->distance) nearest = partner;
  }
  return nearest;
}

/// A cause that the positions alone show.
std::optional<std::string> explain_place(const Setting& setting, std::uint32_t particle,
                                         const std::optional<Partner>& partner) {
  const State& state = setting.state;
  if (auto cause = explain_links(state, setting.structure, setting.interactions, particle)) {
    return cause;
  }
  if (auto cause = explain_externals(state, setting.interactions, particle)) return cause;
  if (!partner || !partner->past_curve) return std::nullopt;
  return fmt::format("Particles {} and {} are {:.4g} apart, which is {}.", particle, partner->id,
                     partner->distance, *partner->past_curve);
}

std::optional<std::string> explain_control(const State& state, const Stage& stage) {
  for (std::size_t number = 0; number <= stage.group_baths.size(); ++number) {
    if (!std::isnan(state.control.baths[number].friction)) continue;
    return fmt::format(
        "The thermostat blew up at step {}: its friction would change every velocity more than "
        "sevenfold in one step. The temperature is too far from its target for tau = {:g}. Use a "
        "larger tau, or approach the target by a ramp such as {{ from = 2, to = 0.5 }}.",
        state.step, bath_of(stage, number).tau);
  }
  const Vec3d& rescaling = state.control.piston.rescaling;
  if (!stage.barostat || !std::isnan(dot(rescaling, rescaling))) return std::nullopt;
  return fmt::format(
      "The barostat blew up at step {}: it would change the box by over 5% in one step. The "
      "pressure is too far from its target for tau_p = {:g}. Use a larger tau_p, relax the start "
      "at "
      "constant volume first, or approach the target by a ramp.",
      state.step, stage.barostat->tau);
}

std::string too_long_a_step(const Stage& stage) {
  return fmt::format("Most likely the time step dt = {:g} is too long: use a smaller one{}.",
                     stage.dt,
                     stage.bath.thermostat == Thermostat::nose_hoover ? ", or a larger tau" : "");
}

}  // namespace

std::string explain_overlap(const Setting& setting, std::uint32_t particle) {
  const std::optional<Partner> partner = find_partner(setting, particle);
  if (const auto cause = explain_place(setting, particle, partner)) return *cause;
  if (!partner) return explain_blow_up(setting, particle);
  return fmt::format(
      "Particles {} and {} {} at step {}, and their potential diverges there. Move one of them, or "
      "remove it if it is a duplicate or a periodic image of the other (ids count from 0).",
      particle, partner->id,
      partner->distance == 0 ? "coincide: they are at the same point"
                             : fmt::format("overlap: they are {:.3g} apart", partner->distance),
      setting.state.step);
}

std::string explain_blow_up(const Setting& setting, std::uint32_t particle) {
  const State& state = setting.state;
  const Stage& stage = setting.stage;
  if (const auto cause = explain_control(state, stage)) return *cause;
  const bool at_start = state.step == state.stage_start;
  const std::optional<Partner> partner = find_partner(setting, particle);
  if (const auto cause = explain_place(setting, particle, partner)) {
    return fmt::format("The run stopped at step {}. {} {}", state.step, *cause,
                       at_start ? "It was so when the stage began." : too_long_a_step(stage));
  }

  const Vec3d velocity = state.velocities[particle];
  const std::string neighbor =
      partner ? fmt::format(" and was {:.3g} from particle {}", partner->distance, partner->id)
              : "";
  const std::string cause =
      at_start && partner && partner->overlaps
          ? fmt::format(
                "Most likely particles overlap at the start of the stage, or dt = {:g} is far too "
                "long. Relax the start with max_move or a \"fire\" stage, or use a smaller dt.",
                stage.dt)
          : too_long_a_step(stage);
  return fmt::format(
      "The run blew up at step {}: particle {} would jump further in one step than twice the "
      "cutoff or a quarter of the box. A step earlier it had speed {:.3g}{}. {}",
      state.step + 1, particle, std::sqrt(dot(velocity, velocity)) * state.units.velocity(),
      neighbor, cause);
}

std::string explain_lost_velocity(std::int64_t step, std::uint32_t particle) {
  return fmt::format(
      "The run blew up at step {}: particle {} has no finite force or velocity. Most likely the "
      "time step dt is too long: use a smaller one.",
      step, particle);
}

}  // namespace warpstep::md
