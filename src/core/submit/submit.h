/* The way of a command, from its request to its batch: order, place, then hold or batch.
 *
 * A call of the API is one *submission*. Most are one command; a reduction or a replay may be several,
 * of which the first takes the caller's dependencies and the last gives the event. The others are
 * hidden from the caller.
 *
 *     status = submit_begin(&next, queue, options, 0);
 *     if (!status) status = submit_request(&next, &first, ROLE_FIRST);
 *     if (!status) status = submit_request(&next, &second, ROLE_LAST);
 *     return submit_end(&next, status);
 *
 * The domain is held from the first request until submit_end, so draft them all beforehand. */
#ifndef SLUICE_CORE_SUBMIT_SUBMIT_H
#define SLUICE_CORE_SUBMIT_SUBMIT_H

#include "core/objects/queue.h"

enum { ROLE_MIDDLE = 0, ROLE_FIRST = 1, ROLE_LAST = 2, ROLE_WHOLE = ROLE_FIRST | ROLE_LAST };

/* A command of the same submission, or of an earlier replay. It outlasts the command. */
typedef struct step {
    user_ref ref;
    edge_kind kind;
} step;

extern const slc_submit NO_OPTIONS;

typedef struct submission {
    slc_queue *queue;
    const slc_submit *options;
    slc_event *event;
    domain *domain;    /* once it is held */
    uint64_t weight;   /* what it adds to SLC_COMMANDS */
    user_ref previous; /* its latest command, which the last one follows as a part of itself */
    outcome failed;    /* of a part that had failed when it was accepted */
    bool is_published; /* see submit_publish */
    /* For the next request only: */
    const step *follows; /* in place of `previous` */
    size_t follows_count;
    const char *label; /* in place of the options' */
    slc_times *times;  /* where it keeps its own */
    /* Called once its buffers have their addresses, to finish an operation that depends on them. */
    slc_status (*bind)(void *data, request *next, uint32_t memory);
    void *bind_data;
} submission;

/* Where a recording queue's commands go instead. It is called with the queue's domain held, and
 * fills in `next->event`, if there is one, at the last request. */
struct sink {
    slc_status (*record)(sink *self, submission *next, const request *given, unsigned role);
};

/* Holds the queue's domain, if the submission does not yet. */
void submit_enter(submission *next);
slc_status submit_request(submission *next, const request *given, unsigned role);

/* Accepts launches that were deferred (sequencer.h), and so have been published, with the events that they own. It
 * never leaves the domain. COMMAND_LAUNCHES is SLC_SKIPPED, with nothing accepted, if its launches must go one by one.
 */
slc_status submit_deferred(domain *held, slc_queue *queue, const request *launches, slc_event *events);
/* Accepts a mapping, unless it would wait for the calling thread. */
slc_status submit_mapping(domain **held, const request *given, uint32_t memory, command **made);

/* Gives the caller its event, and adds to SLC_COMMANDS. It comes before the command can start, since the command may
 * read the caller's variable. submit_request does it at the last request. */
static inline void submit_publish(submission *next, uint64_t commands) {
    _Atomic uint64_t *accepted = &next->domain->accepted[next->queue->device->index];
    atomic_store_explicit(accepted, atomic_load_explicit(accepted, memory_order_relaxed) + commands,
                          memory_order_relaxed);
    if (next->options->event) *next->options->event = next->event;
    next->is_published = true;
}

#endif
