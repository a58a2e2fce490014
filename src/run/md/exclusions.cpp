#include "run/md/exclusions.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <functional>

#include "run/md/groups.hpp"
#include "run/md/links.hpp"

namespace warpstep::run {
namespace {

void read_rules(const Field& field, const System& system, bool bonded, md::Exclusions& exclusions,
                Observer& observer) {
  const auto warn_unless = [&](bool present, const Field& item, std::string_view what) {
    if (!present) observer.warn(item.message(fmt::format("has no effect: there are no {}.", what)));
  };
  for (const Field& item : field.is_list() ? field.items() : std::vector{field}) {
    const std::size_t rule = item.choice({"1-2", "1-3", "1-4", "body", "molecule"});
    if (rule < exclusions.bonds_apart.size()) {
      exclusions.bonds_apart[rule] = true;
      warn_unless(bonded, item, "bonds");
    } else if (item.name() == "body") {
      exclusions.same_body = true;
      warn_unless(system.has_bodies(), item, "bodies");
    } else {
      exclusions.same_molecule = true;
      warn_unless(system.has_molecules(), item, "molecules");
    }
  }
}

void read_listed(const Field& field, const System& system, md::Exclusions& exclusions) {
  for (const Field& item : field.items()) {
    if (!item.is_list() || item.items().size() != 2) {
      item.refuse("is not a pair of ids. Write the list like [[0, 5], [1, 6]].");
    }
    const std::array pair = {read_id(item.items()[0], system), read_id(item.items()[1], system)};
    if (pair[0] == pair[1]) item.refuse("pairs a particle with itself. Give two different ids.");
    exclusions.pairs.push_back(pair);
  }
}

}  // namespace

void read_exclusions(const Field& root, const System& system, std::vector<MdStage>& stages,
                     Observer& observer) {
  const Field table = root.require("system", "Add one.");
  const bool bonded = std::ranges::any_of(system.used_link_types("bond"), std::identity{});
  md::Exclusions exclusions;
  if (table.find("exclude") || (bonded && !ignores_links(root, system))) {
    const Field rules = table.require(
        "exclude",
        R"(The system has bonds, so say which neighbours along them feel no pair force: )"
        R"(exclude = ["1-2"] for bonded pairs, ["1-2", "1-3", "1-4"] for more, or [] for none.)");
    read_rules(rules, system, bonded, exclusions, observer);
  }
  if (const std::optional<Field> field = table.find("exclude_pairs")) {
    read_listed(*field, system, exclusions);
    check_ids(*field, system, observer);
    if (system.copies != Counts{1, 1, 1}) {
      observer.warn(field->message("counts ids over all copies, and is not itself replicated."));
    }
  }
  if (system.has_bodies() && !exclusions.same_body) {
    observer.warn(fmt::format(
        R"({}: its rigid bodies are not used. exclude = ["body"] takes the pair forces within each away.)",
        system.file.filename().string()));
  }
  for (MdStage& stage : stages) stage.physics.exclusions = exclusions;
}

}  // namespace warpstep::run
