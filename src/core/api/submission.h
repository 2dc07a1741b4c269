/* The start and the end of a call that submits: its options, its event, and the domain's lock. See submit/submit.h. */
#ifndef SLUICE_CORE_API_SUBMISSION_H
#define SLUICE_CORE_API_SUBMISSION_H

#include "base/clear.h"
#include "core/api/draft.h"
#include "core/sched/dispatch.h"
#include "core/submit/backlog.h"
#include "core/submit/submit.h"

/* A handle that names no command yet. */
slc_status event_create(slc_context *context, slc_event **made);

slc_status submit_take_options(submission *next, uint32_t flags);
void submit_withdraw(submission *next);

/* Checks the queue and the options, of whose flags only `flags` are allowed. Whatever it returns, call submit_end. */
static inline slc_status submit_begin(submission *next, slc_queue *queue, const slc_submit *options, uint32_t flags) {
    clear_fixed(next, sizeof *next);
    next->queue = queue;
    next->options = options ? options : &NO_OPTIONS;
    next->weight = 1;
    slc_status status = handle_check(queue, HANDLE_QUEUE, "queue", NULL);
    return status || !options ? status : submit_take_options(next, flags);
}

static inline slc_status submit_end(submission *next, slc_status status) {
    if (next->domain) {
        if (!status) submit_limit_backlog(&next->domain, next->queue);
        dispatch_and_unlock(next->domain);
    }
    if (next->failed.cause) failure_release(next->failed.cause);
    if (!next->is_published) submit_withdraw(next);
    return status;
}

/* For a submission of one command: submits the draft unless `status` is a failure, and ends both. */
static inline slc_status submit_draft(submission *next, draft *made, slc_status status) {
    if (!status) status = submit_request(next, &made->request, ROLE_WHOLE);
    draft_free(made);
    return submit_end(next, status);
}

#endif
