/* The order in which prepared work goes into one list, and what keeps each node behind its predecessors.
 *
 * A list starts its commands in order, so nodes go level by level, and one that waits holds up only those of its own
 * level or later. Where every later node follows every earlier one, a barrier says so with no event. Between barriers
 * each edge is a device-scope event, so a long node delays only those that need it.
 *
 * Eager commands were promised no events, and would otherwise run one by one, so they get a barrier at every level. */
#ifndef SLUICE_BACKENDS_LEVEL_ZERO_SCHEDULE_H
#define SLUICE_BACKENDS_LEVEL_ZERO_SCHEDULE_H

#include "backends/operation.h"

typedef struct zero_turn {
    uint32_t node;
    uint32_t first_wait, wait_count; /* in the schedule's `waits` */
    bool after_barrier;
    bool signals; /* some later turn waits for it */
} zero_turn;

typedef struct zero_schedule {
    zero_turn *turns; /* one for each node */
    uint32_t *waits;  /* nodes */
    uint32_t most_waits;
} zero_schedule;

/* Whatever it returns, call zero_schedule_free. */
slc_status zero_schedule_make(zero_schedule *made, const work *nodes);
void zero_schedule_free(zero_schedule *unused);

#endif
