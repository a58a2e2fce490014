#pragma once

#include <tuple>

#include "md/engine.hpp"
#include "md/wiring.hpp"
#include "md/workload.hpp"

namespace warpstep::md::ranks {

/// All of a `Setting` that is the same on every rank.
struct Charter {
  Charter() = default;
  Charter(const Setting& setting, int ranks)
      : pairs(setting.pairs),
        terms(setting.terms),
        integrator(setting.integrator),
        workload(share_of(setting.workload, ranks)) {
    static_cast<Overall&>(state) = setting.state;
  }

  /// With no particles. What the tables were made from is left out too.
  [[nodiscard]] Setting setting() const {
    static const Structure structure;
    static const Stage stage;
    return {state, structure, stage, stage.interactions, pairs, terms, integrator, workload};
  }

  friend auto fields(Charter& charter) {
    return std::tie(static_cast<Overall&>(charter.state), charter.pairs, charter.terms,
                    charter.integrator, charter.workload);
  }

  State state;
  PairTable pairs;
  TermTables terms;
  Integrator integrator;
  Workload workload;
};

}  // namespace warpstep::md::ranks
