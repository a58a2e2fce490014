#include "io/frame.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "io/text.hpp"
#include "warpstep/error.hpp"

namespace warpstep::io {
namespace {

bool is_finite(Vec3d v) { return std::isfinite(v.x) && std::isfinite(v.y) && std::isfinite(v.z); }

void check_box(const Box& box, std::string_view where) {
  if (!is_finite({box.lx, box.ly, box.lz}) || !is_finite({box.xy, box.xz, box.yz})) {
    throw InputError(fmt::format("{}: the box is not finite.", where));
  }
  if (box.lx <= 0 || box.ly <= 0 || (box.lz < 0 && box.dimensions == 3)) {
    throw InputError(fmt::format("{}: the box of {} by {} by {} has no volume. Make each positive.",
                                 where, box.lx, box.ly, box.lz));
  }
}

void check_type_names(const std::vector<std::string>& names, std::string_view where) {
  std::set<std::string_view> seen;
  for (const std::string& name : names) {
    if (name.empty() || name.find('\0') != std::string::npos || !is_utf8(name)) {
      throw InputError(fmt::format("{}: the type name {} is empty or is not UTF-8 text. Rename it.",
                                   where, excerpt(name)));
    }
    if (!seen.insert(name).second) {
      throw InputError(
          fmt::format("{}: two types are named {}. Rename one.", where, excerpt(name)));
    }
  }
}

void check_vectors(const std::vector<Vec3d>& vectors, std::string_view quantity,
                   std::string_view where) {
  for (std::size_t id = 0; id < vectors.size(); ++id) {
    if (is_finite(vectors[id])) continue;
    throw InputError(fmt::format("{}: the {} of particle {} is not finite: ({}, {}, {}).", where,
                                 quantity, id, vectors[id].x, vectors[id].y, vectors[id].z));
  }
}

template <std::size_t Size>
void check_links(std::string_view kind, const Links<Size>& links, std::size_t particles,
                 std::string_view where) {
  for (std::size_t link = 0; link < links.size(); ++link) {
    const auto refuse = [&](std::string_view problem) {
      throw InputError(
          fmt::format("{}: {} {} {}. Correct or remove it.", where, kind, link, problem));
    };
    if (links.types[link] >= links.type_names.size()) {
      refuse(fmt::format("has the type id {}, but only {} types are named", links.types[link],
                         links.type_names.size()));
    }
    for (const std::uint32_t member : links.members[link]) {
      if (member >= particles) {
        refuse(fmt::format("joins particle {}, which is missing: there are {}", member, particles));
      }
      if (std::ranges::count(links.members[link], member) > 1) {
        refuse(fmt::format("joins particle {} to itself", member));
      }
    }
  }
}

}  // namespace

void check_frame(const Configuration& configuration, std::string_view where, ZeroMass zero_mass) {
  if (configuration.box) check_box(*configuration.box, where);
  check_type_names(configuration.type_names, where);
  check_vectors(configuration.positions, "position", where);
  check_vectors(configuration.velocities, "velocity", where);
  for (std::size_t id = 0; id < configuration.masses.size(); ++id) {
    const double mass = configuration.masses[id];
    if ((mass > 0 && std::isfinite(mass)) || (mass == 0 && zero_mass == ZeroMass::allowed))
      continue;
    throw InputError(fmt::format("{}: the mass of particle {} is {}. A mass must be positive.",
                                 where, id, mass));
  }
  for (std::size_t id = 0; id < configuration.diameters.size(); ++id) {
    const double diameter = configuration.diameters[id];
    if (diameter >= 0 && std::isfinite(diameter)) continue;
    throw InputError(
        fmt::format("{}: the diameter of particle {} is {}. Give 0 or more.", where, id, diameter));
  }
  Topology::for_each_kind(configuration.topology, [&](std::string_view kind, const auto& links) {
    check_type_names(links.type_names, where);
    check_links(kind, links, configuration.size(), where);
  });
  for (std::size_t id = 0; id < configuration.types.size(); ++id) {
    if (configuration.types[id] < configuration.type_names.size()) continue;
    throw InputError(fmt::format("{}: particle {} has the type id {}, but only {} types are named.",
                                 where, id, configuration.types[id],
                                 configuration.type_names.size()));
  }
}

std::string not_used(std::string_view file, const std::vector<std::string>& things) {
  return fmt::format("{}: these are in the file but are not used: {}.", file, joined(things));
}

}  // namespace warpstep::io
