#pragma once

#include <cstddef>
#include <cstdint>

#include "core/portable.hpp"
#include "md/model.hpp"
#include "md/rows.hpp"
#include "md/shelf.hpp"

namespace warpstep::md {

/// A view of the pairs that feel no pair force, by id. Value-initialised, it excludes none.
struct ExclusionList {
  std::uint32_t span = 0;      ///< The largest difference of ids in any excluded pair.
  Rows<std::uint32_t> rows{};  ///< Each particle's bonded and listed partners, ascending.
  /// Null unless they exclude. Equal labels are excluded; negative ones stand for none.
  const std::int32_t *bodies = nullptr, *molecules = nullptr;

  [[nodiscard]] WARPSTEP_INLINE bool any() const { return span > 0; }

  /// For two different particles.
  [[nodiscard]] WARPSTEP_INLINE bool excludes(std::uint32_t id, std::uint32_t other_id) const {
    if ((id < other_id ? other_id - id : id - other_id) > span) return false;
    if (share(bodies, id, other_id) || share(molecules, id, other_id)) return true;
    if (!rows.any()) return false;

    // Bisection, which the standard library does not offer to a GPU.
    auto [first, last] = rows[id];
    while (first != last) {
      const std::uint32_t* middle = first + (last - first) / 2;
      if (*middle == other_id) return true;
      if (*middle < other_id) {
        first = middle + 1;
      } else {
        last = middle;
      }
    }
    return false;
  }

 private:
  WARPSTEP_INLINE static bool share(const std::int32_t* labels, std::uint32_t id,
                                    std::uint32_t other_id) {
    return labels != nullptr && labels[id] >= 0 && labels[id] == labels[other_id];
  }
};

ExclusionList list_exclusions(const Exclusions& exclusions, const Structure& structure,
                              std::size_t particles, Shelf& shelf);

}  // namespace warpstep::md
