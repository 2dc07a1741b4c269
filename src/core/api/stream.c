/* Order between a queue and another library's stream: a barrier that waits for, or records, a link's event. */
#include "core/api/submission.h"
#include "core/sched/lane.h"
#include "core/sched/wait.h"

typedef struct stream_link {
    kept kept;
    const backend *table;
    backend_link *native;
} stream_link;

static void destroy(runnable *self) {
    stream_link *unused = CONTAINER(self, stream_link, kept.runnable);
    if (unused->native) unused->table->lanes->link_free(unused->native);
    free(unused);
}

static slc_status create(slc_device *device, bool from_stream, void *stream, stream_link **made) {
    if (!device_has_lanes(device) || !device->table->lanes->link_create)
        return fail(SLC_UNSUPPORTED, "the %s back end has no streams to share", device->native->info.backend);
    stream_link *link = malloc(sizeof *link);
    if (!link) return fail_no_memory();
    *link = (stream_link){.kept = {.runnable.run = destroy, .references = 1}, .table = device->table};
    *made = link;
    backend_link *native;
    slc_status status = device->table->lanes->link_create(device->native, from_stream, stream, &native);
    if (!status) link->native = native;
    return status;
}

/* A barrier that fails records no event, so the stream can follow it only once it has ended. */
static bool can_be_followed(domain *held, void *ref) {
    (void)held;
    const command *barrier = ref_command(*(user_ref *)ref);
    if (!barrier) return true;
    return barrier->batch && barrier->batch->is_handed_over && barrier->batch->fence && !barrier->outcome.status;
}

/* A stream may wait only for work that the driver already has. Otherwise it could hold that work up for ever: streams
 * share hardware queues, and loading a module waits for all of them. */
static slc_status wait_until_enqueued(domain **held, user_ref barrier) {
    const interruption *unless = (*held)->context->interruption;
    waiting until = {.is_over = can_be_followed, .data = &barrier, .deadline = deadline_for(unless)};
    if (!ref_is_live(barrier)) return SLC_OK;
    wait_include(*held, &until, ref_command(barrier));
    return wait_in_periods(held, &until, unless);
}

static slc_status check_queue(submission *next, bool will_wait) {
    if (next->queue->sink)
        return fail(SLC_INVALID, "the queue is recording, and a stream's work so far cannot be replayed");
    /* A wait whose deadline has passed only looks for a deadlock. */
    return will_wait && this_thread()->owned ? wait_for_queues(&next->domain, next->queue, 0, NULL) : SLC_OK;
}

static slc_status link_with(slc_queue *queue, void *stream, bool from_stream) {
    submission next;
    draft made;
    draft_init(&made);
    stream_link *link = NULL;
    slc_status status = submit_begin(&next, queue, NULL, 0);
    if (!status) status = create(queue->device, from_stream, stream, &link);
    if (!status) status = draft_start(&made, COMMAND_STREAM, 0, 0, 0);
    if (!status) {
        made.request.operation->kind = OPERATION_STREAM;
        made.request.operation->stream.link = link->native;
        made.request.kept = &link->kept;
        next.weight = 0;
        submit_enter(&next);
        status = check_queue(&next, !from_stream);
        if (!status) status = submit_request(&next, &made.request, ROLE_WHOLE);
    }
    if (!status && !from_stream) status = wait_until_enqueued(&next.domain, next.previous);
    status = submit_end(&next, status);
    if (!status && link && !from_stream) status = link->table->lanes->link_follow(link->native, stream);
    kept_release(link ? &link->kept : NULL);
    return status;
}

slc_status slc_queue_after_stream(slc_queue *queue, void *stream) {
    return answer(__func__, link_with(queue, stream, true));
}

slc_status slc_stream_after_queue(void *stream, slc_queue *queue) {
    return answer(__func__, link_with(queue, stream, false));
}
