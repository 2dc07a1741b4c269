/* Keeps a fusion only if it is faster. The program's own runs take turns, fused and apart, until each way has been
 * timed a few times. A fusion that loses is tried again now and then. */
#ifndef SLUICE_BACKENDS_FUSION_TRIAL_H
#define SLUICE_BACKENDS_FUSION_TRIAL_H

#include "backends/fusion/tuning.h"

#include <stdbool.h>
#include <stdint.h>

/* Zero has not begun. The arrays are by whether a lap was fused. */
typedef struct fusion_trial {
    uint64_t quickest[2];
    uint32_t laps[2], runs_since;
} fusion_trial;

typedef struct fusion_turn {
    bool fuses, is_timed;
} fusion_turn;

static inline bool fusion_wins_clearly(const fusion_trial *of) {
    return of->laps[false] && of->laps[true] && of->quickest[false] / FUSION_CLEAR_GAIN > of->quickest[true];
}

/* How to make the next run. One that is to be timed need not be. */
static inline fusion_turn fusion_next_turn(fusion_trial *of) {
    if (fusion_wins_clearly(of) && of->quickest[true] >= FUSION_LONG_LAP) return (fusion_turn){true, false};
    if (of->laps[false] < FUSION_LAPS || of->laps[true] < FUSION_LAPS)
        return (fusion_turn){of->laps[true] <= of->laps[false], true};
    if (of->quickest[true] < of->quickest[false]) return (fusion_turn){true, false};
    if (++of->runs_since == FUSION_RETRIAL) *of = (fusion_trial){0};
    return (fusion_turn){false, false};
}

static inline void fusion_note_lap(fusion_trial *of, bool was_fused, uint64_t nanoseconds) {
    if (!of->laps[was_fused]++ || nanoseconds < of->quickest[was_fused]) of->quickest[was_fused] = nanoseconds;
}

#endif
