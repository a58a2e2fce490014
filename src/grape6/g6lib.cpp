#include "grape6/g6lib.h"

#include <fmt/format.h>

#include <algorithm>
#include <cstdio>
#include <exception>
#include <new>
#include <optional>
#include <variant>

#include "gpu/survey.hpp"
#include "grape6/board.hpp"
#include "grape6/environment.hpp"
#include "warpstep/error.hpp"

namespace warpstep::grape6 {
namespace {

constexpr int failure = -1;
constexpr int pipes_advertised = 256;
/// A caller that ignores a fault meets it again at every step.
constexpr int most_reports = 20;

struct State {
  std::optional<Board> board{std::in_place};
  int reports = 0;
};

/// Never destroyed: callers do not close, and at exit the CUDA runtime may be gone already.
State& state() {
  static State& only = *new State;
  return only;
}

Board& board() { return *state().board; }

void report(const char* function, const char* message) {
  int& reports = state().reports;
  if (reports == most_reports) return;
  std::fprintf(stderr, "libsapporo: %s: %s\n", function, message);
  if (++reports == most_reports) std::fputs("libsapporo: no more faults are printed.\n", stderr);
}

/// The status that `work` returns, or else a failure, reported: no exception may reach C.
template <class Work>
int guarded(const char* function, Work work) noexcept {
  try {
    return work();
  } catch (const std::bad_alloc&) {
    report(function, "out of memory. Addresses should count from 0 with no large gaps.");
  } catch (const std::exception& error) {
    report(function, error.what());
  }
  return failure;
}

Vec3d vector_at(const double* parts) { return {parts[0], parts[1], parts[2]}; }

int open(int number) {
  state().reports = 0;
  board().shut();
  const std::vector<Device> offered = devices();
  const int count = static_cast<int>(offered.size());
  const int chosen = std::max(number, 0) % count;
  board().open(offered[chosen], test_particle_mass());
  if (const auto* cpu = std::get_if<CpuDevice>(&offered[chosen])) {
    fmt::print(stderr, "libsapporo: using the CPU ({}, {} thread{}), because {}.\n", cpu->target,
               cpu->threads, cpu->threads == 1 ? "" : "s", gpu::survey().obstacle);
  }
  if (chosen == number) return 0;
  throw InputError(fmt::format("there is no device {} among {}, so device {} is used instead.",
                               number, count, chosen));
}

/// Fills the outputs whatever happens, since callers ignore the status. `neighbors` may be null.
int finish(const char* function, int pipes, double (*accelerations)[3], double (*jerks)[3],
           double* potentials, int* neighbors) {
  std::span<const cluster::Force> forces;
  const int status = guarded(function, [&] {
    forces = board().finish(pipes);
    const auto bad = std::ranges::find_if_not(forces, [](auto& each) { return is_finite(each); });
    if (bad != forces.end()) {
      report(function,
             fmt::format("the force on i-particle {} of this call is not finite. Its position or "
                         "velocity is not, or it lies on a particle of another id while eps2 is 0.",
                         bad - forces.begin())
                 .c_str());
    }
    return 0;
  });
  for (int pipe = 0; pipe < pipes; ++pipe) {
    const cluster::Force force = forces.empty() ? no_force() : forces[pipe];
    for (int axis = 0; axis < 3; ++axis) {
      accelerations[pipe][axis] = force.acceleration[axis];
      jerks[pipe][axis] = force.jerk[axis];
    }
    potentials[pipe] = force.potential;
    if (neighbors != nullptr) neighbors[pipe] = force.neighbor;
  }
  return status;
}

}  // namespace
}  // namespace warpstep::grape6

using namespace warpstep::grape6;

int get_device_count() {
  return guarded(__func__, [] { return static_cast<int>(devices().size()); });
}

int g6_open_(int* device) {
  return guarded(__func__, [&] { return open(*device); });
}

int g6_close_(int* /*device*/) {
  state().board.emplace();
  return 0;
}

int g6_npipes_() { return pipes_advertised; }

int g6_set_ti_(int* /*device*/, double* time) {
  board().set_time(*time);
  return 0;
}

int g6_set_j_particle_(int* /*device*/, int* address, int* id, double* time, double* /*step*/,
                       double* mass, double* /*k18*/, double j6[3], double a2[3], double v[3],
                       double x[3]) {
  return guarded(__func__, [&] {
    board().write(*address,
                  {.orbit = {vector_at(x), vector_at(v), 2 * vector_at(a2), 6 * vector_at(j6)},
                   .time = *time,
                   .mass = *mass,
                   .id = *id});
    return 0;
  });
}

void g6calc_firsthalf_(int* /*device*/, int* nj, int* ni, int id[], double x[][3], double v[][3],
                       double /*aold*/[][3], double /*j6old*/[][3], double /*phiold*/[],
                       double* eps2, double h2[]) {
  guarded(__func__, [&] {
    board().begin(*nj, *eps2, *ni, [&](int pipe) {
      return Pipe{vector_at(x[pipe]), vector_at(v[pipe]), id[pipe], h2[pipe]};
    });
    return 0;
  });
}

int g6calc_lasthalf_(int* /*device*/, int* /*nj*/, int* ni, int /*id*/[], double /*x*/[][3],
                     double /*v*/[][3], double* /*eps2*/, double /*h2*/[], double acc[][3],
                     double jerk[][3], double pot[]) {
  return finish(__func__, *ni, acc, jerk, pot, nullptr);
}

int g6calc_lasthalf2_(int* /*device*/, int* /*nj*/, int* ni, int /*id*/[], double /*x*/[][3],
                      double /*v*/[][3], double* /*eps2*/, double /*h2*/[], double acc[][3],
                      double jerk[][3], double pot[], int nn[]) {
  return finish(__func__, *ni, acc, jerk, pot, nn);
}

int g6_read_neighbour_list_(int* /*device*/) {
  return guarded(__func__, [] {
    board().prepare_neighbors();
    return 0;
  });
}

int g6_get_neighbour_list_(int* /*device*/, int* pipe, int* maxlength, int* length, int list[]) {
  return guarded(__func__, [&] {
    const int room = std::max(*maxlength, 0);
    *length = 0;
    const std::vector<std::int32_t> ids = board().neighbors(*pipe);
    *length = static_cast<int>(ids.size());
    std::copy_n(ids.begin(), std::min(*length, room), list);
    return *length >= room ? 1 : 0;
  });
}

int g6_set_tunit_(double* /*unit*/) { return 0; }
int g6_set_xunit_(double* /*unit*/) { return 0; }
int g6_initialize_jp_buffer_(int* /*device*/, int* /*size*/) { return 0; }
int g6_flush_jp_buffer_(int* /*device*/) { return 0; }
int g6_reset_(int* /*device*/) { return 0; }
int g6_reset_fofpga_(int* /*device*/) { return 0; }
