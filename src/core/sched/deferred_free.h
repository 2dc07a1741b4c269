/* Freeing what commands use without counting it: kernels and pointers. A deferred action runs, with no
 * lock held, once every command that had been submitted has ended and no graph is being prepared.
 * So a launch need not touch a count that all threads share. */
#ifndef SLUICE_CORE_SCHED_DEFERRED_FREE_H
#define SLUICE_CORE_SCHED_DEFERRED_FREE_H

#include "core/objects/context.h"

typedef struct deferred deferred;

typedef struct deferred_part {
    list link;      /* in a domain's list, which owns it */
    uint64_t order; /* it waits for the commands before this one */
    deferred *whole;
} deferred_part;

struct deferred {
    runnable runnable;
    slc_context *context;
    void (*action)(deferred *due);
    _Atomic size_t parts_left; /* and one while they are being listed. Whoever takes it to zero starts the action. */
    deferred_part parts[DOMAIN_COUNT];
};

/* With no lock held. With nothing outstanding the action runs at once. */
void defer(slc_context *context, deferred *later, void (*action)(deferred *due));
/* After commands have ended, in a domain that has deferred actions. */
void deferred_review(domain *held);

#endif
