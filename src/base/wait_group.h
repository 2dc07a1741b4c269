/* Counts work that is under way, so that other threads can wait until there is none. Zero has none. */
#ifndef SLUICE_BASE_WAIT_GROUP_H
#define SLUICE_BASE_WAIT_GROUP_H

#include "base/threads.h"

#include <limits.h>

typedef struct wait_group {
    _Atomic uint32_t count;
} wait_group;

static inline void wait_group_add(wait_group *of) { atomic_fetch_add(&of->count, 1); }

static inline void wait_group_done(wait_group *of) {
    if (atomic_fetch_sub(&of->count, 1) == 1) word_wake(&of->count, INT_MAX);
}

static inline bool wait_group_is_idle(wait_group *of) { return !atomic_load(&of->count); }

static inline void wait_group_wait(wait_group *of) {
    for (uint32_t count; (count = atomic_load(&of->count));) word_wait(&of->count, count, FOREVER);
}

#endif
