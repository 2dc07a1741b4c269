/* Waiting. A caller that waits closes the batches that it needs, looks at drivers' lanes itself, helps
 * a pool with just the work that it waits for, and sleeps when that is all slow. */
#ifndef SLUICE_CORE_SCHED_WAIT_H
#define SLUICE_CORE_SCHED_WAIT_H

#include "core/objects/command.h"
#include "core/sched/dispatch.h"

typedef struct waiting {
    bool (*is_over)(domain *held, void *data);
    void *data;
    uint64_t deadline; /* only a wait with none takes on work that may be long */
    slc_device *pool;  /* with work to help with */
    const void *token; /* that marks it; with none, anything brief will do */
    user_ref latest;   /* of the commands on drivers' lanes that a wait with no deadline needs */
    uint64_t mark;
    const char *name; /* for the trace, if it is one that the caller asked for */
    bool has_ended;   /* what `is_over` last gave */
} waiting;

static inline uint64_t deadline_after(uint64_t nanoseconds) {
    uint64_t now = clock_now();
    return nanoseconds < FOREVER - 1 - now ? now + nanoseconds : FOREVER - 1;
}

static inline uint64_t deadline_for(const interruption *unless) {
    return unless ? deadline_after(unless->period) : FOREVER;
}

/* Between two periods of a wait: SLC_SKIPPED if it is to end now. It leaves the domain meanwhile. `unless` may be NULL.
 */
slc_status wait_check_interruption(domain **held, const interruption *unless);

/* Says that the wait needs a command, before wait_until and without leaving the domain between. */
void wait_include(domain *held, waiting *until, command *needed);
/* Leaves the domain meanwhile. Gives false at the deadline. */
bool wait_until(domain **held, waiting *until);

/* Likewise. If `unless` is not NULL the deadline is deadline_for it, and the wait goes on from period to period until
 * it is over, or is interrupted and gives SLC_SKIPPED. */
slc_status wait_in_periods(domain **held, waiting *until, const interruption *unless);

/* SLC_DEADLOCK if the command is, or needs, a mapping or host task of this thread's. Mappings of
 * `ending`, unless that is NULL, do not count. */
slc_status wait_check_deadlock(domain *held, command *needed, const slc_buffer *ending);

slc_status wait_for_command(domain **held, command *needed, uint64_t deadline, const interruption *unless);
/* For the commands so far of one queue, or with NULL of all in the domain. `ended` may be NULL. */
slc_status wait_for_queues(domain **held, slc_queue *queue, uint64_t deadline, bool *ended);

#endif
