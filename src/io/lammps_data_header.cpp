#include "io/lammps_data_header.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "io/lammps.hpp"
#include "io/text.hpp"
#include "io/type_names.hpp"

namespace warpstep::io::lammps {
namespace {

void read_title(std::string_view title, const LineReader& source, DataHeader& header) {
  const Cells words = split(title, " \t=");
  const auto value_of = [&](std::string_view key) -> std::string_view {
    const auto found = std::ranges::find(words, key);
    return words.end() - found >= 2 ? found[1] : "";
  };
  const std::string_view found = value_of("warpstep_version");
  if (found.empty()) return;
  if (parse_integer(found) != version) {
    source.fail(fmt::format("warpstep_version is {}, and this Warpstep reads {}. Use a newer one.",
                            excerpt(found), version));
  }
  header.is_ours = true;
  if (const auto step = parse_integer(value_of("step")); step >= 0) header.step = step;
  if (value_of("dimension") == "2") header.dimensions = 2;
  const std::string_view flags = value_of("boundary");
  for (std::size_t axis = 0; axis < 3 && flags.size() == 3; ++axis) {
    header.periodic[axis] = flags[axis] == 'p';
  }
}

/// As in "# warpstep_name atom 1 A".
void read_name(std::string_view line, DataHeader& header) {
  const Cells words = split(line, blanks);
  if (words.size() != 5 || words[1] != name_tag) return;
  std::vector<std::string>& names = header.names[std::string(words[2])];
  if (parse_integer(words[3]) == std::ssize(names) + 1) names.push_back(unescape_name(words[4]));
}

/// The lines that give the box, in either of its two forms.
class BoxLines {
 public:
  /// False if the row, which begins with `numbers` numbers, is not one of them.
  bool read(const Row& row, std::size_t numbers, std::string_view keyword,
            const LineReader& source) {
    const auto* found = std::ranges::find(keywords, keyword);
    if (found == keywords.end()) return false;
    const auto k = static_cast<int>(found - keywords.begin());
    if (const std::size_t needed = k < 3 ? 2 : 3; numbers != needed) {
      source.fail(fmt::format("{} needs {} numbers before it.", keyword, needed));
    }
    if (k < 3) {
      corner_[k] = row.real(0);
      cell_[k][k] = row.real(1) - row.real(0);
      if (cell_[k][k] < 0 || (cell_[k][k] == 0 && k < 2)) {
        source.fail("the box has no volume. Make the upper bound the larger.");
      }
    } else if (k == 3) {
      cell_[1].x = row.real(0);
      cell_[2].x = row.real(1);
      cell_[2].y = row.real(2);
    } else {
      (k == 7 ? corner_ : cell_[k - 4]) = row.vector(0);
    }
    if (k != 3 && k != 7) given_[k % 4] = true;
    return true;
  }

  void finish(const LineReader& source, DataHeader& header) const {
    if (!given_[0] && !given_[1] && !given_[2]) return;
    if (!has_base(cell_)) {
      source.fail("the header above lacks the box along x or y. Give xlo xhi and ylo yhi.");
    }
    header.cell = cell_;
    header.corner = corner_;
    header.has_height = given_[2];
  }

 private:
  static constexpr std::array<std::string_view, 8> keywords = {
      "xlo xhi", "ylo yhi", "zlo zhi", "xy xz yz", "avec", "bvec", "cvec", "abc origin"};
  Cell cell_ = {{{}, {}, {0, 0, 1}}};
  Vec3d corner_ = {0, 0, -0.5};
  std::array<bool, 3> given_{};
};

bool is_count_keyword(std::string_view keyword) {
  static const Cells known = split(
      "atoms,bonds,angles,dihedrals,impropers,atom types,bond types,angle types,dihedral types,"
      "improper types,ellipsoids,lines,triangles,bodies",
      ",");
  return std::ranges::count(known, keyword) > 0;
}

void read_count_line(const Row& row, const std::string& keyword, const LineReader& source,
                     DataHeader& header) {
  const std::int64_t count = row.integer(0);
  if (count < 0) row.fail(0, "a count");
  const std::int64_t limit = keyword.ends_with("types") ? std::int64_t{max_types} : max_particles;
  if (count > limit) {
    source.fail(fmt::format("{} {} are more than the limit of {}.", count, keyword, limit));
  }
  header.counts[keyword] = {.count = count, .line = source.number()};
}

}  // namespace

Announcement DataHeader::count(std::string_view keyword) const {
  const auto found = counts.find(keyword);
  return found == counts.end() ? Announcement{} : found->second;
}

Types DataHeader::types(std::string_view kind) const {
  const auto named = names.find(kind);
  Types result{named == names.end() ? std::vector<std::string>{} : named->second};
  const std::int64_t declared = count(fmt::format("{} types", kind)).count;
  while (std::ssize(result.names) < declared) {
    result.names.push_back(std::to_string(result.names.size() + 1));
  }
  result.names.resize(declared);
  return result;
}

std::string keyword_of(const Cells& words, std::size_t first) {
  return lower_case(joined({words.begin() + static_cast<std::ptrdiff_t>(first), words.end()}, " "));
}

DataHeader read_data_header(LineReader& source) {
  DataHeader header;
  BoxLines box;
  Row row(source);
  while (const auto line = source.next_filled()) {
    if (header.counts.empty() && !header.is_ours) read_title(*line, source, header);
    if (header.is_ours) read_name(*line, header);
    assign_row(*line, row);
    if (row.size() == 0) continue;

    std::size_t numbers = 0;
    while (numbers < row.size() && looks_numeric(row.word(numbers))) ++numbers;
    const std::string keyword = keyword_of(row.words(), numbers);
    if (numbers == 1 && is_count_keyword(keyword)) {
      read_count_line(row, keyword, source, header);
    } else if (numbers > 0) {
      // Other lines, such as "2 extra bond per atom", are for LAMMPS's own storage.
      box.read(row, numbers, keyword, source);
    } else if (!header.counts.empty()) {
      source.put_back();
      break;
    }
  }
  box.finish(source, header);
  if (!header.counts.contains("atoms")) {
    source.fail(R"(the header above lacks the number of atoms. Add a line such as "500 atoms".)");
  }
  return header;
}

}  // namespace warpstep::io::lammps
