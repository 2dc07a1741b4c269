#include "core/event.h"

#include "core/retire.h"
#include "core/wait.h"

void event_disown(slc_event *event) {
    if (atomic_fetch_sub(&event->owners, 1) != 1) return;
    failure_release(event->outcome.cause);
    handle_free(event);
}

static slc_status release(handle *last) {
    slc_context *context = handle_close(last);
    event_disown((slc_event *)last);
    context_drop(context);
    return SLC_OK;
}

slc_status event_create(slc_context *context, slc_event **made) {
    slc_event *event = malloc(sizeof *event);
    if (!event) return fail_no_memory();
    *event = (slc_event){.owners = 1, .untimed = "its queue was made without SLC_PROFILING"};
    handle_open(&event->handle, HANDLE_EVENT, context, release);
    *made = event;
    return SLC_OK;
}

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
        domain *held = domain_enter(event->handle.context, &event->domain);
        if (event->command) retire_query(held, event->command);
        domain_leave(held);
    }
    *ended = has_ended(event);
    return *ended ? answer(__func__, outcome_report(event->outcome)) : SLC_OK;
}

static slc_status wait_for(slc_event *event, uint64_t deadline, bool *ended) {
    slc_status status = check(event);
    if (!status && !has_ended(event)) {
        domain *held = domain_enter(event->handle.context, &event->domain);
        if (event->command) status = wait_for_command(&held, event->command, deadline);
        domain_leave(held);
    }
    *ended = !status && has_ended(event);
    return *ended ? outcome_report(event->outcome) : status;
}

slc_status slc_event_wait(slc_event *event) { return answer(__func__, wait_for(event, FOREVER, &(bool){false})); }

slc_status slc_event_wait_for(slc_event *event, uint64_t nanoseconds, bool *ended) {
    return answer(__func__,
                  ended ? wait_for(event, deadline_after(nanoseconds), ended) : fail(SLC_INVALID, "ended is NULL"));
}

slc_status slc_event_times(slc_event *event, slc_times *times) {
    slc_status status = times ? check(event) : fail(SLC_INVALID, "times is NULL");
    if (!status && event->untimed) status = fail(SLC_INVALID, "the event has no times: %s", event->untimed);
    if (!status) status = wait_for(event, FOREVER, &(bool){false});
    if (status) return answer(__func__, status);
    *times = times_in_order(event->times);
    return SLC_OK;
}
