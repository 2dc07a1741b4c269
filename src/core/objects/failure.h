/* Why something failed, shared by the command that did, those it skipped and the bytes it left unwritten. */
#ifndef SLUICE_CORE_OBJECTS_FAILURE_H
#define SLUICE_CORE_OBJECTS_FAILURE_H

#include "base/error.h"
#include "base/lock.h"
#include "base/vector.h"

#include <stdatomic.h>

typedef struct failure {
    _Atomic size_t references; /* the last drop pairs with every earlier one */
    _Atomic uint64_t reports;  /* how often a caller has been told of it. Queues stop skipping when this rises. */
    slc_status status;
    const char *message;
    atomic_bool is_unreported; /* a command has failed of it since a caller was last told. It is then in a log. */
} failure;

/* How a command ended. With SLC_SKIPPED, `cause` is that of something it needed. Zero is success. */
typedef struct outcome {
    failure *cause;
    slc_status status;
} outcome;

/* From this thread's error message. It cannot fail: with no memory it gives a failure that says so. */
failure *failure_create(slc_status status);
void failure_release(failure *shared);

static inline failure *failure_retain(failure *shared) {
    if (shared) atomic_fetch_add_explicit(&shared->references, 1, memory_order_relaxed);
    return shared;
}

static inline void failure_assign(failure **slot, failure *shared) {
    failure *before = *slot;
    if (before == shared) return;
    *slot = failure_retain(shared);
    if (before) failure_release(before);
}

static inline void outcome_assign(outcome *slot, outcome given) {
    failure_assign(&slot->cause, given.cause);
    slot->status = given.status;
}

/* Whether `given` says more than `held`: a failure against none, or a cause against a skip. */
static inline bool outcome_outranks(outcome given, outcome held) {
    return given.status && (!held.status || (held.status == SLC_SKIPPED && given.status != SLC_SKIPPED));
}

/* Fails again for the same reason, which counts as no report. NULL gives SLC_OK. */
static inline slc_status failure_repeat(const failure *kept) {
    return kept ? fail(kept->status, "%s", kept->message) : SLC_OK;
}

/* Passes it on to the caller: sets the error message, and returns the status. */
slc_status outcome_report(outcome ended);

/* ---- A context's failures that no caller has been told of, so that its wait or release can report them ---- */

typedef struct logged_failure {
    failure *cause;
    uint64_t queue; /* the id of the queue whose wait covers it, or zero */
} logged_failure;

typedef struct failure_log { /* zero is empty */
    lock lock;               /* a leaf */
    VECTOR(logged_failure) entries;
} failure_log;

/* A command fails, or is skipped, for this cause. */
void failure_log_add(failure_log *log, failure *cause, uint64_t queue);
/* A wait on the queue has reported a failure, which stands for all of that queue's. */
void failure_log_clear_queue(failure_log *log, uint64_t queue);
/* Reports the first that is unreported, which stands for all of them. */
slc_status failure_log_report(failure_log *log);
void failure_log_free(failure_log *unused);

#endif
