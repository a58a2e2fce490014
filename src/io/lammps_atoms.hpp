// The Atoms section of a LAMMPS data file, whose columns depend on a style that it need not name.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "io/frame.hpp"
#include "io/particle_rows.hpp"

namespace warpstep::io::lammps {

/// The types of atoms, or of one kind of link. Rows give a number from 1, or a label.
struct Types {
  std::vector<std::string> names;

  /// Counted from 0. Throws InputError.
  [[nodiscard]] std::uint32_t read(const Row& row, std::size_t column) const;
  [[nodiscard]] std::optional<std::uint32_t> find_label(std::string_view word) const;
};

/// What the file has said before the section, and the user about the file.
struct StyleClues {
  std::string given;    ///< By the user, which overrules the comment.
  std::string comment;  ///< After the word Atoms.
  bool has_links = false;
  bool has_masses = false;
  bool has_shapes = false;  ///< Ellipsoids, lines, triangles or bodies.
};

/// Splits a line of a data file, less its comment.
void assign_row(std::string_view line, Row& row);

/// Reads the section's rows into `frame`, ordered by id. Returns whether any atom is charged.
bool read_atoms(LineReader& source, Announcement rows, const Types& types, const StyleClues& clues,
                Frame& frame);

}  // namespace warpstep::io::lammps
