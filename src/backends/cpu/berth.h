/* Where a sleeping worker will wake.
 *
 * In a virtual machine the kernel takes a core that has halted for one that is busy, and wakes a thread beside
 * whoever woke it. The two then share a core for milliseconds. So the waker first bars the cores that it knows to be
 * in use, and the worker lifts the bar before it runs anything: no thread stays bound. */
#ifndef SLUICE_BACKENDS_CPU_BERTH_H
#define SLUICE_BACKENDS_CPU_BERTH_H

#include "base/lock.h"

#include <pthread.h>
#include <sched.h>
#include <stdbool.h>

/* Zero is that of a thread that is awake. */
typedef struct berth {
    lock lock; /* guards the rest */
    bool is_asleep, is_barred;
    cpu_set_t allowed; /* while barred: what it may use otherwise */
} berth;

/* For the worker, around its sleep. */
void berth_enter(berth *own);
void berth_leave(berth *own);

/* Bars the busy cores, and also `doubtful` if that leaves any. It may be -1. A failure only leaves things be. */
void berth_bar(berth *of, pthread_t sleeper, const cpu_set_t *busy, int doubtful);

#endif
