#include "core/submit/backlog.h"

#include "core/sched/lane.h"
#include "core/sched/wait.h"

typedef struct backlog {
    const slc_queue *queue;
    size_t low;
} backlog;

static bool has_shrunk(domain *held, void *data) {
    (void)held;
    const backlog *wanted = data;
    return wanted->queue->backlog <= wanted->low;
}

/* Keeps memory bounded. A device that makes no progress may be waiting for the caller, against the
 * rules, so the allowance then grows, as far as MAX_BACKLOG. Gives true if the pause is over. */
bool backlog_pause_a_while(domain **held, slc_queue *queue) {
    ASSERT_HELD(*held);
    /* The larger it is the longer a stall must be, so that a busy machine's hiccups do not add up. */
    uint64_t stall = (uint64_t)BACKLOG_STALL * (queue->allowance / USUAL_BACKLOG);
    backlog wanted = {queue, queue->allowance - USUAL_BACKLOG / 4};
    size_t before = queue->backlog;
    if (queue->current) lane_flush_if_idle(*held, queue->current);
    /* Asleep, it would wake on a core that the pool is using, and hold up all that follows that core's node. */
    slc_device *pool = device_has_lanes(queue->device) ? NULL : queue->device;
    if (wait_until(held,
                   &(waiting){.is_over = has_shrunk, .data = &wanted, .deadline = deadline_after(stall), .pool = pool}))
        return true;
    if (queue->backlog < before || queue->allowance >= MAX_BACKLOG) return false;
    queue->allowance *= 2;
    return true;
}

void submit_pause_for_device(domain **held, slc_queue *queue) {
    ASSERT_HELD(*held);
    if (queue->pause_is_due)
        *queue->pause_is_due = true;
    else
        while (!backlog_pause_a_while(held, queue)) continue;
}
