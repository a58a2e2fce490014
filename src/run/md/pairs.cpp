#include "run/md/pairs.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <set>
#include <tuple>
#include <utility>

#include "run/keys.hpp"

namespace warpstep::run {
namespace {

/// The smaller index first.
using TypePair = std::pair<std::size_t, std::size_t>;

/// One `[[pair]]` table.
struct Rule {
  Field table;
  const md::PotentialInfo* potential = nullptr;  ///< Null for "none".
  std::vector<TypePair> covered{};
  std::vector<md::PairInteraction> interactions{};
  std::vector<bool> acts_in{};  ///< For each stage.
  bool adds = false;
};

/// A parameter for each pair of types: one number, or a symmetric matrix.
class Matrix {
 public:
  Matrix(const Field& field, const std::vector<std::string>& names) {
    if (!field.is_list()) {
      values_ = {field.non_negative()};
      return;
    }
    side_ = names.size();
    const std::vector<Field> rows = field.items();
    const auto fits = [&](const Field& row) {
      return row.is_list() && row.items().size() == side_;
    };
    if (rows.size() != side_ || !std::ranges::all_of(rows, fits)) {
      field.refuse(fmt::format(
          "is not a {0} by {0} matrix. Give one number, or a list of rows with a row and a column "
          "for each of system.types: {1}.",
          side_, fmt::join(names, ", ")));
    }
    for (const Field& row : rows) {
      for (const Field& entry : row.items()) values_.push_back(entry.non_negative());
    }
    for (std::size_t row = 0; row < side_; ++row) {
      for (std::size_t column = row + 1; column < side_; ++column) {
        if (at({row, column}) == at({column, row})) continue;
        field.refuse(
            fmt::format("is not symmetric: {0}-{1} is {2} and {1}-{0} is {3}. Make them equal.",
                        names[row], names[column], at({row, column}), at({column, row})));
      }
    }
  }

  [[nodiscard]] double at(TypePair pair) const {
    return values_[side_ == 0 ? 0 : pair.first * side_ + pair.second];
  }

 private:
  std::size_t side_ = 0;  ///< Zero for one number.
  std::vector<double> values_;
};

/// Four digits, rounded down, so that the advice holds as it is printed.
double rounded_down(double value) {
  const double unit = std::pow(10.0, std::floor(std::log10(value)) - 3);
  return std::floor(value / unit * (1 + 1e-15)) * unit;
}

const md::PotentialInfo* read_potential(const Field& field) {
  const std::vector<md::PotentialInfo>& potentials = md::potentials();
  Words names;
  for (const md::PotentialInfo& potential : potentials) names.push_back(potential.name);
  names.emplace_back("none");
  const std::size_t index =
      field.choice(names, {"formula", "table", "wca", "yukawa", "morse", "mie", "ipl", "gauss",
                           "buckingham", "harmonic", "hertz"});
  return index < potentials.size() ? &potentials[index] : nullptr;
}

class PairReader {
 public:
  PairReader(const System& system, const std::vector<MdStage>& stages, Observer& observer)
      : system_(system), names_(system.start.type_names), observer_(observer) {
    for (const MdStage& stage : stages) labels_.push_back(stage.label);
  }

  [[nodiscard]] Rule read(const Field& table) const {
    Rule rule{.table = table};
    if (const auto field = table.find("potential")) rule.potential = read_potential(*field);
    const Words general = {"potential", "types", "stages", "add"};
    Words keys = general;
    keys.insert(keys.end(), {"cutoff", "cutoff_sigma", "shift", "tail"});
    for (const md::PotentialInfo& potential : md::potentials()) {
      if (rule.potential != nullptr && rule.potential != &potential) continue;
      keys.insert(keys.end(), potential.parameters.begin(), potential.parameters.end());
    }
    table.allow(keys, {"formula", "nonadditivity"});
    std::ignore = table.require("potential", R"(Add one, like potential = "lj".)");

    rule.covered = read_covered(table);
    rule.acts_in = read_acts_in(table, labels_);
    if (const auto add = table.find("add")) rule.adds = add->flag();
    if (rule.potential != nullptr) {
      rule.interactions = read_interactions(table, *rule.potential, rule.covered);
      return rule;
    }
    for (const Field& entry : table.entries()) {
      if (std::ranges::count(general, entry.node().key) > 0) continue;
      observer_.warn(entry.message(R"(has no effect with potential = "none".)"));
    }
    return rule;
  }

 private:
  [[nodiscard]] std::vector<TypePair> read_covered(const Field& table) const {
    std::vector<TypePair> covered;
    if (const std::optional<Field> field = table.find("types")) {
      if (!field->is_list() || field->items().size() != 2) {
        field->refuse(
            R"(is not one pair of types. Write it like ["A", "B"], or leave it out for every pair.)");
      }
      const std::vector<Field> items = field->items();
      covered.emplace_back(std::minmax({read_type(items[0]), read_type(items[1])}));
      return covered;
    }
    for (std::size_t first = 0; first < names_.size(); ++first) {
      for (std::size_t second = first; second < names_.size(); ++second) {
        covered.emplace_back(first, second);
      }
    }
    return covered;
  }

  [[nodiscard]] std::size_t read_type(const Field& field) const {
    const auto found = std::ranges::find(names_, field.name());
    if (found == names_.end()) {
      field.refuse(
          fmt::format("is not a type of this system. Use one of {}.", fmt::join(names_, ", ")));
    }
    return static_cast<std::size_t>(found - names_.begin());
  }

  [[nodiscard]] Matrix read_matrix(const Field& field) const {
    Matrix matrix(field, names_);
    system_.check_order(field, observer_);
    return matrix;
  }

  [[nodiscard]] std::vector<md::PairInteraction> read_interactions(
      const Field& table, const md::PotentialInfo& potential,
      const std::vector<TypePair>& covered) const {
    if (const auto tail = table.find("tail"); tail && tail->flag()) {
      tail->refuse_as_unavailable("Remove it.");
    }
    constexpr std::array shifts = {md::Shift::none, md::Shift::energy, md::Shift::force};
    const md::Shift shift = shifts[table.get("shift", std::string("none"))
                                       .choice({"none", "energy", "force"}, {"smooth"})];
    const std::string advice =
        fmt::format("\"{}\" takes {}.", potential.name, fmt::join(potential.parameters, " and "));
    std::vector<Matrix> parameters;
    for (const std::string_view name : potential.parameters) {
      parameters.push_back(read_matrix(table.require(name, advice)));
    }
    const std::vector<double> cutoffs = read_cutoffs(table, covered);

    std::vector<md::PairInteraction> interactions;
    for (std::size_t index = 0; index < covered.size(); ++index) {
      if (cutoffs[index] == 0) continue;
      md::PairInteraction& pair =
          interactions.emplace_back(md::PairInteraction{.first_type = covered[index].first,
                                                        .second_type = covered[index].second,
                                                        .potential = potential.name,
                                                        .parameters = {},
                                                        .cutoff = cutoffs[index],
                                                        .shift = shift});
      for (const Matrix& matrix : parameters) pair.parameters.push_back(matrix.at(covered[index]));
    }
    return interactions;
  }

  /// A length for each of `covered`; zero where the pair is switched off.
  [[nodiscard]] std::vector<double> read_cutoffs(const Field& table,
                                                 const std::vector<TypePair>& covered) const {
    const Field field = table.one_of({"cutoff", "cutoff_sigma"}, "Add one, like cutoff = 2.5.");
    const bool relative = field.node().key == "cutoff_sigma";
    const Matrix given = read_matrix(field);
    const Field sigma_field = table.require("sigma", "Give the diameter.");
    const Matrix sigma(sigma_field, names_);
    // A zero in a matrix switches one pair off; a lone zero beside a cutoff is a slip.
    if (!sigma_field.is_list() && (field.is_list() || field.real() > 0)) {
      std::ignore = sigma_field.positive();
    }

    std::vector<double> cutoffs;
    std::set<double> sigmas;
    double longest = 0;
    double its_unit = 1;
    for (const TypePair& pair : covered) {
      const double unit = relative ? sigma.at(pair) : 1.0;
      cutoffs.push_back(sigma.at(pair) > 0 ? given.at(pair) * unit : 0.0);
      if (cutoffs.back() > 0) sigmas.insert(sigma.at(pair));
      if (cutoffs.back() > longest) std::tie(longest, its_unit) = std::pair(cutoffs.back(), unit);
    }
    const double limit = check_fit(field, longest, its_unit);
    for (double& cutoff : cutoffs) cutoff = std::min(cutoff, limit);
    if (!relative && !field.is_list() && sigmas.size() > 1) {
      observer_.warn(field.message(fmt::format(
          "is one length for sigmas from {} to {}. For a multiple of each pair's sigma, use "
          "cutoff_sigma.",
          *sigmas.begin(), *sigmas.rbegin())));
    }
    return cutoffs;
  }

  /// Returns `cutoff`, or half the box if only rounding puts it above that, as when the box comes
  /// from a density. `unit` is the length that `field` counts in.
  [[nodiscard]] double check_fit(const Field& field, double cutoff, double unit) const {
    const Box& box = system_.box;
    int axis = -1;
    for (int each = 0; each < box.dimensions; ++each) {
      if (box.periodic[each] && (axis < 0 || box.width(each) < box.width(axis))) axis = each;
    }
    if (axis < 0) return cutoff;
    const double width = box.width(axis);
    if (2 * cutoff <= width * (1 + 1e-14)) return std::min(cutoff, width / 2);

    const int digits = 2 * cutoff < 1.001 * width ? 15 : 4;
    std::string larger = "a larger box";
    if (system_.lattice && system_.box_follows_cells) {
      const auto cells = static_cast<double>(system_.lattice->cells[axis]);
      larger = fmt::format("at least {} cells", std::ceil(cells * 2 * cutoff / width));
    }
    field.refuse(fmt::format(
        "{} more than half the box ({:.{}g} along {}), so a particle would meet two images of one "
        "neighbour. Use a {} of at most {:.4g}, or {}.",
        field.is_list() || unit != 1 ? fmt::format("gives a cutoff of {:g}, which is", cutoff)
                                     : "is",
        width, digits, "xyz"[axis], field.node().key, rounded_down(width / 2 / unit), larger));
  }

  const System& system_;
  const std::vector<std::string>& names_;
  std::vector<std::string> labels_;
  Observer& observer_;
};

/// Checks the rules that act together in a stage. `where` names it, if the stages differ.
void check_cover(const Field& root, const std::vector<const Rule*>& rules,
                 const std::vector<std::string>& names, std::string_view where,
                 Observer& observer) {
  const auto label = [&](TypePair pair) { return names[pair.first] + '-' + names[pair.second]; };
  std::vector<std::vector<const Rule*>> covering(names.size() * names.size());
  for (const Rule* rule : rules) {
    for (const TypePair& pair : rule->covered) {
      std::vector<const Rule*>& earlier = covering[pair.first * names.size() + pair.second];
      for (const Rule* other : earlier) {
        const auto other_place = [&] { return other->table.node().origin.text(); };
        if (rule->potential == nullptr && other->potential != nullptr &&
            rule->covered.size() == 1) {
          observer.warn(rule->table.message(fmt::format(
              "does not switch off {}, because tables add up and the one at {} covers it too. Give "
              "that one a matrix of cutoffs with a 0.",
              label(pair), other_place())));
        }
        if (rule->potential == nullptr || rule->potential != other->potential) continue;
        if (rule->adds || other->adds) continue;
        rule->table.refuse(fmt::format(
            "gives {} the potential \"{}\" twice{}: so does the table at {}. Give each table its "
            "own types, or set add = true if they should add up.",
            label(pair), rule->potential->name, where, other_place()));
      }
      earlier.push_back(rule);
    }
  }
  for (std::size_t first = 0; first < names.size(); ++first) {
    for (std::size_t second = first; second < names.size(); ++second) {
      if (!covering[first * names.size() + second].empty()) continue;
      root.refuse(fmt::format(
          R"(has no potential for the pair {}{}. Add a [[pair]] with types = ["{}", "{}"]; )"
          R"(potential = "none" says that they do not interact.)",
          label({first, second}), where, names[first], names[second]));
    }
  }
}

}  // namespace

void read_pairs(const Field& root, const System& system, std::vector<MdStage>& stages,
                Observer& observer) {
  const PairReader reader(system, stages, observer);
  std::vector<Rule> rules;
  for (const Field& table : root.tables("pair")) rules.push_back(reader.read(table));
  const bool stages_differ = std::ranges::any_of(
      rules, [](const Rule& rule) { return rule.table.find("stages").has_value(); });

  for (std::size_t index = 0; index < stages.size(); ++index) {
    std::vector<const Rule*> acting;
    std::vector<md::PairInteraction>& pairs = stages[index].physics.pairs;
    for (const Rule& rule : rules) {
      if (!rule.acts_in[index]) continue;
      acting.push_back(&rule);
      pairs.insert(pairs.end(), rule.interactions.begin(), rule.interactions.end());
    }
    if (index > 0 && !stages_differ) continue;
    check_cover(root, acting, system.start.type_names,
                stages_differ ? " in stage " + stages[index].label : "", observer);
  }
}

}  // namespace warpstep::run
