/* The calls on queues. */
#include "core/api/binding.h"
#include "core/api/context.h"
#include "core/api/submission.h"
#include "core/sched/dispatch.h"
#include "core/sched/lane.h"
#include "core/sched/wait.h"
#include "core/submit/backlog.h"

static slc_status release(handle *last) {
    slc_queue *queue = (slc_queue *)last;
    domain *held = flush_deferred(lock_queue(queue));
    slc_context *context = handle_close(last);
    queue->is_released = true;
    if (queue->current) lane_flush(held, queue->current);
    queue_review(held, queue);
    dispatch_and_unlock(held);
    context_drop(context);
    return SLC_OK;
}

static slc_status create(slc_device *device, uint32_t flags, slc_queue **made) {
    static _Atomic uint64_t last_id;
    uint32_t known = SLC_IN_ORDER | SLC_PROFILING | SLC_DISCARD_EVENTS | SLC_BATCH_EVENTS;
    if (flags & ~known) return fail(SLC_INVALID, "flags has the unknown bits 0x%x", flags & ~known);
    if (flags & SLC_PROFILING && flags & SLC_DISCARD_EVENTS)
        return fail(SLC_INVALID, "SLC_PROFILING needs the events that SLC_DISCARD_EVENTS gives up");
    slc_status status = device->table->start ? device->table->start(device->native) : SLC_OK;
    if (status) return status;
    /* On lines of its own: queues that are made together are often used by different threads. */
    slc_queue *queue = aligned_alloc(64, (sizeof *queue + 63) / 64 * 64);
    if (!queue) return fail_no_memory();
    *queue = (slc_queue){
        .device = device, .flags = flags, .id = atomic_fetch_add(&last_id, 1) + 1, .allowance = USUAL_BACKLOG};
    handle_open(&queue->handle, HANDLE_QUEUE, device->handle.context, release);
    list_init(&queue->link);
    list_init(&queue->commands);
    list_init(&queue->cleanups);
    *made = queue;
    return SLC_OK;
}

slc_status slc_queue_create(slc_device *device, uint32_t flags, slc_queue **queue) {
    slc_status status = check_result(queue, "queue");
    if (!status) status = handle_check(device, HANDLE_DEVICE, "device", NULL);
    if (!status) status = create(device, flags, queue);
    return answer(__func__, status);
}

static slc_status wait_for(slc_queue *queue, uint64_t deadline, bool *ended) {
    slc_status status = handle_check(queue, HANDLE_QUEUE, "queue", NULL);
    if (status) return status;
    domain *held = flush_deferred(lock_queue(queue));
    if (queue->sink)
        status = fail(SLC_INVALID, "the queue is recording, so its commands do not run");
    else
        status = wait_for_queues(&held, queue, deadline, ended);
    if (*ended && (queue->first_failure.status || queue->obstacles[0].cause)) {
        status = outcome_report(queue->first_failure);
        if (status) failure_log_clear_queue(&queue->handle.context->unreported, queue->id);
        /* A failure that is only on its way, in a command submitted since, has not been reported. */
        if (status || list_is_empty(&queue->commands)) queue_clear_obstacles(queue);
        outcome_assign(&queue->first_failure, (outcome){0});
    }
    dispatch_and_unlock(held);
    return status;
}

slc_status slc_queue_wait(slc_queue *queue) { return answer(__func__, wait_for(queue, FOREVER, &(bool){false})); }

slc_status slc_queue_wait_for(slc_queue *queue, uint64_t nanoseconds, bool *ended) {
    if (!ended) return answer(__func__, fail(SLC_INVALID, "ended is NULL"));
    *ended = false;
    return answer(__func__, wait_for(queue, deadline_after(nanoseconds), ended));
}

slc_status slc_barrier(slc_queue *queue, const slc_submit *submit) {
    submission next;
    draft made;
    draft_init(&made);
    slc_status status = submit_begin(&next, queue, submit, SLC_MARKER);
    if (!status) status = draft_start(&made, COMMAND_BARRIER, 0, 0, 0);
    return answer(__func__, submit_draft(&next, &made, status));
}

void queue_put_off_pauses(slc_queue *queue, bool *is_due) { queue->pause_is_due = is_due; }

bool queue_pause_a_while(slc_queue *queue) {
    domain *held = flush_deferred(lock_queue(queue));
    bool is_over = backlog_pause_a_while(&held, queue);
    dispatch_and_unlock(held);
    return is_over;
}
