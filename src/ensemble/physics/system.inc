// The systems being stepped, in fast memory, and the threads that share them.
//
// A team offers `size()` bodies, a `Slot` to keep a row in, and:
//   for_each(first, work)    shares the bodies from `first` on among its threads, and waits;
//   loop(first, end, work)   a plain loop, unrolled where the size is a constant;
//   once(work)               has one thread do it, and waits;
//   wait(), least(x), most(x), anywhere(flag)   join its threads;
//   for_any(flag)            whether it holds for any of the systems that go in lockstep.
// Every thread keeps its own, equal, copy of what belongs to the whole system. A branch round any
// of these calls must depend on `for_any`; one inside a body's own work may use `any`. On a card,
// && and || are branches too.

/// The two ends of a step. Their accelerations are in the places of a position and a velocity.
struct Ends {
  Motion<Real> before, after, accelerations;
};

/// What rules and observers know of a body.
struct Watched {
  Real mass, radius, hill;
  Ends ends;  ///< Of the step being tried. `wh` leaves its accelerations zero.
  Real distance_before, distance_after;  ///< From the star.
  Apsides apsides;
  Real inverse_a, e_squared;
  Range<Real> range;
  Sky<Real> sky;
};

/// A team and its bodies as the rules see them, which is the same for every integrator.
template <class Team>
struct Scene : Team {
  Watched* watched;
};

/// How much a kernel is compiled to do. Each includes those before it.
enum class Duties : std::uint8_t { stepping, watching, all };

/// Every integrator's row has a `mass` (times G), a `term` for sums, the motion last `seen`, the
/// `state` that the record keeps, and the motion that is `next` if the step is taken.
template <class Scheme, class Team, Duties duties_ = Duties::all>
struct System : Scene<Team> {
  using Integrator = Scheme;
  using Number = typename Integrator::Number;
  using Row = typename Integrator::Row;
  static constexpr Duties duties = duties_;

  typename Team::template Slot<Row>* rows;

  WARPSTEP_INLINE Row& operator[](int body) const { return rows[body]; }
  [[nodiscard]] WARPSTEP_INLINE static bool watches(const Job& job) {
    return duties == Duties::all ? job.watches : duties == Duties::watching;
  }

  /// Does the phases in turn to each row. A thread alone gives each phase a loop of its own, so
  /// that the bodies' long chains of arithmetic overlap.
  template <class... Phases>
  WARPSTEP_INLINE void in_phases(int first, Phases... phases) const {
    if constexpr (Team::alone) {
      (this->for_each(first, [&](int i) { phases(rows[i]); }), ...);
    } else {
      this->for_each(first, [&](int i) { (phases(rows[i]), ...); });
    }
  }

  /// Adds a term for each body, in their order.
  template <class Term>
  [[nodiscard]] WARPSTEP_INLINE Real total(int first, Term term) const {
    this->for_each(first, [&](int i) { rows[i].term = term(i); });
    Real sum(0);
    this->loop(first, this->size(), [&](int i) { sum = sum + rows[i].term; });
    this->wait();
    return sum;
  }

  /// Sets each body's `sum` to that of mass(j) * term(i, j) over the others, in their order. The
  /// term is odd, so a thread alone computes it once for each pair, and gets the same bits.
  template <class Sum, class Term>
  WARPSTEP_INLINE void sum_pairs(int first, Sum Row::*sum, const Sum& zero, Term term) const {
    if constexpr (Team::alone) this->for_each(first, [&](int i) { rows[i].*sum = zero; });
    this->for_each(first, [&](int i) {
      Sum own = Team::alone ? rows[i].*sum : zero;
      this->loop(Team::alone ? i + 1 : first, this->size(), [&](int j) {
        if (!Team::alone && j == i) return;
        Sum pair = term(i, j);
        own = fma(rows[j].mass, pair, own);
        if constexpr (Team::alone) rows[j].*sum = fnma(rows[i].mass, pair, rows[j].*sum);
      });
      rows[i].*sum = own;
    });
  }

  /// The `quickness` of body `i` with each body before it, as they are `next`.
  template <class Use>
  WARPSTEP_INLINE void for_quickness(int i, Use use) const {
    for (int j = 0; j < i; ++j) {
      use(quickness(value_of(rows[i].next) - value_of(rows[j].next), rows[i].mass + rows[j].mass));
    }
  }
};

/// The start of a body's motion, with a tangent that is the same for every system and lies along no
/// special direction.
template <Scalar Number>
WARPSTEP_INLINE Motion<Number> displaced(const Motion<Real>& motion, int body, Real timescale) {
  Motion<Number> result = lift<Number>(motion);
  if constexpr (is_dual<Number>) {
    const auto scatter = [&](int part) {
      const int count = 6 * body + part + 1;
      return Real(count * count * 7919 % 1009 - 504.5);
    };
    for (int axis = 0; axis < 3; ++axis) {
      result.position[axis].tangent = scatter(axis);
      result.velocity[axis].tangent = scatter(axis + 3) / timescale;
    }
  }
  return result;
}
