/* The start and the end of a call that submits: its options, its event, and the domain's lock. See submit/submit.h. */
#ifndef SLUICE_CORE_API_SUBMISSION_H
#define SLUICE_CORE_API_SUBMISSION_H

#include "core/api/draft.h"
#include "core/submit/submit.h"

/* Checks the queue and the options, of whose flags only `flags` are allowed. Whatever it returns, call submit_end. */
slc_status submit_begin(submission *next, slc_queue *queue, const slc_submit *options, uint32_t flags);

slc_status submit_end(submission *next, slc_status status);

/* For a submission of one command: submits the draft unless `status` is a failure, and ends both. */
static inline slc_status submit_draft(submission *next, draft *made, slc_status status) {
    if (!status) status = submit_request(next, &made->request, ROLE_WHOLE);
    draft_free(made);
    return submit_end(next, status);
}

#endif
