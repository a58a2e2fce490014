// Building the list: the tree offers the clusters whose boxes are in range, and real distances
// decide among them.

/// For each byte, the positions of its set bits.
constexpr auto set_bits = [] {
  std::array<std::array<std::uint32_t, 8>, 256> table{};
  for (unsigned byte = 0; byte < table.size(); ++byte) {
    std::size_t count = 0;
    for (unsigned bit = 0; bit < 8; ++bit) {
      if ((byte >> bit & 1U) != 0) table[byte][count++] = bit;
    }
  }
  return table;
}();

/// Writes `first` plus the position of each set bit, without a branch that could be mispredicted.
/// There must be room for `fan_out` numbers. Returns the new end.
WARPSTEP_INLINE std::uint32_t* append_set_bits(unsigned bits, std::size_t first,
                                               std::uint32_t* end) {
  constexpr hn::CappedTag<std::uint32_t, 8> tag;
  for (std::size_t low = 0; low < fan_out; low += 8) {
    const unsigned byte = bits >> low & 0xFFU;
    const auto offset = hn::Set(tag, static_cast<std::uint32_t>(first + low));
    for (std::size_t lane = 0; lane < 8; lane += hn::Lanes(tag)) {
      hn::StoreU(hn::LoadU(tag, &set_bits[byte][lane]) + offset, tag, end + lane);
    }
    end += std::popcount(byte);
  }
  return end;
}

/// One box, ready to be tested against many.
template <class Real>
class Probe {
 public:
  WARPSTEP_INLINE Probe(const Bounds<Real>& bounds, const Vec3<Real>& gap_scale, Pack<Real> range2)
      : centre_{hn::Set(fixed_tag<Real>, bounds.centre.x),
                hn::Set(fixed_tag<Real>, bounds.centre.y),
                hn::Set(fixed_tag<Real>, bounds.centre.z)},
        reach_(broadcast(bounds.reach)),
        gap_scale_(broadcast(gap_scale)),
        range2_(range2) {}

  /// A bit for each sibling that may be in range.
  [[nodiscard]] WARPSTEP_INLINE unsigned near(const Siblings<Real>& siblings) const {
    unsigned bits = 0;
    for (std::size_t first = 0; first < fan_out; first += lanes<Real>) {
      Vec3<Pack<Real>> gaps{gap(siblings, 0, first), gap(siblings, 1, first),
                            gap(siblings, 2, first)};
      bits |= to_bits<Real>(squared_length(gaps) < range2_) << first;
    }
    return bits;
  }

 private:
  [[nodiscard]] WARPSTEP_INLINE Pack<Real> gap(const Siblings<Real>& siblings, int axis,
                                               std::size_t first) const {
    const Pack<Real> apart = to_real<Real>(centre_[axis] - load(&siblings.centres[axis][first]));
    const Pack<Real> reach = reach_[axis] + load(&siblings.reaches[axis][first]);
    return max(abs(apart) - reach, Pack<Real>(0)) * gap_scale_[axis];
  }

  Vec3<Integers<Real>> centre_;
  Vec3<Pack<Real>> reach_, gap_scale_;
  Pack<Real> range2_;
};

/// Finds the clusters near each cluster of a group, descending the tree once for them all. Where
/// the group is in that tree itself, it finds only later ones.
template <class Real>
class ClusterSearch {
 public:
  ClusterSearch(const BoxTree<Real>& own_tree, const BoxTree<Real>& tree, Real range2)
      : own_tree_(&own_tree), tree_(&tree), range2_(range2) {}

  std::span<const std::uint32_t> near(std::size_t cluster) {
    if (const std::size_t group = cluster / fan_out; groups_.empty() || groups_[0] != group) {
      enter(group);
    }
    const Probe<Real> probe = make_probe(0, cluster);
    std::uint32_t* hits_end = hits_.data();
    for (std::size_t set = 0; set < group_bounds_.size(); ++set) {
      hits_end = append_set_bits(probe.near(group_bounds_[set]), set * fan_out, hits_end);
    }
    std::uint32_t* end = clusters_.data();
    if (own_tree_ == tree_) {
      const unsigned later = ~1U << cluster % fan_out;
      end = append_set_bits(probe.near(tree_->children(0, groups_[0])) & later,
                            groups_[0] * fan_out, end);
    }
    for (const std::uint32_t hit : std::span(hits_.data(), hits_end)) {
      const std::size_t group = groups_[hit + 1];
      end = append_set_bits(probe.near(tree_->children(0, group)), group * fan_out, end);
    }
    return {clusters_.data(), end};
  }

 private:
  [[nodiscard]] WARPSTEP_INLINE Probe<Real> make_probe(std::size_t level, std::size_t node) const {
    return {own_tree_->bounds(level, node), tree_->gap_scale(), Pack<Real>(range2_)};
  }

  void enter(std::size_t group) {
    groups_.assign(1, static_cast<std::uint32_t>(group));
    descend(make_probe(1, group), tree_->top_level(), 0);
    const std::size_t others = groups_.size() - 1;
    group_bounds_.assign(round_up(others, fan_out) / fan_out, Siblings<Real>::absent());
    for (std::size_t other = 0; other < others; ++other) {
      group_bounds_[other / fan_out].set(other % fan_out, tree_->bounds(1, groups_[other + 1]));
    }
    hits_.resize(std::max(hits_.size(), others + fan_out));
    clusters_.resize(std::max(clusters_.size(), groups_.size() * fan_out));
  }

  void descend(const Probe<Real>& probe, std::size_t level, std::size_t parent) {
    const std::size_t own_node = groups_[0] >> (level - 1) * std::countr_zero(fan_out);
    for (unsigned bits = probe.near(tree_->children(level, parent)); bits != 0; bits &= bits - 1) {
      const std::size_t node = parent * fan_out + std::countr_zero(bits);
      if (own_tree_ == tree_ && (level > 1 ? node < own_node : node <= own_node)) continue;
      if (level > 1) {
        descend(probe, level - 1, node);
      } else {
        groups_.push_back(static_cast<std::uint32_t>(node));
      }
    }
  }

  const BoxTree<Real>*own_tree_, *tree_;
  Real range2_;
  std::vector<std::uint32_t> groups_;         ///< The present group, then the later ones near it.
  std::vector<Siblings<Real>> group_bounds_;  ///< Of those later ones.
  std::vector<std::uint32_t> hits_, clusters_;
};

/// Clears the lanes of a row's tiles whose particles have the same label.
template <class Real>
void mask_equal_labels(const Column<Fixed<Real>>& labels, std::size_t number,
                       Domain<Real>& domain) {
  const Integers<Real> own =
      load_row<Real>(labels.data(), domain.particles.begin + number * row_size<Real>);
  const auto unlabelled = own < hn::Zero(fixed_tag<Real>);
  for (std::size_t tile = domain.row_starts[number]; tile < domain.row_starts[number + 1]; ++tile) {
    const auto equal =
        hn::AndNot(unlabelled, own == load_cluster(&labels[domain.tiles[tile].cluster]));
    domain.masks[tile] &= ~to_bits<Real>(hn::RebindMask(real_tag<Real>, equal));
  }
}

/// Clears the lanes of a row's tiles that hold a particle and one of its partners.
template <class Real>
void mask_partners(const Particles<Real>& particles, const Rows<std::uint32_t>& partners,
                   std::size_t number, Domain<Real>& domain) {
  const std::span<const Tile> tiles = domain.row(number);
  std::uint16_t* const masks = &domain.masks[domain.row_starts[number]];
  for (std::uint32_t tile = 0; tile < tiles.size(); ++tile) {
    domain.tile_of_cluster[tiles[tile].cluster / cluster_size<Real>] = tile;
  }
  for (std::size_t within = 0; within < row_size<Real>; ++within) {
    const std::size_t index = domain.particles.begin + number * row_size<Real> + within;
    if (index < particles.first) continue;
    // Partners are stored by id, which has nothing to do with the order of the particles.
    if (index + 32 < particles.size) {
      __builtin_prefetch(&partners.starts[particles.id(index + 32)]);
      __builtin_prefetch(&particles.index_of_id[particles.id(index + 32)]);
      __builtin_prefetch(partners[particles.id(index + 16)].begin());
    }
    for (const std::uint32_t partner : partners[particles.id(index)]) {
      // Half of them are listed in another row, so a branch here would be mispredicted.
      const std::uint32_t other = particles.index_of_id[partner];
      const std::size_t tile = std::min<std::size_t>(
          domain.tile_of_cluster[other / cluster_size<Real>], tiles.size() - 1);
      const unsigned listed = (tiles[tile].cluster ^ other) < cluster_size<Real> ? 1 : 0;
      masks[tile] &= ~(listed << (within * cluster_size<Real> + other % cluster_size<Real>));
    }
  }
}

/// Such a row meets neither its own cluster nor the padding before the `first` ghost.
template <class Real>
void mask_ghost_row(std::span<const Tile> tiles, std::span<std::uint16_t> masks,
                    std::size_t first) {
  masks[0] = 0;
  for (std::size_t tile = 1; tile < tiles.size() && tiles[tile].cluster < first; ++tile) {
    const auto padding = cluster_indices<Real>(tiles[tile].cluster) <
                         hn::Set(fixed_tag<Real>, static_cast<Fixed<Real>>(first));
    masks[tile] &= ~to_bits<Real>(hn::RebindMask(real_tag<Real>, padding));
  }
}

template <class Real>
void mask_tiles(const System<Real>& system, Domain<Real>& domain) {
  const Particles<Real>& particles = system.particles;
  const ExclusionList& exclusions = system.wiring.exclusions;
  domain.masks.assign(domain.row_starts.back(), (1U << lanes<Real>)-1);
  if (exclusions.rows.any())
    domain.tile_of_cluster.resize(particles.ghosts.end / cluster_size<Real>);
  for (std::size_t number = 0; number < domain.rows(); ++number) {
    const std::size_t first = domain.particles.begin + number * row_size<Real>;
    const std::span masks(domain.masks.data() + domain.row_starts[number],
                          domain.row(number).size());
    const auto later = row_indices<Real>(first % cluster_size<Real>) < cluster_indices<Real>(0);
    masks[0] = to_bits<Real>(hn::RebindMask(real_tag<Real>, later));
    if (first < particles.first) {
      const unsigned real_lanes =
          ~0U << std::min(particles.first - first, row_size<Real>) * cluster_size<Real>;
      for (std::uint16_t& mask : masks) mask &= real_lanes;
    }
    if (domain.with_ghosts) mask_ghost_row<Real>(domain.row(number), masks, particles.ghosts.begin);
    if (!exclusions.any()) continue;
    if (exclusions.rows.any()) mask_partners(particles, exclusions.rows, number, domain);
    for (const Column<Fixed<Real>>& labels : particles.labels) {
      if (!labels.empty()) mask_equal_labels<Real>(labels, number, domain);
    }
  }
}

template <class Real, bool tilted>
void list_pairs(const System<Real>& system, std::int64_t step, const BoxTree<Real>& own_tree,
                const BoxTree<Real>& tree, Domain<Real>& domain) {
  const Triangular<Pack<Real>> metric = broadcast(system.list_metric);
  ClusterSearch<Real> search(own_tree, tree, system.search_range2);
  std::size_t listed = 0, longest_row = 0;
  domain.row_starts.assign(1, 0);

  for (std::size_t cluster = domain.particles.begin; cluster < domain.particles.end;
       cluster += cluster_size<Real>) {
    const std::span<const std::uint32_t> candidates = search.near(cluster / cluster_size<Real>);
    for (std::size_t first = cluster; first < cluster + cluster_size<Real>;
         first += row_size<Real>) {
      if (const std::size_t most = listed + 2 + candidates.size(); most > domain.tiles.size()) {
        domain.tiles.reserve(most + most / 4);
        domain.tiles.resize(domain.tiles.capacity());
      }
      Tile* tiles = domain.tiles.data();
      const Row<Real> row(system.particles, step, first);
      RowRanges<Real> ranges(system.list_ranges, system.particles, row, system.rules->table.types);
      tiles[listed++].cluster = static_cast<std::uint32_t>(cluster);
      for (const std::uint32_t candidate : candidates) {
        const std::uint32_t other = candidate * cluster_size<Real>;
        const Pack<Real> r2 =
            squared_length(transform<tilted>(metric, to_real<Real>(row.difference(other))));
        tiles[listed].cluster = other;
        listed += hn::AllFalse(real_tag<Real>, r2 < ranges.squares(other)) ? 0 : 1;
      }
      longest_row = std::max(longest_row, listed - domain.row_starts.back());
      domain.row_starts.push_back(listed);
    }
  }
  if (listed > 0) domain.tiles[listed] = {};
  mask_tiles(system, domain);
  domain.assign_sums(row_size<Real>, cluster_size<Real>);
  domain.near.make_room(longest_row, lanes<Real>);
}
