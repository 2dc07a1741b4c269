/* The calls that submit host tasks and native tasks. */
#include "core/api/submission.h"

static slc_status submit_task(slc_queue *queue, command_kind kind, slc_function *function, const slc_arg *args,
                              size_t count, const slc_submit *submit) {
    submission next;
    draft made;
    draft_init(&made);
    slc_status status = submit_begin(&next, queue, submit, kind == COMMAND_NATIVE_TASK ? SLC_CAPTURABLE : 0);
    if (!status)
        status = draft_task(&made, queue->device, kind, function, next.options->flags & SLC_CAPTURABLE, args, count);
    return submit_draft(&next, &made, status);
}

slc_status slc_host_task(slc_queue *queue, slc_function *function, const slc_arg *args, size_t count,
                         const slc_submit *submit) {
    return answer(__func__, submit_task(queue, COMMAND_HOST_TASK, function, args, count, submit));
}

slc_status slc_native_task(slc_queue *queue, slc_function *function, const slc_arg *args, size_t count,
                           const slc_submit *submit) {
    return answer(__func__, submit_task(queue, COMMAND_NATIVE_TASK, function, args, count, submit));
}
