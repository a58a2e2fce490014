#include "run/md/melt.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <numbers>
#include <numeric>

#include "analysis/geometry.hpp"
#include "run/md/draws.hpp"

namespace warpstep::run {
namespace {

constexpr double pi = std::numbers::pi;

// With these, next-nearest beads are at least 1.02 apart, and a walk has the size of a chain in the
// melt of Kremer and Grest (J. Chem. Phys. 92, 5057, 1990).
constexpr double usual_bond_length = 0.97;
constexpr double usual_min_angle = 1.107;

std::vector<Melt::Block> read_pattern(const Field& table, const std::vector<std::string>& names) {
  if (names.size() == 1 && !table.find("pattern")) return {{}};
  constexpr std::string_view advice =
      R"(List the types along a chain, like ["A", "B"], or in blocks, like [["A", 10], ["B", 10]].)";
  const Field field = table.require("pattern", advice);
  std::vector<Melt::Block> pattern;
  for (const Field& item : field.items()) {
    const std::vector<Field> parts = item.is_list() ? item.items() : std::vector{item};
    if (item.is_list() && parts.size() != 2) item.refuse(fmt::format("is no block. {}", advice));
    const auto name = std::ranges::find(names, parts[0].name());
    if (name == names.end()) {
      parts[0].refuse(
          fmt::format("is not among system.types: {}. Add it there.", fmt::join(names, ", ")));
    }
    pattern.push_back({.type = static_cast<std::uint32_t>(name - names.begin()),
                       .beads = item.is_list() ? parts[1].count(1) : 1});
  }
  if (pattern.empty()) field.refuse(fmt::format("is empty. {}", advice));
  return pattern;
}

std::vector<std::uint32_t> types_along_chain(const Melt& melt) {
  std::vector<std::uint32_t> types;
  for (std::size_t next = 0; std::ssize(types) < melt.chain_length; ++next) {
    const Melt::Block& block = melt.pattern[next % melt.pattern.size()];
    const std::int64_t beads = std::min(block.beads, melt.chain_length - std::ssize(types));
    types.insert(types.end(), static_cast<std::size_t>(beads), block.type);
  }
  return types;
}

/// Every run of `Size` beads along each of so many chains. A run and its reverse have one type.
template <std::size_t Size>
Links<Size> link_beads(const std::vector<std::uint32_t>& beads, std::int64_t chains,
                       const std::vector<std::string>& names) {
  Links<Size> links;
  std::map<std::string, std::uint32_t> known;
  std::vector<std::uint32_t> along_chain;
  for (auto first = beads.begin(); beads.end() - first >= std::ptrdiff_t{Size}; ++first) {
    const std::vector forwards(first, first + Size);
    const std::vector backwards(forwards.rbegin(), forwards.rend());
    std::string name;
    for (const std::uint32_t type : std::min(forwards, backwards)) {
      name += (name.empty() ? "" : "-") + names[type];
    }
    const auto [entry, is_new] = known.try_emplace(name, known.size());
    if (is_new) links.type_names.push_back(name);
    along_chain.push_back(entry->second);
  }
  for (std::int64_t chain = 0; chain < chains; ++chain) {
    links.types.insert(links.types.end(), along_chain.begin(), along_chain.end());
    for (std::int64_t bead = 0; bead < std::ssize(along_chain); ++bead) {
      auto& members = links.members.emplace_back();
      std::iota(members.begin(), members.end(), chain * std::ssize(beads) + bead);
    }
  }
  return links;
}

Topology link_chains(const Melt& melt, std::int64_t chains, const std::vector<std::string>& names) {
  const std::vector<std::uint32_t> beads = types_along_chain(melt);
  return {.bonds = link_beads<2>(beads, chains, names),
          .angles = melt.angles ? link_beads<3>(beads, chains, names) : Links<3>{},
          .dihedrals = melt.dihedrals ? link_beads<4>(beads, chains, names) : Links<4>{}};
}

/// A unit vector, uniform among those within `most` radians of `heading`, from two uniform numbers.
Vec3d turn(Vec3d heading, double most, int dimensions, double first, double second) {
  if (dimensions == 2) {
    const double angle = std::atan2(heading.y, heading.x) + most * (2 * first - 1);
    return {std::cos(angle), std::sin(angle), 0};
  }
  const auto unit = [](Vec3d vector) { return 1 / std::sqrt(dot(vector, vector)) * vector; };
  const Vec3d side =
      unit(cross(heading, std::abs(heading.x) < 0.5 ? Vec3d{1, 0, 0} : Vec3d{0, 1, 0}));
  const Vec3d across =
      std::cos(2 * pi * second) * side + std::sin(2 * pi * second) * cross(heading, side);
  const double cosine = std::lerp(std::cos(most), 1.0, first);
  return unit(cosine * heading + std::sqrt(1 - cosine * cosine) * across);
}

bool within_open_faces(const Box& box, Vec3d position) {
  const Vec3d fractions = box.to_fractions(position);
  for (int axis = 0; axis < box.dimensions; ++axis) {
    if (!box.periodic[axis] && std::abs(fractions[axis]) >= 0.5) return false;
  }
  return true;
}

}  // namespace

std::vector<std::uint32_t> Melt::types() const {
  const std::vector<std::uint32_t> beads = types_along_chain(*this);
  std::vector<std::uint32_t> all;
  for (std::int64_t chain = 0; chain < chains; ++chain) {
    all.insert(all.end(), beads.begin(), beads.end());
  }
  return all;
}

Topology Melt::link_types(const std::vector<std::string>& type_names) const {
  return link_chains(*this, 0, type_names);
}

void Melt::build(Configuration& start, std::uint64_t seed) const {
  // A chain that runs into an open face may turn more sharply after so many attempts.
  constexpr std::uint64_t patience = 100;
  const Box& box = *start.box;
  const RandomStream places(seed, Purpose::start_positions);
  const RandomStream turns(seed, Purpose::start_chains);
  Vec3d position{};
  Vec3d heading{};
  for (std::uint32_t id = 0; id < size(); ++id) {
    const std::int64_t bead = id % chain_length;
    if (bead == 0) {
      position = draw_position(box, places, id, 0);
      heading = {1, 0, 0};
    }
    for (std::uint64_t attempt = 0; bead > 0; ++attempt) {
      const Vec3d next =
          turn(heading, bead == 1 || attempt > patience ? pi : pi - min_angle, box.dimensions,
               turns.uniform(attempt, id, 0), turns.uniform(attempt, id, 1));
      if (!within_open_faces(box, position + bond_length * next)) continue;
      heading = next;
      position = position + bond_length * next;
      break;
    }
    start.positions.push_back(analysis::wrapped(box, position));
    start.images.push_back(vec_cast<std::int32_t>(analysis::boxes_away(box, position)));
    // From 1, because LAMMPS takes 0 for no molecule.
    start.molecules.push_back(static_cast<std::int32_t>(id / chain_length + 1));
  }
  start.topology = link_chains(*this, chains, start.type_names);
}

Melt read_melt(const Field& table, const Field& chains,
               const std::vector<std::string>& type_names) {
  const Field min_angle = table.get("min_angle", usual_min_angle);
  if (min_angle.non_negative() > pi) min_angle.refuse("is more than pi. Give it in radians.");
  return {.chains = chains.count(1),
          .chain_length = table.require("chain_length", "Give the beads in a chain.").count(1),
          .bond_length = table.get("bond_length", usual_bond_length).positive(),
          .min_angle = min_angle.real(),
          .pattern = read_pattern(table, type_names),
          .angles = table.get("angles", false).flag(),
          .dihedrals = table.get("dihedrals", false).flag()};
}

void check_bond_length(const Field& table, const Box& box, const Melt& melt) {
  for (int axis = 0; axis < box.dimensions && melt.chain_length > 1; ++axis) {
    if (2 * melt.bond_length < box.width(axis)) continue;
    table.find("bond_length")
        ->refuse(fmt::format("is half the box ({:.4g} along {}) or more. Use more chains, a larger "
                             "box or shorter bonds.",
                             box.width(axis), "xyz"[axis]));
  }
}

}  // namespace warpstep::run
