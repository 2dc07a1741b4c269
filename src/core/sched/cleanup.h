/* A command's clean-up callback. It runs on a task thread once the command has ended, and a wait on
 * the queue covers it, so that what the command borrowed is back when the wait returns. */
#ifndef SLUICE_CORE_SCHED_CLEANUP_H
#define SLUICE_CORE_SCHED_CLEANUP_H

#include "core/objects/queue.h"

typedef struct cleanup {
    runnable runnable;
    slc_cleanup callback;
    slc_queue *queue;
    list link;      /* in the queue's clean-ups */
    uint64_t order; /* its command's */
} cleanup;

cleanup *cleanup_create(slc_cleanup callback);
/* As its command ends. */
void cleanup_post(domain *held, const command *ending);
/* Whether the queue has one, not yet returned, of a command before `order`. */
bool cleanup_is_pending(const slc_queue *queue, uint64_t order);

#endif
