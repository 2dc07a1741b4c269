/* The way into a driver, which closes as the process exits.
 *
 * Drivers tear themselves down in exit handlers, while runtime threads still run and the program's own handlers may
 * yet release a context. So every call of a driver passes through its gate, and a handler that is registered once the
 * driver has started, and therefore runs before the driver's, closes it. */
#ifndef SLUICE_BACKENDS_GATE_H
#define SLUICE_BACKENDS_GATE_H

#include "base/error.h"

#include <stdatomic.h>
#include <sys/types.h>

typedef struct gate {
    /* A caller counts itself and then reads the flag; the exiting thread sets the flag and then reads the count.
     * All sequentially consistent, so one of them sees the other. */
    atomic_uint callers;
    atomic_bool is_closed;
    pid_t process; /* that started the driver */
} gate;

/* These stand around a use of the driver, and may nest. The first gives false once the gate has closed. */
static inline void gate_leave(gate *of) { atomic_fetch_sub(&of->callers, 1); }
static inline bool gate_enter(gate *of) {
    atomic_fetch_add(&of->callers, 1);
    if (!atomic_load(&of->is_closed)) return true;
    gate_leave(of);
    return false;
}

#define fail_exiting() fail(SLC_DEVICE_FAILED, "the process is exiting")

/* Once, after the driver has started. `handler` is to call gate_close. */
slc_status gate_watch_exit(gate *of, void (*handler)(void));

/* Waits for the calls under way, and then for `drain`, which may be NULL: for a second at most in all. `drain` calls
 * the driver directly, on a new thread, since the exiting one's thread-locals are gone. A forked child only closes. */
void gate_close(gate *of, void (*drain)(uint64_t deadline));

#endif
