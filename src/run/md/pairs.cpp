#include "run/md/pairs.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <iterator>
#include <optional>
#include <set>
#include <tuple>
#include <utility>

#include "md/potentials.hpp"
#include "md/spline.hpp"
#include "md/tail.hpp"
#include "run/md/pairs_rule.hpp"
#include "warpstep/error.hpp"

namespace warpstep::run {
namespace {

/// Four digits, rounded down, so that the advice holds as it is printed.
double rounded_down(double value) {
  const double unit = std::pow(10.0, std::floor(std::log10(value)) - 3);
  return std::floor(value / unit * (1 + 1e-15)) * unit;
}

/// The key that sets a table's range.
Field range_field(const Field& table) {
  for (const std::string_view key : {"cutoff", "cutoff_sigma", "sigma"}) {
    if (const std::optional<Field> field = table.find(key)) return *field;
  }
  return table;
}

/// Refuses a range above half the box. One that only rounding puts there, as when the box comes
/// from a density, is brought back.
void fit_to_box(std::vector<md::PairInteraction>& pairs, const Field& table, const System& system) {
  const Box& box = system.box;
  int axis = -1;
  for (int each = 0; each < box.dimensions; ++each) {
    if (box.periodic[each] && (axis < 0 || box.width(each) < box.width(axis))) axis = each;
  }
  if (axis < 0 || pairs.empty()) return;
  const double width = box.width(axis);
  const bool sized = pairs.front().sizing != md::Sizing::none;
  const double largest = sized ? system.max_diameter() : 0;
  const auto reach_of = [&](const md::PairInteraction& pair) {
    return md::reach_of(pair, largest, largest);
  };
  const md::PairInteraction& longest = *std::ranges::max_element(pairs, {}, reach_of);
  const double reach = reach_of(longest);
  if (2 * reach <= width * (1 + 1e-14)) {
    if (sized) return;
    for (md::PairInteraction& pair : pairs) pair.cutoff = std::min(pair.cutoff, width / 2);
    return;
  }

  const Field field = range_field(table);
  const std::string& key = field.node().key;
  const double value = key == "cutoff_sigma" ? longest.cutoff / longest.reference
                       : key == "sigma"      ? longest.reference
                                             : longest.cutoff;
  std::string larger = "a larger box";
  if (system.lattice && system.box_follows_cells) {
    const auto cells = static_cast<double>(system.lattice->cells[axis]);
    larger = fmt::format("at least {} cells", std::ceil(cells * 2 * reach / width));
  }
  const std::string smaller =
      sized ? "a shorter cutoff, smaller particles"
            : fmt::format("a {} of at most {:.4g}", key, rounded_down(width / 2 * (value / reach)));
  const std::string subject = field.is_list() || field.is_table() || value != reach
                                  ? fmt::format("gives a cutoff of {:g}{}, which is", reach,
                                                sized ? " between the largest particles" : "")
                                  : "is";
  field.refuse(fmt::format(
      "{} more than half the box ({:.{}g} along {}), so a particle would meet two images of one "
      "neighbour. Use {}, or {}.",
      subject, width, 2 * reach < 1.001 * width ? 15 : 4, "xyz"[axis], smaller, larger));
}

/// Tries now what a stage will do with each function, so that nothing has run when it fails.
void check_functions(const PairRule& rule, const System& system) {
  const std::vector<std::string>& names = system.start.type_names;
  std::set<std::pair<std::vector<double>, double>> tried;
  for (const auto* pairs : {&rule.from, &rule.to}) {
    for (const md::PairInteraction& pair : *pairs) {
      if (pair.cutoff == 0 || !tried.emplace(pair.parameters, pair.cutoff).second) continue;
      const auto refuse = [&](std::string_view cause) {
        rule.table.refuse(fmt::format("cannot be used for {}-{}: {}", names[pair.first_type],
                                      names[pair.second_type], cause));
      };
      if (!pair.curve) {
        const std::string_view objection =
            md::potential_named(pair.potential).objection(pair.parameters);
        if (!objection.empty()) refuse(fmt::format("{}.", objection));
      }
      try {
        if (pair.curve) md::SplineFit(pair).check();
        if (pair.tail) std::ignore = md::tail_of(pair, system.box.dimensions);
      } catch (const InputError& error) {
        refuse(error.what());
      }
    }
  }
}

/// Checks the rules that act together in a stage. `where` names it, if the stages differ.
void check_cover(const Field& root, const std::vector<const PairRule*>& rules,
                 const std::vector<std::string>& names, std::string_view where,
                 Observer& observer) {
  const auto label = [&](TypePair pair) { return names[pair.first] + '-' + names[pair.second]; };
  std::vector<std::vector<const PairRule*>> covering(names.size() * names.size());
  for (const PairRule* rule : rules) {
    for (const TypePair& pair : rule->covered) {
      std::vector<const PairRule*>& earlier = covering[pair.first * names.size() + pair.second];
      for (const PairRule* other : earlier) {
        const auto other_place = [&] { return other->table.node().origin.text(); };
        if (rule->potential.empty() && !other->potential.empty() && rule->covered.size() == 1) {
          observer.warn(rule->table.message(fmt::format(
              "does not switch off {}, because tables add up and the one at {} covers it too. Give "
              "that one a matrix of cutoffs with a 0.",
              label(pair), other_place())));
        }
        if (rule->potential.empty() || rule->potential != other->potential) continue;
        if (rule->adds || other->adds) continue;
        rule->table.refuse(
            fmt::format("gives {} {} twice{}: so does the table at {}. Give each table its "
                        "own types, or set add = true if they should add up.",
                        label(pair), rule->potential, where, other_place()));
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

void read_pairs(const Field& root, const System& system, const std::filesystem::path& base,
                std::vector<MdStage>& stages, Observer& observer) {
  const std::vector<Field> tables = root.tables("pair");
  std::vector<PairRule> rules;
  rules.reserve(tables.size());
  std::vector<std::vector<const PairRule*>> acting(stages.size());
  for (const Field& table : tables) {
    PairRule& rule = rules.emplace_back(read_pair_rule(table, system, base, observer));
    fit_to_box(rule.from, table, system);
    fit_to_box(rule.to, table, system);
    check_functions(rule, system);
    for (MdStage* stage : stages_of(table, stages)) {
      acting[stage - stages.data()].push_back(&rule);
      std::ranges::copy(rule.from, std::back_inserter(stage->physics.interactions.pairs));
      if (std::optional<md::Interactions>& last = stage->physics.final_interactions) {
        std::ranges::copy(rule.to, std::back_inserter(last->pairs));
      }
    }
  }

  const bool stages_differ = std::ranges::any_of(
      tables, [](const Field& table) { return table.find("stages").has_value(); });
  for (std::size_t index = 0; index < (stages_differ ? stages.size() : 1); ++index) {
    check_cover(root, acting[index], system.start.type_names,
                stages_differ ? " in stage " + stages[index].label : "", observer);
  }
}

}  // namespace warpstep::run
