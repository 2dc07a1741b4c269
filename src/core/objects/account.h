/* Counts the bytes of buffers and pointers in one memory, so that released ones cannot pile up.
 *
 * Bytes are *live* until the program releases them, and then *released* until they are freed or reused. Together they
 * are allowed the most that has been live at once, plus some slack. Past that, an allocation first waits for released
 * bytes (place/reclaim.h). Any thread may call these: the counts steer a pause, and order nothing. */
#ifndef SLUICE_CORE_OBJECTS_ACCOUNT_H
#define SLUICE_CORE_OBJECTS_ACCOUNT_H

#include "core/tuning.h"

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>

typedef struct account {
    _Atomic size_t live, released;
    _Atomic size_t most_live; /* since an allocation last found nothing released */
    _Atomic unsigned stalls;  /* pauses that gave up since it was last within its allowance; each doubles the slack */
    bool is_gpu;
} account;

static inline size_t account_total(const account *of) { return of->live + of->released; }

static inline size_t account_slack(const account *of) {
    size_t least = of->is_gpu ? LEAST_GPU_SLACK : LEAST_SLACK, half = of->most_live / 2;
    return half < least ? least : half < MOST_SLACK ? half : MOST_SLACK;
}

/* A pause begins when `share` is 1, and ends when it is 2, so that the next allocations need none. */
static inline bool account_exceeds(const account *of, size_t share) {
    return of->released && account_total(of) > of->most_live + (account_slack(of) << of->stalls) / share;
}
static inline bool account_is_over(const account *of) { return account_exceeds(of, 1); }
static inline bool account_is_settled(const account *of) { return !account_exceeds(of, 2); }

static inline void account_reuse(account *of, size_t size) {
    size_t live = atomic_fetch_add(&of->live, size) + size;
    of->released -= size;
    if (live > of->most_live) of->most_live = live;
}

static inline void account_allocate(account *of, size_t size) {
    if (of->stalls && account_total(of) <= of->most_live + account_slack(of)) of->stalls = 0;
    size_t live = atomic_fetch_add(&of->live, size) + size;
    if (live > of->most_live || !of->released) of->most_live = live;
}

static inline void account_release(account *of, size_t size) {
    of->released += size;
    of->live -= size;
}

static inline void account_free(account *of, size_t size) { of->released -= size; }

#endif
