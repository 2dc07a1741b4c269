/* Bounds the commands that a queue has outstanding, by making its submits pause. */
#ifndef SLUICE_CORE_SUBMIT_BACKLOG_H
#define SLUICE_CORE_SUBMIT_BACKLOG_H

#include "core/objects/queue.h"

bool backlog_pause_a_while(domain **held, slc_queue *queue);
void submit_pause_for_device(domain **held, slc_queue *queue);

/* After a submit. It may leave the domain for a while. */
static inline void submit_limit_backlog(domain **held, slc_queue *queue) {
    if (queue->backlog > queue->allowance)
        submit_pause_for_device(held, queue);
    else if (queue->allowance > USUAL_BACKLOG && queue->backlog < USUAL_BACKLOG / 2)
        queue->allowance = USUAL_BACKLOG;
}

#endif
