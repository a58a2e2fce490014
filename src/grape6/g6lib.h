/* The GRAPE-6 interface of Warpstep's libsapporo.so, for C and C++. Fortran calls the same names
 * without the last underscore.
 *
 * G = 1, in any units. The state is global, so one thread calls at a time. A function returns 0 for
 * success unless it says otherwise. A fault returns -1 and is described on standard error, and
 * every force that it touches is NaN. Only g6_open_ reads `device`. */
#ifndef WARPSTEP_G6LIB_H
#define WARPSTEP_G6LIB_H

#ifdef __cplusplus
extern "C" {
#endif

/* The GPUs that can be used, or 1, for the CPU, where there is none. */
int get_device_count(void);

/* Selects a device and reads the environment; stored particles stay. A number past the last device
 * returns -1, and is taken modulo the count so that MPI ranks can share what there is. */
int g6_open_(int* device);
/* Frees the device and forgets every particle. */
int g6_close_(int* device);
/* 256, for callers that size their buffers by it. A sum takes any number of i-particles. */
int g6_npipes_(void);

/* The next sum predicts its j-particles to `time`. Without this call it predicts none: each stays
 * where it was last written or predicted. */
int g6_set_ti_(int* device, double* time);

/* Stores a j-particle, from the next g6calc_firsthalf_ on. `a2` is its acceleration / 2 and `j6`
 * its jerk / 6, at `time`. `step` and `k18` are not read. */
int g6_set_j_particle_(int* device, int* address, int* id, double* time, double* step, double* mass,
                       double k18[3], double j6[3], double a2[3], double v[3], double x[3]);

/* Starts the sum over addresses 0 to nj - 1, for ni particles that the caller has predicted. None
 * feels a j-particle with its own id. `eps2` is one squared softening length, and `h2` each
 * particle's squared neighbour radius. `aold`, `j6old` and `phiold` are not read. */
void g6calc_firsthalf_(int* device, int* nj, int* ni, int id[], double x[][3], double v[][3],
                       double aold[][3], double j6old[][3], double phiold[], double* eps2,
                       double h2[]);

/* Waits for the sum, and gives acceleration, jerk and potential. Of the inputs it reads only ni. */
int g6calc_lasthalf_(int* device, int* nj, int* ni, int id[], double x[][3], double v[][3],
                     double* eps2, double h2[], double acc[][3], double jerk[][3], double pot[]);
/* The same, and in `nn` the id of the nearest j-particle, or -1 if there is none. */
int g6calc_lasthalf2_(int* device, int* nj, int* ni, int id[], double x[][3], double v[][3],
                      double* eps2, double h2[], double acc[][3], double jerk[][3], double pot[],
                      int nn[]);

/* Prepares the neighbour lists of the last sum. They never overflow. */
int g6_read_neighbour_list_(int* device);
/* Sets `length` to the number of j-particles within the radius of i-particle number `pipe`, and
 * lists their ids in ascending order, up to `maxlength` of them. Returns 1 if length >= maxlength.
 */
int g6_get_neighbour_list_(int* device, int* pipe, int* maxlength, int* length, int list[]);

/* These served the original hardware, and do nothing. */
int g6_set_tunit_(double* unit);
int g6_set_xunit_(double* unit);
int g6_initialize_jp_buffer_(int* device, int* size);
int g6_flush_jp_buffer_(int* device);
int g6_reset_(int* device);
int g6_reset_fofpga_(int* device);

#ifdef __cplusplus
}
#endif

#endif
