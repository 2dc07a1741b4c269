#include "core/api/submission.h"

#include "core/objects/event.h"

static slc_status check_options(const slc_queue *queue, const slc_submit *options, uint32_t flags) {
    slc_status status = check_reserved(options->reserved, sizeof options->reserved, "submit");
    if (status) return status;
    if (options->flags & SLC_CAPTURABLE & ~flags) return fail(SLC_INVALID, "SLC_CAPTURABLE is for native tasks only");
    if (options->flags & SLC_MARKER & ~flags) return fail(SLC_INVALID, "SLC_MARKER is for barriers only");
    if (options->flags & ~flags)
        return fail(SLC_INVALID, "submit.flags has the unknown bits 0x%x", options->flags & ~flags);
    if (options->after_count && !options->after)
        return fail(SLC_INVALID, "submit.after is NULL, but after_count is %zu", options->after_count);
    for (size_t i = 0; i < options->after_count; i++)
        if (handle_check(options->after[i], HANDLE_EVENT, "the event", queue->handle.context))
            return fail(SLC_INVALID, "submit.after[%zu]: %s", i, error_message());
    return SLC_OK;
}

slc_status submit_take_options(submission *next, uint32_t flags) {
    slc_queue *queue = next->queue;
    const slc_submit *options = next->options;
    slc_status status = check_options(queue, options, flags);
    if (!status && options->event) status = event_create(queue->handle.context, &next->event);
    if (next->event && queue->flags & SLC_PROFILING) {
        next->event->untimed = NULL;
        next->event->times.submitted = clock_now();
    }
    return status;
}

void submit_withdraw(submission *next) {
    if (next->options->event) *next->options->event = NULL;
    slc_release(next->event);
}
