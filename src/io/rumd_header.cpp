#include "io/rumd_header.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "io/text.hpp"

namespace warpstep::io {
namespace {

using Items = std::vector<std::string_view>;

/// Words of the form key=item,item,...
class Keys {
 public:
  Keys(std::string_view comment, const LineReader& source)
      : words_(split(comment, blanks)), source_(source) {}

  /// Empty if there is no such key.
  [[nodiscard]] Items items(std::string_view key) const {
    const std::string start = lower_case(key) + '=';
    for (const std::string_view word : words_) {
      if (lower_case(word).starts_with(start)) return split(word.substr(start.size()), ",\"");
    }
    return {};
  }

  /// The items after the first `skipped`.
  [[nodiscard]] std::vector<double> numbers(std::string_view key, std::size_t skipped = 0) const {
    const Items all = items(key);
    std::vector<double> values;
    for (std::size_t k = skipped; k < all.size(); ++k) {
      const auto value = parse_real(all[k]);
      if (!value) {
        source_.fail(fmt::format("{} has {}, which is no finite number.", key, excerpt(all[k])));
      }
      values.push_back(*value);
    }
    return values;
  }

  [[nodiscard]] std::optional<std::int64_t> count(std::string_view key) const {
    const Items all = items(key);
    if (all.empty()) return std::nullopt;
    const auto value = parse_integer(all[0]);
    if (value >= 0) return value;
    source_.fail(fmt::format("{} is {}, and should be a count.", key, excerpt(all[0])));
  }

 private:
  Items words_;
  const LineReader& source_;
};

/// Format 1 has boxLengths. Format 2 has sim_box: a class, three lengths and, under shear, how far
/// along x the image above is shifted.
void read_box(const Keys& keys, const LineReader& source, xyz::Header& header) {
  const Items kind = keys.items("sim_box");
  std::vector<double> sizes =
      kind.empty() ? keys.numbers("boxLengths") : keys.numbers("sim_box", 1);
  if (kind.empty() && sizes.empty()) return;
  const std::string name = kind.empty() ? "rectangularsimulationbox" : lower_case(kind[0]);
  const bool sheared = name == "leesedwardssimulationbox";
  const bool sound =
      sheared ? sizes.size() == 4 : name == "rectangularsimulationbox" && sizes.size() / 2 == 1;
  if (!sound || sizes[0] <= 0 || sizes[1] <= 0 || (sizes.size() > 2 && sizes[2] <= 0)) {
    source.fail(
        "the box is not understood. Give sim_box=RectangularSimulationBox,LX,LY,LZ, or "
        "sim_box=LeesEdwardsSimulationBox,LX,LY,LZ,SHIFT, with positive lengths.");
  }
  if (sizes.size() == 2) header.dimensions = 2;
  sizes.resize(4);
  header.cell = {{{sizes[0], 0, 0}, {sizes[3], sizes[1], 0}, {0, 0, sizes[2]}}};
}

void read_types(const Keys& keys, const LineReader& source, xyz::Header& header) {
  header.type_masses = keys.numbers("mass");
  const std::int64_t masses = std::ssize(header.type_masses);
  const std::int64_t count = keys.count("numTypes").value_or(masses);
  if (count > std::int64_t{max_types}) {
    source.fail(fmt::format("{} types are more than the limit of {}.", count, max_types));
  }
  if (masses > 0 && masses != count) {
    source.fail(fmt::format("numTypes is {}, and mass has {} values. Give one for each type.",
                            count, masses));
  }
  for (std::int64_t type = 0; type < count; ++type) {
    header.declared_types.push_back(std::to_string(type));
  }
  header.only_declared_types = count > 0;
}

void read_columns(const Keys& keys, const LineReader& source, xyz::Header& header) {
  const Items names = keys.items("columns");
  if (names.empty()) {
    header.take_plain_columns();
    header.type = std::exchange(header.species, std::nullopt);
    return;
  }
  header.width = names.size();
  for (std::size_t k = 0; k < names.size(); ++k) {
    const Role role = column_named(names[k]).role;
    if (role == Role::type) header.type = k;
    if ((role >= Role::x && role <= Role::vz) || (role >= Role::ix && role <= Role::iz)) {
      header.places[role] = k;
    }
  }
  if (!header.type || !header.places[Role::x] || !header.places[Role::y]) {
    source.fail("columns lacks type, x or y. An example is columns=type,x,y,z.");
  }
  header.places.drop_partial_vectors();

  // The forces are among the results since they are those of the step before.
  static const Items results = split("fx fy fz pe vir", blanks);
  std::vector<std::string> unused;
  for (std::size_t k = 0; k < names.size(); ++k) {
    if (k == header.type || header.places.uses(k)) continue;
    const bool is_result = std::ranges::count(results, lower_case(names[k])) > 0;
    (is_result ? header.frame.passed_over : unused).emplace_back(names[k]);
  }
  if (unused.empty()) return;
  header.frame.warnings.push_back(
      source.located(fmt::format("these columns are not used: {}.", joined(unused))));
}

/// An integrator's first number is its time step, unless it has no time, as NVU and Monte Carlo.
std::optional<double> find_time_step(const Keys& keys) {
  if (const auto dt = keys.numbers("dt"); !dt.empty()) return dt[0];
  const Items integrator = keys.items("integrator");
  if (integrator.size() < 2) return std::nullopt;
  for (const char* method : {"NVE", "NVT", "NPT", "SLLOD"}) {
    if (integrator[0].find(method) != std::string_view::npos) return parse_real(integrator[1]);
  }
  return std::nullopt;
}

}  // namespace

bool is_rumd_header(std::string_view comment) {
  return lower_case(comment).find("ioformat=") != std::string::npos;
}

xyz::Header parse_rumd_header(std::string_view comment, const LineReader& source) {
  const Keys keys(comment, source);
  if (const auto version = keys.count("ioformat").value_or(0); version < 1 || version > 2) {
    source.fail("of RUMD's formats, only ioformat=1 and ioformat=2 can be read.");
  }
  xyz::Header header;
  read_box(keys, source, header);
  read_types(keys, source, header);
  read_columns(keys, source, header);

  Frame& frame = header.frame;
  if (!keys.items("integrator").empty()) frame.passed_over.emplace_back("the integrator's state");
  if (const auto step = keys.count("timeStepIndex")) {
    frame.configuration.step = *step;
    frame.has_step = true;
    if (const auto dt = find_time_step(keys); dt > 0) frame.time = static_cast<double>(*step) * *dt;
  }
  return header;
}

}  // namespace warpstep::io
