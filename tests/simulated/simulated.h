/* The simulated back end: a driver that runs inside the test's process, so that sanitizers see the path that CUDA,
 * OpenCL and Level Zero take through the core. docs/testing.md says how to run a program on it.
 *
 *     simulated:0   like CUDA: a GPU that the core polls, with `heeds_changes` and `replays_lone`
 *     simulated:1   like an OpenCL driver for the host: not a GPU, with `alarm` and `pace`
 *
 * Both have memory of their own, and are as awkward as backends/backend.h allows: a lane starts nothing before
 * its next mark, pauses at random, and runs the unordered nodes of prepared work in a random order. When the core
 * breaks a rule of backend.h, the back end prints the rule and aborts.
 *
 * These variables are read when a context is created:
 *
 *     SLUICE_SIMULATED_SEED=N       seeds the pauses and the orders (default 1). With 0 there are no pauses.
 *     SLUICE_SIMULATED_REFUSALS=N   one call in N of `prepare`, `patch` and `launch` is refused (default: none)
 *     SLUICE_SIMULATED_FUSED_COST=N a fused launch is timed as N other nodes would be (default 1) */
#ifndef SLUICE_TESTS_SIMULATED_H
#define SLUICE_TESTS_SIMULATED_H

#include <sluice.h>

/* ---- For native tasks, in any program ---- */

/* What a native task finds in `call->stream`. */
typedef struct simulated_stream {
    /* Adds a call of `function` to the task's work, as a kernel launch would on a CUDA stream. The function is given
     * a copy of `data`, later and on the device's thread. Returns false if there is no memory for the copy. */
    bool (*add)(struct simulated_stream *stream, void (*function)(const void *data), const void *data, size_t size);
} simulated_stream;

/* ---- For programs declared SIMULATED. These act on every simulated device of the process, from any thread. ---- */

/* The places at which a failure can be injected. Most are entries of the back end's table. */
typedef enum simulated_point {
    SIMULATED_ALLOCATE, /* `buffer_allocate` and `allocate` */
    SIMULATED_BUILD,
    SIMULATED_LANE_CREATE,
    SIMULATED_ENQUEUE,
    SIMULATED_FENCE, /* `mark`, of a kind that ends a batch */
    SIMULATED_MARK,  /* `mark`, of another kind */
    SIMULATED_AWAIT,
    SIMULATED_PREPARE,
    SIMULATED_PATCH,
    SIMULATED_LAUNCH,
    SIMULATED_RUN, /* a lane's thread starts an operation. A failure here loses the device, like a kernel's fault. */
    SIMULATED_POINT_COUNT
} simulated_point;

#define SIMULATED_ALWAYS UINT32_MAX

/* Lets the next `granted` visits of the point pass, and fails the `count` that follow them. */
void simulated_fail(simulated_point point, uint32_t granted, uint32_t count);
/* How often the point has been visited, and how often it has failed, since the last reset. */
uint64_t simulated_visits(simulated_point point);
uint64_t simulated_failures(simulated_point point);
/* An allocation that would bring a device's total above this gives SLC_NO_MEMORY. */
void simulated_limit_memory(size_t bytes);
/* While paused, lanes accept work but start none. */
void simulated_pause(bool is_paused);
/* Whether every lane has reached every mark that it was given. */
bool simulated_is_idle(void);
/* How many temporaries have had their bytes destroyed, as their spans allowed. It is never reset. */
uint64_t simulated_temporaries(void);
/* Undoes all of the above, and zeroes the counts. */
void simulated_reset(void);

#endif
