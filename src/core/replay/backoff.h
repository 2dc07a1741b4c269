/* Exponential back-off, counted in opportunities. After an attempt that did not pay, so many opportunities are let
 * pass, and four times as many after each further one. Zero allows the next attempt. */
#ifndef SLUICE_CORE_REPLAY_BACKOFF_H
#define SLUICE_CORE_REPLAY_BACKOFF_H

#include <stdbool.h>
#include <stdint.h>

typedef struct backoff {
    uint32_t remaining, last; /* opportunities to let pass: now, and after the last failure */
} backoff;

static inline void backoff_fail(backoff *state, uint32_t first, uint32_t most) {
    state->remaining = state->last = !state->last ? first : 4 * state->last < most ? 4 * state->last : most;
}

/* For an attempt that paid, where others may fail by chance. Two of these undo one failure. */
static inline void backoff_ease(backoff *state) { state->last /= 2; }

static inline void backoff_succeed(backoff *state) { *state = (backoff){0}; }

/* Counts one opportunity, and says whether to take it. */
static inline bool backoff_allows(backoff *state) { return !state->remaining || !state->remaining--; }

#endif
