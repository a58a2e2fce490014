#include "io/xyz_writer.hpp"

#include <fmt/compile.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <span>

#include "io/text.hpp"
#include "io/xyz_header.hpp"

namespace warpstep::io {
namespace {

/// Zero for a name that is no element.
int atomic_number(std::string_view name) {
  static const auto symbols = split(
      "H He Li Be B C N O F Ne Na Mg Al Si P S Cl Ar K Ca Sc Ti V Cr Mn Fe Co Ni Cu Zn Ga Ge As Se "
      "Br Kr Rb Sr Y Zr Nb Mo Tc Ru Rh Pd Ag Cd In Sn Sb Te I Xe Cs Ba La Ce Pr Nd Pm Sm Eu Gd Tb "
      "Dy Ho Er Tm Yb Lu Hf Ta W Re Os Ir Pt Au Hg Tl Pb Bi Po At Rn Fr Ra Ac Th Pa U Np Pu Am Cm "
      "Bk Cf Es Fm Md No Lr Rf Db Sg Bh Hs Mt Ds Rg Cn Nh Fl Mc Lv Ts Og",
      blanks);
  const auto found = std::ranges::find(symbols, name);
  return found == symbols.end() ? 0 : static_cast<int>(found - symbols.begin()) + 1;
}

std::string box_keys(const Box& box) {
  const auto flag = [&](int axis) { return box.periodic[axis] ? 'T' : 'F'; };
  return fmt::format(R"(Lattice="{} 0 0 {} {} 0 {} {} {}" pbc="{} {} {}" {})", box.lx, box.xy,
                     box.ly, box.xz, box.yz, box.lz, flag(0), flag(1), flag(2),
                     box.dimensions == 2 ? "warpstep_dimensions=2 " : "");
}

std::string comment_line(const Configuration& configuration,
                         const std::vector<std::string>& species) {
  // ASE refuses a species that is no element unless there is a Z column, and then forgets it: the
  // type column keeps such types apart.
  std::string line = fmt::format(
      "{}Properties=species:S:1:pos:R:3{}{}{}:Z:I:1:type:I:1 step={} warpstep_version={}",
      configuration.box ? box_keys(*configuration.box) : "",
      configuration.velocities.empty() ? "" : ":velo:R:3",
      configuration.masses.empty() ? "" : ":masses:R:1",
      configuration.images.empty() ? "" : ":images:I:3", configuration.step, xyz::version);
  if (!species.empty()) line += fmt::format(R"( warpstep_types="{}")", fmt::join(species, " "));
  return line;
}

}  // namespace

void XyzWriter::append(const Configuration& configuration) {
  std::vector<std::string> species;
  std::vector<int> atomic_numbers;
  for (const std::string& name : configuration.type_names) {
    species.push_back(xyz::escape_name(name));
    atomic_numbers.push_back(atomic_number(name));
  }

  fmt::memory_buffer text;
  const fmt::appender out(text);
  const auto put = [&](auto v) { fmt::format_to(out, FMT_COMPILE(" {} {} {}"), v.x, v.y, v.z); };
  const auto flush = [&] {
    file_.append(std::as_bytes(std::span(text.data(), text.size())));
    text.clear();
  };

  fmt::format_to(out, "{}\n{}\n", configuration.size(), comment_line(configuration, species));
  for (std::size_t id = 0; id < configuration.size(); ++id) {
    const std::uint32_t type = configuration.types[id];
    text.append(species[type]);
    put(configuration.positions[id]);
    if (!configuration.velocities.empty()) put(configuration.velocities[id]);
    if (!configuration.masses.empty()) fmt::format_to(out, " {}", configuration.masses[id]);
    if (!configuration.images.empty()) put(configuration.images[id]);
    fmt::format_to(out, FMT_COMPILE(" {} {}\n"), atomic_numbers[type], type);
    if (constexpr std::size_t block = 1 << 20; text.size() >= block) flush();
  }
  flush();
}

}  // namespace warpstep::io
