/* Keeps calls of vendors' libraries away from the two moments at which they crash or hang: exit, and after fork.
 *
 * Exit. Drivers and compilers tear themselves down in exit handlers while other threads still run. Handlers run newest
 * first, and compilers register some in the middle of a compilation. So sluice stops in two steps:
 *
 *   1. Compilation stops, before any handler runs. `exit` destroys its thread's thread-local objects first, and on the
 *      main thread and the program's threads that use sluice, one of those is ours. For other threads, a handler is
 *      registered again after each compilation.
 *   2. A driver's gate closes just before that driver's handlers run. Until then the program's own handlers can use it.
 *
 * Each step refuses new calls, and then waits for the calls under way and for the work in the driver's queues.
 *
 * Fork. A child has none of a driver's threads, so a driver that the parent started is refused there. */
#ifndef SLUICE_BACKENDS_GATE_H
#define SLUICE_BACKENDS_GATE_H

#include "backends/backend.h"

#include <sys/types.h>

/* One for each driver, with static storage. Zero is open. */
typedef struct driver_gate {
    /* A caller counts itself and then reads the flag; the exiting thread sets the flag and then reads the count.
     * All sequentially consistent, so one of them sees the other. */
    atomic_uint callers;
    atomic_bool is_closed;
    atomic_bool was_tried;
    _Atomic pid_t process; /* that started the driver, or zero */
} driver_gate;

/* These bracket every call of the driver, and may nest. The first gives false once the gate has closed. */
static inline void gate_leave(driver_gate *of) { atomic_fetch_sub(&of->callers, 1); }
static inline bool gate_enter(driver_gate *of) {
    atomic_fetch_add(&of->callers, 1);
    if (!atomic_load(&of->is_closed)) return true;
    gate_leave(of);
    return false;
}

/* These also bracket whatever loads or runs a compiler, and may nest. The first gives false once exit has begun. */
bool compiler_enter(void);
void compiler_leave(void);
/* A cheaper pair, for calls that are frequent and only sometimes compile. */
bool jit_enter(void);
void jit_leave(void);

/* Makes step 1 come first if the calling thread calls `exit`. Once for each thread is enough. */
void gate_watch_thread(void);

/* Whether step 1 has begun. The main thread's C++ thread-locals, which some drivers use, may be gone by then. */
bool process_is_exiting(void);
#define fail_exiting() fail(SLC_DEVICE_FAILED, "the process is exiting")

/* Runs a back end's `discover`, which may start its driver: one at a time, inside both gates, and never in a child of
 * the process that started the driver. */
typedef slc_status gate_discovery(const backend_options *options, backend_device *devices[BACKEND_MAX_DEVICES],
                                  size_t *count);
slc_status gate_discover(driver_gate *of, gate_discovery *discover, const backend_options *options,
                         backend_device *devices[BACKEND_MAX_DEVICES], size_t *count);

/* A driver's queue, whose work exit waits for. Its owner embeds it, and sets all but the first two fields. */
typedef struct gated_queue {
    struct gated_queue *next, **place; /* the gate's own: `place` points to this one */
    driver_gate *gate;
    /* Calls the driver directly, without waiting. It runs on a thread that does nothing else. */
    bool (*is_busy)(void *owner);
    void *owner;
    bool runs_on_host; /* its kernels run in this process, and may be compiled as they start */
} gated_queue;

void gate_add_queue(gated_queue *added);
void gate_remove_queue(gated_queue *removed);

#endif
