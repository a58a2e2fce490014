#include "md/links_diagnosis.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <vector>

#include "md/frame.hpp"
#include "md/geometry.hpp"
#include "md/links.hpp"
#include "warpstep/error.hpp"

namespace warpstep::md {
namespace {

/// The lengths that the potentials on one type of link set, in the user's units.
struct Lengths {
  bool acts = false;
  std::optional<double> rest;
  double limit = std::numeric_limits<double>::infinity();
  bool diverges = false;  ///< At zero.
};

std::vector<Lengths> lengths_of(const std::vector<LinkInteraction>& acting, std::size_t types,
                                bool bonds) {
  std::vector<Lengths> all(types);
  for (const LinkInteraction& link : acting) {
    Lengths& lengths = all.at(link.type);
    lengths.acts = true;
    if (!bonds) continue;
    const double r0 = link.parameters[1];
    if (link.potential == HarmonicBond::name) {
      lengths.rest = std::max(lengths.rest.value_or(0), r0);
    } else {
      lengths.limit = std::min(lengths.limit, r0);
      lengths.diverges |= link.potential == FeneWca::name;
    }
  }
  return all;
}

double length_of(Vec3d v) { return std::sqrt(dot(v, v)); }

/// Two members that are next to each other in a link with a potential.
struct Segment {
  std::uint32_t from, to;
  const Lengths* lengths;
  std::string_view kind, type;
};

class LinkInspector {
 public:
  /// `margin` is the share of a limit within which a length counts as past it.
  LinkInspector(const State& state, double margin)
      : state_(state),
        margin_(margin),
        inverse_reach_(
            (1 + margin) / state.units.length *
            FrameLimits{.periodic = state.frame.periodic}.inverse_reach(edges_of(state.frame))) {}

  [[nodiscard]] std::optional<std::string> fault(const Segment& segment) const {
    const Vec3d apart = nearest(segment);
    const double length = length_of(apart);
    if (length * (1 + margin_) >= segment.lengths->limit) {
      return fmt::format("{} is {:.4g} long, which is past its FENE limit r0 = {:g}.",
                         name(segment), length, segment.lengths->limit);
    }
    if (segment.lengths->diverges && length < margin_ * segment.lengths->limit) {
      return fmt::format("{} is {:.3g} long: they coincide, and its potential diverges there.",
                         name(segment), length);
    }
    if (in_reach(apart)) return std::nullopt;
    return fmt::format("{} is {:.4g} long, {}", name(segment), length, too_long(apart));
  }

  /// Zero if the image counts do not join the nearest images.
  [[nodiscard]] double undisputed_length(const Segment& segment) const {
    return in_reach(unwrapped(segment)) ? length_of(nearest(segment)) : 0;
  }

  /// What the nearest image alone does not show. `usual` is the longest undisputed length.
  [[nodiscard]] std::optional<std::string> hidden_fault(const Segment& segment,
                                                        double usual) const {
    const std::optional<double> rest = segment.lengths->rest;
    if (!rest) return std::nullopt;
    const Vec3d apart = nearest(segment);
    const double length = length_of(apart);
    if (length > 0 && !in_reach(*rest / length * apart)) {
      return fmt::format("{} has a rest length of {:g}, {}", name(segment), *rest, too_long(apart));
    }
    // Files often hold no image counts, or stale ones, and a ring may close across the boundary.
    // So the counts are believed only where the nearest image makes no likely bond either.
    const Vec3d whole = unwrapped(segment);
    if (in_reach(whole) || in_reach(2 * apart) || length <= 2 * std::max(*rest, usual)) {
      return std::nullopt;
    }
    return fmt::format("{} is {:.4g} long by its image counts, {}", name(segment), length_of(whole),
                       too_long(whole));
  }

 private:
  [[nodiscard]] Vec3d nearest(const Segment& segment) const {
    return state_.units.length * separation(state_, segment.from, segment.to);
  }

  [[nodiscard]] Vec3d unwrapped(const Segment& segment) const {
    const auto fractions = [&](std::uint32_t id) {
      return 0x1p-64 * vec_cast<double>(state_.coordinates[id]) +
             vec_cast<double>(state_.images[id]);
    };
    return state_.units.length *
           state_.frame.to_position(fractions(segment.to) - fractions(segment.from));
  }

  [[nodiscard]] bool in_reach(Vec3d bond) const {
    return link_detail::in_reach(bond, inverse_reach_);
  }

  [[nodiscard]] std::string too_long(Vec3d bond) const {
    const Vec3d scaled = vectors::by_axis(bond, inverse_reach_);
    int axis = 0;
    for (int each = 1; each < 3; ++each) {
      if (std::abs(scaled[each]) > std::abs(scaled[axis])) axis = each;
    }
    return fmt::format("which reaches half the box ({:.4g} along {}) or more.",
                       state_.frame.width(axis) * state_.units.length, "xyz"[axis]);
  }

  static std::string name(const Segment& segment) {
    return fmt::format("The {} between particles {} and {} ({} type {})",
                       segment.kind == "bond" ? "bond" : "link", segment.from, segment.to,
                       segment.kind, segment.type);
  }

  const State& state_;
  double margin_;
  Vec3d inverse_reach_;
};

/// The first thing that `inspect` has to say of a segment, in any link that `particle` is in.
template <class Inspect>
std::optional<std::string> first_fault(const Topology& topology, const Interactions& interactions,
                                       std::optional<std::uint32_t> particle, Inspect inspect) {
  std::optional<std::string> fault;
  const auto search = [&](std::string_view kind, const auto& links, const auto& acting) {
    const std::vector<Lengths> lengths =
        lengths_of(acting, links.type_names.size(), kind == "bond");
    for (std::size_t index = 0; index < links.size() && !fault; ++index) {
      const auto& members = links.members[index];
      const std::uint32_t type = links.types[index];
      if (!lengths[type].acts || (particle && std::ranges::count(members, *particle) == 0))
        continue;
      for (std::size_t last = 1; last < members.size() && !fault; ++last) {
        fault = inspect(Segment{members[last - 1], members[last], &lengths[type], kind,
                                links.type_names[type]});
      }
    }
  };
  search("bond", topology.bonds, interactions.bonds);
  search("angle", topology.angles, interactions.angles);
  search("dihedral", topology.dihedrals, interactions.dihedrals);
  return fault;
}

/// Covers the rounding of the engine, which has already found the fault.
double margin_of(const State& state) { return state.precision == Precision::mixed ? 1e-6 : 1e-14; }

}  // namespace

std::optional<std::string> explain_links(const State& state, const Structure& structure,
                                         const Interactions& interactions, std::uint32_t particle) {
  const LinkInspector inspector(state, margin_of(state));
  return first_fault(structure.topology, interactions, particle,
                     [&](const Segment& segment) { return inspector.fault(segment); });
}

void check_links(const State& state, const Structure& structure, const Interactions& interactions) {
  const LinkInspector inspector(state, margin_of(state));
  const auto search = [&](auto inspect) {
    return first_fault(structure.topology, interactions, std::nullopt, inspect);
  };
  double usual = 0;
  std::optional<std::string> fault = search([&](const Segment& segment) {
    usual = std::max(usual, inspector.undisputed_length(segment));
    return inspector.fault(segment);
  });
  if (!fault) {
    fault = search([&](const Segment& segment) { return inspector.hidden_fault(segment, usual); });
  }
  if (!fault) return;
  throw InputError(fmt::format(
      "{} Check the box, the positions and the bond's parameters (ids count from 0).", *fault));
}

}  // namespace warpstep::md
