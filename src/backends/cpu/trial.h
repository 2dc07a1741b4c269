/* Finds out whether short kernels are better split or each left to one thread.
 *
 * That depends on how much data they pass between cores, and on how far apart the cores are, which in a virtual
 * machine changes by the minute. One answer holds for all, since a kernel that is cut unlike its neighbours makes
 * them pay. So now and then a *trial* times some *laps* each way, a lap being a few launches of one kernel, its
 * *subject*, and whatever the program does in between. The way with the quicker laps wins. */
#ifndef SLUICE_BACKENDS_CPU_TRIAL_H
#define SLUICE_BACKENDS_CPU_TRIAL_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

enum { TRIAL_LAP = 6 /* launches */, TRIAL_LAPS = 8, TRIAL_LONGEST_LAP = 2000000 /* ns */ };

/* Zero splits, and is ready for a trial. */
typedef struct trial {
    /* Relaxed, and written under `is_locked`. */
    atomic_bool runs_whole;
    _Atomic(const void *) subject; /* only compared; NULL between trials */
    _Atomic uint64_t due;          /* when the next may begin, or this one is given up */

    atomic_bool is_locked; /* guards the rest. Nobody waits for it. */
    bool is_challenging;   /* the way that won last time has had its laps */
    uint32_t launches;
    uint64_t began, lap_began, laps[TRIAL_LAPS], to_beat;
} trial;

static inline bool trial_runs_whole(const trial *of) {
    return atomic_load_explicit(&of->runs_whole, memory_order_relaxed);
}

static inline bool trial_is_of(const trial *of, const void *kernel) {
    return atomic_load_explicit(&of->subject, memory_order_relaxed) == kernel;
}

/* For each launch of the subject, and for some of any short kernel, which may then become it. */
void trial_note(trial *of, const void *kernel, uint64_t now);

#endif
