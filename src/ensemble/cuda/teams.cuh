#pragma once

#include <cstdint>

#include "ensemble/settle.hpp"

/// The teams and the port that the physics asks for, on a card.
namespace warpstep::ensemble::physics {

#include "ensemble/physics/integrators.inc"

/// One thread, whose loops unroll so that its rows can be registers.
template <int bodies>
struct Solo {
  static constexpr bool alone = true;
  template <class Row>
  using Slot = Row;

  __device__ static constexpr int size() { return bodies; }
  template <class Work>
  __device__ __forceinline__ static void loop(int first, int end, Work work) {
#pragma unroll
    for (int i = 0; i < bodies; ++i) {
      if (i >= first && i < end) work(i);
    }
  }
  template <class Work>
  __device__ __forceinline__ static void for_each(int first, Work work) {
    loop(first, bodies, work);
  }
  template <class Work>
  __device__ __forceinline__ static void once(Work work) {
    work();
  }
  __device__ static void wait() {}
  __device__ static double least(double value) { return value; }
  __device__ static double most(double value) { return value; }
  __device__ static bool anywhere(bool flag) { return flag; }
  __device__ static bool for_any(bool flag) { return flag; }
};

template <class Row>
struct Padded : Row {
  double padding;
};

/// Neighbouring threads of a warp, a power of two of them. The teams of a warp go in lockstep, as
/// the lanes of a vector do: a barrier for part of a warp costs a MATCH, and one for all of it
/// nothing.
struct Lanes {
  static constexpr bool alone = false;
  /// Of an odd size; see `workspace_size`.
  template <class Row>
  using Slot = std::conditional_t<doubles_in<Row> % 2 == 1, Row, Padded<Row>>;

  int bodies, lanes, lane;
  unsigned mask;

  __device__ static Lanes of(int bodies, int lanes) {
    const int lane = threadIdx.x & (lanes - 1);
    return {bodies, lanes, lane, ~0U >> (32 - lanes) << (threadIdx.x % 32 - lane)};
  }

  __device__ int size() const { return bodies; }
  template <class Work>
  __device__ __forceinline__ static void loop(int first, int end, Work work) {
#pragma unroll 1
    for (int i = first; i < end; ++i) work(i);
  }
  template <class Work>
  __device__ __forceinline__ void for_each(int first, Work work) const {
#pragma unroll 1
    for (int i = first + lane; i < bodies; i += lanes) work(i);
    wait();
  }
  template <class Work>
  __device__ __forceinline__ void once(Work work) const {
    if (lane == 0) work();
    wait();
  }
  __device__ static void wait() { __syncwarp(); }

  __device__ double least(double value) const {
#pragma unroll 1
    for (int gap = 1; gap < lanes; gap *= 2) value = fmin(value, __shfl_xor_sync(~0U, value, gap));
    return value;
  }
  __device__ double most(double value) const { return -least(-value); }
  __device__ bool anywhere(bool flag) const { return (__ballot_sync(~0U, flag) & mask) != 0; }
  __device__ static bool for_any(bool flag) { return __any_sync(~0U, flag); }
};

/// A team with no system of its own reads another's record, and never writes it.
class RecordPort {
 public:
  __device__ RecordPort(const Store& store, const Job& job, std::uint32_t index, bool live)
      : store_(store),
        job_(job),
        index_(index),
        live_(live),
        record_(store.records + store.offsets[index]) {}

  __device__ bool live() const { return live_; }

  template <class T>
  __device__ T get(int offset) const {
    return *reinterpret_cast<const T*>(record_ + offset);
  }
  template <class T>
  __device__ void read(T& value, int offset) const {
    value = get<T>(offset);
  }
  template <class T>
  __device__ void write(const T& value, int offset) const {
    if (live_) *reinterpret_cast<T*>(record_ + offset) = value;
  }

  __device__ bool note(const Lanes& team, bool wanted, Note::Kind kind, int row, double time,
                       double first, double second) const {
    const Note finding{.kind = kind,
                       .body = static_cast<std::int8_t>(row),
                       .time = time,
                       .first = first,
                       .second = second};
    team.wait();  // Every lane has read what the first may now change.
    return team.anywhere(wanted && team.lane == 0 && post_finding(store_, job_, index_, finding));
  }

 private:
  const Store& store_;
  const Job& job_;
  std::uint32_t index_;
  bool live_;
  double* record_;
};

}  // namespace warpstep::ensemble::physics
