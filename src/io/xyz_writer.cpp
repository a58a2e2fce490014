#include "io/xyz_writer.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "io/text.hpp"
#include "io/type_names.hpp"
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

std::vector<std::string> species_of(const Configuration& configuration) {
  std::vector<std::string> species(configuration.type_names.size());
  std::ranges::transform(configuration.type_names, species.begin(), escape_name);
  return species;
}

void put_box(const Box& box, Vec3d centre, TextOutput& out) {
  const auto flag = [&](int axis) { return box.periodic[axis] ? 'T' : 'F'; };
  out.put(fmt::format(R"(Lattice="{} 0 0 {} {} 0 {} {} {}" pbc="{} {} {}")", box.lx, box.xy, box.ly,
                      box.xz, box.yz, box.lz, flag(0), flag(1), flag(2)));
  if (centre != Vec3d{}) {
    const Vec3d corner = centre - 0.5 * Vec3d{box.lx + box.xy + box.xz, box.ly + box.yz, box.lz};
    out.put(fmt::format(R"(Origin="{} {} {}")", corner.x, corner.y, corner.z));
  }
  if (box.dimensions == 2) out.put("warpstep_dimensions=2");
}

std::string properties(const Configuration& all, const Frame& about) {
  std::string text = "Properties=species:S:1:pos:R:3";
  const auto add = [&](const auto& column, const char* name) {
    text += column.empty() ? "" : name;
  };
  add(all.velocities, ":velo:R:3");
  add(about.momenta, ":momenta:R:3");
  add(all.masses, ":masses:R:1");
  add(all.images, ":images:I:3");
  add(all.forces, ":forces:R:3");
  add(all.diameters, ":diameter:R:1");
  add(all.molecules, ":molecule:I:1");
  add(all.bodies, ":body:I:1");
  add(about.ids, ":id:I:1");
  // ASE refuses a species that is no element unless there is a Z column, and then forgets it: the
  // type column keeps such types apart.
  return text + ":Z:I:1:type:I:1";
}

void put_log(const Frame& about, TextOutput& out) {
  if (about.time) out.put(fmt::format("time={}", *about.time));
  if (about.strain) out.put(fmt::format("warpstep_strain={}", *about.strain));
  if (!about.stage.empty()) out.put("warpstep_stage=" + escape_name(about.stage));
  for (const auto& [name, value] : about.log) {
    if (!xyz::is_reserved(name)) out.put(fmt::format("{}={}", escape_name(name), value));
  }
}

}  // namespace

void XyzWriter::write_frame(const Configuration& configuration, const Frame& about) {
  const Configuration& all = configuration;
  const std::vector<std::string> species = species_of(all);
  std::vector<int> atomic_numbers(species.size());
  std::ranges::transform(all.type_names, atomic_numbers.begin(), atomic_number);

  out_.line(all.size());
  if (all.box) put_box(*all.box, about.centre, out_);
  out_.put(properties(all, about),
           fmt::format("step={} warpstep_version={}", all.step, xyz::version));
  if (!species.empty()) out_.put(fmt::format(R"(warpstep_types="{}")", joined(species, " ")));
  put_log(about, out_);
  out_.line();
  for (std::size_t row = 0; row < all.size(); ++row) {
    const std::uint32_t type = all.types[row];
    out_.put(species[type]);
    out_.put_row(row, all.positions, all.velocities, about.momenta, all.masses, all.images,
                 all.forces, all.diameters, all.molecules, all.bodies, about.ids);
    out_.line(atomic_numbers[type], type);
  }
  out_.flush();
}

void PlainXyzWriter::append(const Frame& frame) {
  const Configuration& all = frame.configuration;
  const std::vector<std::string> species = species_of(all);
  out_.line(all.size());
  out_.put(fmt::format("warpstep_version={}", xyz::version));
  out_.line(fmt::format(R"(warpstep_types="{}")", joined(species, " ")));
  for (std::size_t row = 0; row < all.size(); ++row) {
    out_.line(species[all.types[row]], all.positions[row]);
  }
  out_.flush();
}

}  // namespace warpstep::io
