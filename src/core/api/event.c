/* The calls on events. */
#include "core/objects/event.h"
#include "core/sched/dispatch.h"
#include "core/sched/retire.h"
#include "core/sched/wait.h"

static slc_status check(const slc_event *event) {
    slc_status status = handle_check(event, HANDLE_EVENT, "event", NULL);
    return status || !event->graph ? status
                                   : fail(SLC_INVALID, "the event names a node of a graph, which never runs by itself");
}

static bool has_ended(const slc_event *event) { return atomic_load_explicit(&event->has_ended, memory_order_acquire); }

slc_status slc_event_query(slc_event *event, bool *ended) {
    if (ended) *ended = false;
    slc_status status = ended ? check(event) : fail(SLC_INVALID, "ended is NULL");
    if (status) return answer(__func__, status);
    if (!has_ended(event)) {
        domain *held = lock_domain_of(event->handle.context, &event->domain);
        if (!event->command && !has_ended(event)) flush_deferred(held); /* only if its own launch is among those */
        if (event->command) retire_query(held, event->command);
        dispatch_and_unlock(held);
    }
    *ended = has_ended(event);
    return *ended ? answer(__func__, outcome_report(event->outcome)) : SLC_OK;
}

static slc_status wait_for(slc_event *event, uint64_t deadline, bool *ended) {
    slc_status status = check(event);
    if (!status && !has_ended(event)) {
        domain *held = flush_deferred(lock_domain_of(event->handle.context, &event->domain));
        if (event->command) status = wait_for_command(&held, event->command, deadline);
        dispatch_and_unlock(held);
    }
    *ended = !status && has_ended(event);
    return *ended ? outcome_report(event->outcome) : status;
}

slc_status slc_event_wait(slc_event *event) { return answer(__func__, wait_for(event, FOREVER, &(bool){false})); }

slc_status slc_event_wait_for(slc_event *event, uint64_t nanoseconds, bool *ended) {
    return answer(__func__,
                  ended ? wait_for(event, deadline_after(nanoseconds), ended) : fail(SLC_INVALID, "ended is NULL"));
}

slc_status slc_event_notify(slc_event *event, void (*function)(void *data, slc_status status), void *data) {
    slc_status status = function ? check(event) : fail(SLC_INVALID, "function is NULL");
    if (status) return answer(__func__, status);
    notice *promised = malloc(sizeof *promised);
    if (!promised) return answer(__func__, fail_no_memory());
    domain *held = lock_domain_of(event->handle.context, &event->domain);
    bool is_late = has_ended(event);
    if (!is_late) {
        *promised = (notice){event->notices, function, data, SLC_OK};
        event->notices = promised;
    }
    unlock_domain(held);
    if (!is_late) return SLC_OK;
    free(promised);
    function(data, event->outcome.status);
    return SLC_OK;
}

slc_status slc_event_times(slc_event *event, slc_times *times) {
    slc_status status = times ? check(event) : fail(SLC_INVALID, "times is NULL");
    if (!status && event->untimed) status = fail(SLC_INVALID, "the event has no times: %s", event->untimed);
    if (!status) status = wait_for(event, FOREVER, &(bool){false});
    if (status) return answer(__func__, status);
    *times = times_in_order(event->times);
    return SLC_OK;
}
