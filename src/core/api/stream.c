/* Order between a queue and another library's stream: a barrier that waits for, or opens, a link. */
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
    if (unused->native) unused->table->link_free(unused->native);
    free(unused);
}

static slc_status create(slc_device *device, bool from_stream, void *stream, stream_link **made) {
    if (!device->table->link_create)
        return fail(SLC_UNSUPPORTED, "the %s back end has no streams to share", device->native->info.backend);
    stream_link *link = malloc(sizeof *link);
    if (!link) return fail_no_memory();
    *link = (stream_link){.kept = {.runnable.run = destroy, .references = 1}, .table = device->table};
    *made = link;
    backend_link *native;
    slc_status status = device->table->link_create(device->native, from_stream, stream, &native);
    if (!status) link->native = native;
    return status;
}

static bool is_out_of_our_hands(domain *held, void *ref) {
    (void)held;
    const command *barrier = ref_command(*(user_ref *)ref);
    return !barrier || !barrier->batch || barrier->batch->is_handed_over;
}

/* A stream that waits for work which is not yet enqueued can hold that work up, where the two share
 * a hardware queue. So the work goes first, unless it is held or the driver is slow to take it. */
static void send_first(submission *next) {
    enum { PATIENCE = 2000000 /* ns */ };
    command *barrier = ref_command(next->previous);
    waiting until = {.is_over = is_out_of_our_hands, .data = &next->previous, .deadline = deadline_after(PATIENCE)};
    wait_include(next->domain, &until, barrier);
    wait_until(&next->domain, &until);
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
        status = queue->sink
                     ? fail(SLC_INVALID, "the queue is recording, and a stream's work so far cannot be replayed")
                     : submit_request(&next, &made.request, ROLE_WHOLE);
    }
    if (!status && !from_stream) send_first(&next);
    status = submit_end(&next, status);
    if (!status && link && !from_stream) status = link->table->link_follow(link->native, stream);
    kept_release(link ? &link->kept : NULL);
    return status;
}

slc_status slc_queue_after_stream(slc_queue *queue, void *stream) {
    return answer(__func__, link_with(queue, stream, true));
}

slc_status slc_stream_after_queue(void *stream, slc_queue *queue) {
    return answer(__func__, link_with(queue, stream, false));
}
