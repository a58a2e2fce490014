// Vectors of doubles, a system in each lane, with the vocabulary that the physics expects.

using Real = Pack<double>;
using Flag = Mask<double>;
constexpr int lane_count = lanes<double>;

WARPSTEP_INLINE Flag operator&&(Flag a, Flag b) { return hn::And(a, b); }
WARPSTEP_INLINE Flag operator||(Flag a, Flag b) { return hn::Or(a, b); }
WARPSTEP_INLINE Flag operator!(Flag a) { return hn::Not(a); }
WARPSTEP_INLINE bool any(Flag flag) { return !hn::AllFalse(real_tag<double>, flag); }

WARPSTEP_INLINE Real fnma(Real a, Real b, Real c) {
  return Real(hn::NegMulAdd(a.vector, b.vector, c.vector));
}
WARPSTEP_INLINE Real round(Real a) { return Real(hn::Round(a.vector)); }
WARPSTEP_INLINE Real log(Real a) { return Real(hn::Log(real_tag<double>, a.vector)); }
WARPSTEP_INLINE Real reciprocal(Real a) { return Real(1) / a; }

WARPSTEP_INLINE Real reciprocal_sqrt(Real a) {
#if HWY_TARGET == HWY_AVX3
  // The divider would need 35 cycles for this, and is busy with the Kepler solver.
  const Real estimate(Real::Vector{_mm512_rsqrt14_pd(a.vector.raw)});
  const Real error = fnma(a * estimate, estimate, Real(1));
  const Real series = fma(error * error, fma(Real(35.0 / 128), error, Real(5.0 / 16)),
                          fma(Real(3.0 / 8), error, Real(0.5)));
  return fma(estimate * error, series, estimate);
#else
  return Real(1) / sqrt(a);
#endif
}

WARPSTEP_INLINE Real lookup(const double* table, Real index) {
  std::array<double, lane_count> values = unpack(index);
  for (double& value : values) value = table[static_cast<int>(value)];
  return Real(hn::LoadU(real_tag<double>, values.data()));
}

/// The one thread that steps a vector of systems.
struct Core {
  static constexpr bool alone = true;
  template <class Row>
  using Slot = Row;

  int bodies;

  [[nodiscard]] WARPSTEP_INLINE int size() const { return bodies; }
  template <class Work>
  WARPSTEP_INLINE static void loop(int first, int end, Work work) {
    for (int i = first; i < end; ++i) work(i);
  }
  template <class Work>
  WARPSTEP_INLINE void for_each(int first, Work work) const {
    loop(first, bodies, work);
  }
  template <class Work>
  WARPSTEP_INLINE static void once(Work work) {
    work();
  }
  WARPSTEP_INLINE static void wait() {}
  WARPSTEP_INLINE static Real least(Real value) { return value; }
  WARPSTEP_INLINE static Real most(Real value) { return value; }
  WARPSTEP_INLINE static Flag anywhere(Flag flag) { return flag; }
  WARPSTEP_INLINE static bool for_any(Flag flag) { return any(flag); }
};

/// Joins lanes to records. Spare lanes repeat the last system, and are never written.
class LanePort {
 public:
  LanePort(const Store& store, const Job& job, std::span<const std::uint32_t> systems)
      : store_(store), job_(job), systems_(systems) {
    for (std::size_t lane = 0; lane < records_.size(); ++lane) {
      records_[lane] = store.records + store.offsets[systems[std::min(lane, systems.size() - 1)]];
    }
  }

  [[nodiscard]] WARPSTEP_INLINE Flag live() const {
    return hn::FirstN(real_tag<double>, systems_.size());
  }

  template <class T>
  WARPSTEP_INLINE void read(T& value, int offset) const {
    gather(&value, sizeof(T) / sizeof(Real), offset);
  }
  template <class T>
  [[nodiscard]] WARPSTEP_INLINE T get(int offset) const {
    std::array<double, sizeof(T) / sizeof(double)> values;
    gather(values.data(), sizeof(T) / sizeof(Real), offset);
    return std::bit_cast<T>(values);
  }
  template <class T>
  WARPSTEP_INLINE void write(T value, int offset) const {
    scatter(&value, sizeof(T) / sizeof(Real), offset);
  }

  WARPSTEP_APART Flag note(Core /*team*/, Flag where, Note::Kind kind, int row, Real time,
                           Real first, Real second) const {
    std::array<double, lane_count> noted = unpack(select(where, Real(1), Real(0)));
    for (std::size_t lane = 0; lane < systems_.size(); ++lane) {
      if (noted[lane] == 0) continue;
      const Note finding{.kind = kind,
                         .body = static_cast<std::int8_t>(row),
                         .time = unpack(time)[lane],
                         .first = unpack(first)[lane],
                         .second = unpack(second)[lane]};
      if (!physics::post_finding(store_, job_, systems_[lane], finding)) noted[lane] = 0;
    }
    return Real(0) < Real(hn::LoadU(real_tag<double>, noted.data()));
  }

 private:
  WARPSTEP_APART void gather(void* vectors, int count, int offset) const {
    for (int part = 0; part < count; ++part) {
      for (int lane = 0; lane < lane_count; ++lane) {
        std::memcpy(static_cast<double*>(vectors) + part * lane_count + lane,
                    records_[lane] + offset + part, sizeof(double));
      }
    }
  }

  WARPSTEP_APART void scatter(const void* vectors, int count, int offset) const {
    for (std::size_t lane = 0; lane < systems_.size(); ++lane) {
      for (int part = 0; part < count; ++part) {
        std::memcpy(records_[lane] + offset + part,
                    static_cast<const double*>(vectors) + part * lane_count + lane, sizeof(double));
      }
    }
  }

  const Store& store_;
  const Job& job_;
  std::span<const std::uint32_t> systems_;
  std::array<double*, lane_count> records_{};
};
