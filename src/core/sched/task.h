/* The caller's code: host tasks, and commands' clean-ups. It runs on the context's task threads, which may block, and
 * never on a device's. */
#ifndef SLUICE_CORE_SCHED_TASK_H
#define SLUICE_CORE_SCHED_TASK_H

#include "core/objects/queue.h"

/* Once everything that it follows has ended. */
void task_start(domain *held, command *task);

/* It runs once its command has ended. A wait on the queue covers it, so that what the command borrowed is back when the
 * wait returns. */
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
