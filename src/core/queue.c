#include "core/queue.h"

#include "core/brief.h"
#include "core/lane.h"
#include "core/submit.h"
#include "core/wait.h"

domain *queue_enter(slc_queue *queue) { return domain_enter(queue->handle.context, &queue->domain); }

static void clear_obstacles(slc_queue *queue) {
    failure_assign(&queue->obstacles[0].cause, NULL);
    failure_assign(&queue->obstacles[1].cause, NULL);
}

void queue_review(domain *held, slc_queue *queue) {
    if (!queue->is_released || queue->sink || !list_is_empty(&queue->commands) || !list_is_empty(&queue->cleanups))
        return;
    if (queue->home) lane_disown(held, queue->home);
    list_remove(&queue->link);
    clear_obstacles(queue);
    failure_release(queue->first_failure.cause);
    handle_free(queue);
}

failure *queue_obstacle(slc_queue *queue) {
    for (obstacle *each = queue->obstacles; each < queue->obstacles + 2; each++)
        if (each->cause && atomic_load(&each->cause->reports) != each->reports) clear_obstacles(queue);
    return queue->obstacles[0].cause;
}

void queue_obstruct(slc_queue *queue, failure *cause) {
    obstacle *slot = &queue->obstacles[queue_obstacle(queue) != NULL];
    failure_assign(&slot->cause, cause);
    slot->reports = atomic_load(&cause->reports);
}

void queue_note_failure(slc_queue *queue, outcome ended, uint64_t order) {
    if (outcome_outranks(queue->first_failure, ended)) return;
    if (!outcome_outranks(ended, queue->first_failure) && order > queue->first_failure_order) return;
    outcome_assign(&queue->first_failure, ended);
    queue->first_failure_order = order;
}

uint64_t queues_oldest_order(domain *held, uint64_t enough) {
    uint64_t oldest = UINT64_MAX;
    list passed;
    list_init(&passed);
    LIST_EACH(link, &held->queues) {
        const slc_queue *each = CONTAINER(link, slc_queue, link);
        bool has_commands = !list_is_empty(&each->commands);
        uint64_t order = has_commands ? CONTAINER(each->commands.next, command, link)->user.order : UINT64_MAX;
        if (order < oldest) oldest = order;
        if (oldest < enough) break;
        list_remove(link);
        if (has_commands || !list_is_empty(&each->cleanups)) list_append(&passed, link);
    }
    list_move_all(&held->queues, &passed); /* so that the next look starts where this one stopped */
    return oldest;
}

static slc_status release(handle *last) {
    slc_queue *queue = (slc_queue *)last;
    domain *held = queue_enter(queue);
    slc_context *context = handle_close(last);
    queue->is_released = true;
    if (queue->current) lane_flush(held, queue->current);
    queue_review(held, queue);
    domain_leave(held);
    context_drop(context);
    return SLC_OK;
}

static slc_status create(slc_device *device, uint32_t flags, slc_queue **made) {
    static _Atomic uint64_t last_id;
    uint32_t known = SLC_IN_ORDER | SLC_PROFILING | SLC_DISCARD_EVENTS;
    if (flags & ~known) return fail(SLC_INVALID, "flags has the unknown bits 0x%x", flags & ~known);
    if (flags & SLC_PROFILING && flags & SLC_DISCARD_EVENTS)
        return fail(SLC_INVALID, "SLC_PROFILING needs the events that SLC_DISCARD_EVENTS gives up");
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
    domain *held = queue_enter(queue);
    if (queue->sink)
        status = fail(SLC_INVALID, "the queue is recording, so its commands do not run");
    else if (deadline == FOREVER && brief_run(&held, queue))
        *ended = true;
    else
        status = wait_for_queues(&held, queue, deadline, ended);
    if (*ended && (queue->first_failure.status || queue->obstacles[0].cause)) {
        status = outcome_report(queue->first_failure);
        /* A failure that is only on its way, in a command submitted since, has not been reported. */
        if (status || list_is_empty(&queue->commands)) clear_obstacles(queue);
        outcome_assign(&queue->first_failure, (outcome){0});
    }
    domain_leave(held);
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
    slc_status status = submit_begin(&next, queue, submit, 0);
    if (!status) status = draft_start(&made, COMMAND_BARRIER, 0, 0, 0);
    return answer(__func__, submit_draft(&next, &made, status));
}
