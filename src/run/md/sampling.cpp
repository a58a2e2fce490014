#include "run/md/sampling.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <bit>
#include <limits>
#include <string>

#include "analysis/radial_distribution.hpp"
#include "run/keys.hpp"
#include "run/md/groups.hpp"

namespace warpstep::run {
namespace {

std::int64_t into_block(const Schedule& schedule, std::int64_t step, std::int64_t stage_start) {
  const bool from_zero = schedule.spacing == Schedule::Spacing::multiples;
  return (from_zero ? step : step - stage_start) % schedule.every;
}

Fields read_fields(const Field& output) {
  const Words names = {"velocities", "masses",    "diameters", "topology",
                       "forces",     "positions", "images",    "types"};
  constexpr std::array flags = {&Fields::velocities, &Fields::masses, &Fields::diameters,
                                &Fields::topology, &Fields::forces};
  const std::vector<std::string> usual(names.begin(), names.begin() + 4);
  Fields fields;
  for (const Field& item : output.get("fields", list_of(usual)).items()) {
    if (const std::size_t index = item.choice(names); index < flags.size()) {
      fields.*flags[index] = true;
    }
  }
  return fields;
}

std::optional<Subset> read_subset(const Field& field, const System& system,
                                  const std::vector<md::Group>& groups) {
  if (!field.is_table()) {
    field.refuse(R"(is not a table. Write it like { types = ["B"] } or { group = "probe" }.)");
  }
  Words keys = member_keys;
  keys.emplace_back("group");
  field.allow(keys);
  if (field.entries().empty()) return std::nullopt;
  const std::optional<Field> name = field.find("group");
  if (!name) return Subset{read_members(field, system)};
  if (field.entries().size() > 1) {
    name->refuse("cannot stand beside other conditions. Put them in the [[group]].");
  }
  const int group = find_group(*name, groups);
  return Subset{groups[group], group};
}

void read_rdf(const Field& output, const System& system, Sampling& sampling) {
  sampling.rdf_every = output.get("rdf_every", 0).count();
  if (sampling.rdf_every == 0) return;
  if (const auto range = output.find("rdf_range")) sampling.rdf_range = range->positive();
  sampling.rdf_bins = output.get("rdf_bins", 200).count(1);
  try {
    // An empty frame meets the same limits.
    Configuration frame;
    frame.box = system.box;
    frame.type_names = system.start.type_names;
    analysis::RadialDistribution({.range = sampling.rdf_range, .bins = sampling.rdf_bins})
        .add(frame);
  } catch (const InputError& error) {
    output.find("rdf_every")->refuse(fmt::format("cannot be sampled: {}", error.what()));
  }
}

}  // namespace

bool Schedule::due(std::int64_t step, std::int64_t stage_start) const {
  if (every == 0) return false;
  const auto offset = static_cast<std::uint64_t>(into_block(*this, step, stage_start));
  return offset == 0 || (spacing == Spacing::log && std::has_single_bit(offset));
}

std::int64_t Schedule::steps_to_next(std::int64_t step, std::int64_t stage_start) const {
  if (every == 0) return std::numeric_limits<std::int64_t>::max();
  const auto offset = static_cast<std::uint64_t>(into_block(*this, step, stage_start));
  const auto block = static_cast<std::uint64_t>(every);
  const std::uint64_t next =
      spacing == Spacing::log ? std::min(std::bit_ceil(offset + 1), block) : block;
  return static_cast<std::int64_t>(next - offset);
}

Sampling read_sampling(const Field& output, const System& system,
                       const std::vector<md::Group>& groups, Observer& observer) {
  output.allow({"folder", "log_every", "frames_every", "frames_spacing", "frames_at_end", "fields",
                "particles", "xyz", "dump", "rdf_every", "rdf_range", "rdf_bins", "stress_every",
                "checkpoint_seconds"});
  check_checkpoint_seconds(output, observer);
  Sampling sampling;
  sampling.log.every = output.get("log_every", 100).count();
  sampling.frames.every = output.get("frames_every", 0).count();
  sampling.frames.spacing =
      static_cast<Schedule::Spacing>(output.get("frames_spacing", std::string("multiples"))
                                         .choice({"multiples", "linear", "log"}));
  sampling.frame_at_end = output.get("frames_at_end", false).flag();
  sampling.fields = read_fields(output);
  if (const std::optional<Field> particles = output.find("particles")) {
    sampling.particles = read_subset(*particles, system, groups);
  }
  sampling.xyz = output.get("xyz", false).flag();
  sampling.dump = output.get("dump", false).flag();
  read_rdf(output, system, sampling);
  sampling.stress_every = output.get("stress_every", 0).count();
  return sampling;
}

}  // namespace warpstep::run
