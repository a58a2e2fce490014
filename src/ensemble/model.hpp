#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/bodies.hpp"
#include "warpstep/error.hpp"

namespace warpstep::ensemble {

inline constexpr int max_bodies = 64;

enum class Status : std::uint8_t {
  active,    ///< On its way to the end of the present stage.
  inactive,  ///< At the end of a stage, and ready for another.
  disabled,  ///< Stopped, for a `Reason`; or so from the start, for none.
};

enum class Reason : std::uint8_t {
  none,
  collision,
  close_encounter,
  ejection,
  crossing,
  energy_error,
  /// Two bodies at one point, a step that is not finite, or an adaptive step that has shrunk to
  /// nothing. The system keeps its last good state.
  blow_up,
};

/// What a rule does. If either of its bodies is massless, that one is removed instead.
enum class Action : std::uint8_t {
  stop,
  merge,   ///< Keeps mass, momentum and volume, under the heavier body's number.
  remove,  ///< Of a pair, the lighter; of equals, the later.
};

std::string_view to_string(Status status);
std::string_view to_string(Reason reason);
std::string_view to_string(Action action);

/// Independent systems, in the user's units and frame. A system's first body is its star.
struct Ensemble {
  double gravity = 1;  ///< G.
  /// If positive, the star's pull gains the 1/r^2 potential that gives the precession of general
  /// relativity (Nobili and Roxburgh 1986, IAU Symp. 114, 105).
  double light_speed = 0;

  Bodies bodies;
  std::vector<std::size_t> starts{0};  ///< System k has the bodies from starts[k] to starts[k + 1].
  std::vector<double> times;           ///< Each system's own clock.
  std::vector<Status> statuses;        ///< Empty if all are ready to run.

  [[nodiscard]] std::size_t size() const { return starts.size() - 1; }
  [[nodiscard]] std::size_t bodies_in(std::size_t system) const {
    return starts[system + 1] - starts[system];
  }
};

/// A length of time, outright or in each system's innermost period at the start of the stage. That
/// is the shortest osculating period about the star. With nothing bound to the star it is the last
/// stage's, or at first the shortest period of a circular orbit at any pair's distance.
struct Span {
  double value = 0;
  bool in_periods = false;
};

struct Rule {
  double threshold = 0;
  Action action = Action::stop;
};

/// Collisions, encounters and ejections are found between steps, by interpolation, and the others
/// at a step. Two massless bodies never meet.
struct Stops {
  /// Two bodies touch: their distance falls to the sum of their radii, or to the threshold if that
  /// is more.
  std::optional<Rule> collision;
  /// Two planets come within so many mutual Hill radii.
  std::optional<Rule> close_encounter;
  /// A body is so far from the barycentre. It cannot merge.
  std::optional<Rule> ejection;
  /// One planet's apocentre passes another's pericentre. It has no threshold, and cannot merge.
  std::optional<Rule> crossing;
  /// The energy error passes the threshold. It can only stop. `wh` tests it every 16 steps.
  std::optional<Rule> energy_error;
};

enum class Method : std::uint8_t { wh, hermite, radau };

struct Stage {
  Method method = Method::wh;
  /// Positive, whichever way the stage runs. Zero makes `hermite` adaptive; `radau` always is.
  Span dt;
  int corrector = 0;  ///< `wh`: the order of the symplectic corrector; 0, 3, 5, 7, 9 or 11.
  /// Adaptive `hermite`: a step is sqrt(eta) of the time in which pairs turn by a radian, and at
  /// least `min_dt`.
  double eta = 0.001;
  double min_dt = 0;
  double tolerance = 1e-9;  ///< `radau`: the relative size of the last term of its series.

  Span duration;                ///< From each system's own time; negative runs backwards.
  std::optional<double> until;  ///< An end time for all, in place of `duration`.

  /// A stage runs the inactive systems, unless this is false, and of the disabled ones only those
  /// that an earlier stage stopped for a reason in `take_up`. One that was disabled from the start
  /// never runs.
  bool run_inactive = true;
  std::vector<Reason> take_up;

  Stops stops;
  bool megno = false;     ///< Starts anew in each stage. Not with adaptive `hermite`.
  bool extremes = false;  ///< Of a and e; they carry on from stage to stage.
  bool transits = false;
  std::vector<double> rv_times;  ///< In any order. A system reports those that it passes.
};

/// Input that one system makes impossible. The message does not name the system, so that the
/// caller can, as the user knows it.
class BadSystem : public InputError {
 public:
  BadSystem(std::size_t index, const std::string& message) : InputError(message), system(index) {}

  std::size_t system;
};

/// These throw InputError or BadSystem. `Simulation` calls them too.
void validate(const Ensemble& ensemble);
void validate(const Stage& stage);
/// The stage, and that it could run each system that is not disabled.
void validate(const Ensemble& ensemble, const Stage& stage);

}  // namespace warpstep::ensemble
