/* The scheduler's loop. Code that changes a domain only notes what must follow (`needs_dispatch`), and `dispatch`
 * then does all of it: it releases held commands, closes and polls lanes, and wakes waiters. So a command never ends
 * in the middle of a function that is looking at it. */
#ifndef SLUICE_CORE_SCHED_DISPATCH_H
#define SLUICE_CORE_SCHED_DISPATCH_H

#include "core/objects/domain.h"

void dispatch(domain *held);
void dispatch_and_unlock_slowly(domain *held);

/* Dispatches, unlocks, and then hands the batches that this thread has claimed over to their drivers. */
static inline void dispatch_and_unlock(domain *held) {
    if (held->needs_dispatch || held->claimed || held->holder)
        dispatch_and_unlock_slowly(held);
    else
        unlock_domain(held);
}

#endif
