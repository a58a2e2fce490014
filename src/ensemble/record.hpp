#pragma once

#include <cstdint>

#include "core/portable.hpp"
#include "core/vec3.hpp"
#include "ensemble/model.hpp"

/// A system's record: a run of doubles that is all there is to know about it. A kernel reads it,
/// makes many steps in faster memory, and writes it back. So records never move, and compaction is
/// a matter of which are listed.
///
/// Inside a record the frame is barycentric, and time runs forwards from 0 at the start of the
/// stage: a system that runs backwards has its velocities reversed. The parts that are generic over
/// `Real` are read into vectors, a system in each lane.
namespace warpstep::ensemble {

template <class T>
inline constexpr int doubles_in = sizeof(T) / sizeof(double);

template <class Number>
struct Motion {
  Vec3<Number> position, velocity;
};

/// What steps read and never change.
template <class Real>
struct Terms {
  Real origin, direction;  ///< The user's time is origin + direction * elapsed.
  Real since, duration;    ///< When the integrator last started, and when it ends.
  Real period;             ///< The innermost.
  Real timescale;          ///< In which the quickest pair turned by a radian, at the start.
  Real patience;           ///< A span that adaptive steps must be able to cover.
  Real energy;             ///< What it should be, times G.
  Real energy_scale;       ///< What an error is relative to, times G.
};

/// The integrals of Cincotta and Simó: of t d(ln delta), and of the MEGNO itself, over `time`.
template <class Real>
struct Megno {
  Real time, weighted_growth, integral;
};

template <class Real>
struct Clock {
  Real elapsed, elapsed_error;  ///< Their sum is the time at which the next step begins.
  Real steps;
  Real step;                    ///< The fixed step, or the last adaptive one.
  Real audit_step, audit_time;  ///< When progress is next judged, and where it last stood.
  Real next_epoch;              ///< Of radial velocity.
  Real horizon;                 ///< How far into the next step the system must be looked at,
  Real cause;                   ///< and why; see `cause_of`.
  Megno<Real> megno;
};

/// Causes are whole numbers, and the least wins a tie. Zero is the time aimed at.
inline constexpr double no_cause = -1;
WARPSTEP_INLINE constexpr double cause_of(Reason reason, int later_row = 0, int earlier_row = 0) {
  return (static_cast<int>(reason) * max_bodies + later_row) * max_bodies + earlier_row;
}

/// What a system needs next. The first four have queues.
enum class Need : std::uint8_t { start, run, look, aim, nothing };

/// The part that only scalar code touches.
struct Ledger {
  Motion<double> centre;  ///< The barycentre in the user's frame, at time 0.
  double seen_time;       ///< Of the bodies' `seen`.
  double counted_steps;
  std::uint8_t bodies;  ///< Those that are gone have the rows after these.
  std::uint8_t rows;
  Need need;
  Reason reason;
};

struct Header {
  Terms<double> terms;
  Clock<double> clock;
  Ledger ledger;
};

/// A row begins with this. The integrator's state follows, and then the optional parts.
struct Body {
  double number;  ///< In the input.
  double mass, radius;
  double hill;          ///< (m / 3 m_star)^(1/3).
  Motion<double> seen;  ///< At the last look. For a body that is gone, in the user's frame.
};

template <class Real>
struct Range {
  Real min_inverse_a, max_inverse_a, min_e_squared, max_e_squared;
};

template <class Real>
struct Sky {
  Real rate;  ///< Of half the squared sky distance, as the last step ended; zero before the first.
  Real last_transit;
};

/// Where a row's parts begin, in doubles. An optional part that is absent is at 0.
struct RowLayout {
  int range = 0;
  int sky = 0;
  int size = 0;

  [[nodiscard]] WARPSTEP_INLINE int row(int index) const {
    return doubles_in<Header> + index * size;
  }
};

/// The doubles in each body's state, without tangents.
constexpr int state_size(Method method) {
  return method == Method::wh ? 6 : method == Method::hermite ? 12 : 33;
}

/// A view of one record.
class Record {
 public:
  WARPSTEP_INLINE Record(double* data, RowLayout layout) : data_(data), layout_(layout) {}

  [[nodiscard]] WARPSTEP_INLINE Terms<double>& terms() const { return at<Header>(0).terms; }
  [[nodiscard]] WARPSTEP_INLINE Clock<double>& clock() const { return at<Header>(0).clock; }
  [[nodiscard]] WARPSTEP_INLINE Ledger& ledger() const { return at<Header>(0).ledger; }
  [[nodiscard]] WARPSTEP_INLINE int size() const { return ledger().bodies; }
  WARPSTEP_INLINE Body& operator[](int row) const { return at<Body>(layout_.row(row)); }
  [[nodiscard]] WARPSTEP_INLINE Range<double>& range(int row) const {
    return at<Range<double>>(layout_.row(row) + layout_.range);
  }
  [[nodiscard]] WARPSTEP_INLINE Sky<double>& sky(int row) const {
    return at<Sky<double>>(layout_.row(row) + layout_.sky);
  }

  /// Moves a row behind the bodies that remain, which keep their order.
  WARPSTEP_INLINE void retire(int row) const {
    const int last = --ledger().bodies;
    for (int part = 0; part < layout_.size; ++part) {
      double* column = data_ + part;
      const double value = column[layout_.row(row)];
      for (int i = row; i < last; ++i) column[layout_.row(i)] = column[layout_.row(i + 1)];
      column[layout_.row(last)] = value;
    }
  }

 private:
  template <class T>
  [[nodiscard]] WARPSTEP_INLINE T& at(int offset) const {
    return *reinterpret_cast<T*>(data_ + offset);
  }

  double* data_;
  RowLayout layout_;
};

}  // namespace warpstep::ensemble
