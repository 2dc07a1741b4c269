/* Where a sleeping worker will wake.
 *
 * In a virtual machine the kernel takes a core that has halted for one that is busy, and wakes a thread beside
 * whoever woke it. The two then share a core for milliseconds. So the waker first excludes the cores that it knows to
 * be in use, and the worker restores its affinity before it runs anything: no thread stays bound. */
#ifndef SLUICE_BACKENDS_CPU_WAKE_AFFINITY_H
#define SLUICE_BACKENDS_CPU_WAKE_AFFINITY_H

#include "base/lock.h"

#include <pthread.h>
#include <sched.h>
#include <stdbool.h>

/* Zero is that of a thread that is awake. */
typedef struct wake_affinity {
    lock lock; /* guards the rest */
    bool is_asleep, is_restricted;
    cpu_set_t allowed; /* while restricted: what it may use otherwise */
} wake_affinity;

/* For the worker, around its sleep. */
void wake_affinity_enter(wake_affinity *own);
void wake_affinity_leave(wake_affinity *own);

/* Excludes the busy cores, and also `doubtful` if that leaves any. It may be -1. A failure only leaves things be. */
void wake_affinity_exclude(wake_affinity *of, pthread_t sleeper, const cpu_set_t *busy, int doubtful);

#endif
