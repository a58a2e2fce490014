/* A C program, built against the header and the library as pkg-config finds them. It calls every
 * function, and checks a force that can be worked out by hand. */
#include <g6lib.h>
#include <stdio.h>

static int failures = 0;

static void check(int holds, const char* claim) {
  if (holds) return;
  fprintf(stderr, "false: %s\n", claim);
  ++failures;
}
#define CHECK(claim) check((claim), #claim)

static int near(double found, double expected) {
  return found - expected < 1e-6 && expected - found < 1e-6;
}

int main(void) {
  int device = 0, one = 1, address = 0, source = 42, target = 7, pipe = 0, room = 2;
  int nearest = 0, length = 0, list[2] = {0, 0};
  double start = 1, now = 2, unit = 1, mass = 125, eps2 = 9, h2 = 17, pot = 0;
  double zero[1][3] = {{0, 0, 0}}, acc[1][3], jerk[1][3];
  /* One time unit later it is at (4, 0, 0) with velocity (6, 0, 0), 5 softened lengths away. */
  double x[3] = {1, 0, 0}, v[3] = {1, 0, 0}, a2[3] = {1, 0, 0}, j6[3] = {1, 0, 0};

  CHECK(get_device_count() >= 1);
  CHECK(g6_open_(&device) == 0);
  CHECK(g6_npipes_() == 256);
  CHECK(g6_set_tunit_(&unit) == 0 && g6_set_xunit_(&unit) == 0);
  CHECK(g6_initialize_jp_buffer_(&device, &one) == 0);
  CHECK(g6_set_j_particle_(&device, &address, &source, &start, &unit, &mass, zero[0], j6, a2, v,
                           x) == 0);
  CHECK(g6_flush_jp_buffer_(&device) == 0);
  CHECK(g6_reset_(&device) == 0 && g6_reset_fofpga_(&device) == 0);
  CHECK(g6_set_ti_(&device, &now) == 0);

  g6calc_firsthalf_(&device, &one, &one, &target, zero, zero, zero, zero, &pot, &eps2, &h2);
  CHECK(g6calc_lasthalf_(&device, &one, &one, &target, zero, zero, &eps2, &h2, acc, jerk, &pot) ==
        0);
  CHECK(near(acc[0][0] / 4, 1) && acc[0][1] == 0);
  CHECK(near(jerk[0][0] / 18, (1 - 3 * 16.0 / 25) / 3));
  CHECK(near(pot / 25, -1));

  g6calc_firsthalf_(&device, &one, &one, &target, zero, zero, zero, zero, &pot, &eps2, &h2);
  CHECK(g6calc_lasthalf2_(&device, &one, &one, &target, zero, zero, &eps2, &h2, acc, jerk, &pot,
                          &nearest) == 0);
  CHECK(nearest == source);
  CHECK(g6_read_neighbour_list_(&device) == 0);
  CHECK(g6_get_neighbour_list_(&device, &pipe, &room, &length, list) == 0);
  CHECK(length == 1 && list[0] == source);
  CHECK(g6_close_(&device) == 0);
  return failures;
}
