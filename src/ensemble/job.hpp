#pragma once

#include <array>
#include <cstdint>
#include <limits>

#include "ensemble/coefficients.hpp"
#include "ensemble/model.hpp"
#include "ensemble/record.hpp"

/// What the kernels are told, and what they tell.
namespace warpstep::ensemble {

inline constexpr double infinity = std::numeric_limits<double>::infinity();

struct Limit {
  bool on = false;
  Action action = Action::stop;
  double threshold = 0;
};

/// A stage, as plain data.
struct Job {
  Method method = Method::wh;
  bool megno = false;
  bool watches = false;  ///< Whether anything reads the two ends of a step.
  bool looks = false;    ///< Whether anything looks inside a step.
  RowLayout layout;
  double gravity = 1;
  double relativity = 0;  ///< 6 / c^2.
  double pace = 0;        ///< An adaptive step over the pairs' timescale; zero for a fixed one.
  double min_step = 0;
  Limit collision, close_encounter, ejection, crossing, energy_error;
  /// Of radial velocity, in rising order between two infinities; null if there are none.
  const double* epochs = nullptr;
  Corrector corrector;
  RadauTables radau;
};

/// All but `epochs`.
Job make_job(const Ensemble& ensemble, const Stage& stage);
RowLayout layout_of(const Stage& stage);

/// Something found, in the record's time.
struct Note {
  enum class Kind : std::uint8_t { event, transit, radial_velocity };

  std::uint32_t record = 0;
  Kind kind = Kind::event;
  Reason reason = Reason::none;
  Action action = Action::stop;
  std::int8_t body = -1, other = -1;
  double time = 0;
  double first = 0, second = 0;  ///< Sky distance and speed; or the velocity and its epoch.
};

/// One for each `Need`, and one more from which the running systems are taken.
inline constexpr int queue_count = 5;

/// What kernels count, by atomic additions.
struct Tally {
  std::array<std::array<std::uint32_t, max_bodies + 1>, queue_count> queued{};
  std::uint32_t notes = 0;  ///< May pass the room for them, and those that do are found again.
  std::uint32_t finished = 0, stopped = 0;
  std::uint64_t steps = 0;
};

/// A queue lists records by their number of bodies; bin n begins at [n].
using BinStarts = std::array<std::uint64_t, max_bodies + 2>;

/// The device's memory for one batch.
struct Store {
  double* records = nullptr;
  const std::uint64_t* offsets = nullptr;
  std::uint32_t* queues = nullptr;
  BinStarts bins{};
  Tally* tally = nullptr;
  Note* notes = nullptr;
  std::uint32_t note_room = 0;

  [[nodiscard]] WARPSTEP_INLINE std::uint32_t* bin(int queue, int bodies) const {
    return queues + queue * bins.back() + bins[bodies];
  }
};

/// One kind of work, done to each of some systems. Each then joins the queue of its next need,
/// which is all that compaction takes.
struct Errand {
  Need need = Need::run;
  bool glance = false;  ///< A look at where a running system is, which leaves it in its queue.
  int steps = 1;
  Span aim{};
  std::array<std::uint8_t, 4> queue_for{};
};

/// Part of a bin.
struct Slice {
  int queue = 0;
  int bodies = 0;
  std::uint32_t first = 0, count = 0;
};

}  // namespace warpstep::ensemble
