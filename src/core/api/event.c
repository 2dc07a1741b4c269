/* The calls on events. */
#include "core/objects/event.h"
#include "core/api/context.h"
#include "core/api/submission.h"
#include "core/deps/order.h"
#include "core/sched/retire.h"
#include "core/sched/wait.h"

static slc_status release(handle *last) {
    slc_context *context = handle_close(last);
    event_disown((slc_event *)last);
    context_drop(context);
    return SLC_OK;
}

slc_status event_create(slc_context *context, slc_event **made) {
    *made = event_allocate("its queue was made without SLC_PROFILING");
    if (!*made) return fail_no_memory();
    handle_open(&(*made)->handle, HANDLE_EVENT, context, release);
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
        if (event->command) status = wait_for_command(&held, event->command, deadline, NULL);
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
    *promised = (notice){.function = function, .data = data};
    domain *held = lock_domain_of(event->handle.context, &event->domain);
    bool is_late = has_ended(event);
    if (!is_late) list_append(&event->notices, &promised->link);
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

/* ---- Events that the caller ends. Each names a command of no queue, which counts as running on the host. ---- */

/* Gives false if it has ended already. `result` says why it fails, with the error message. */
static bool finish(slc_event *event, slc_status result) {
    failure *why = result ? failure_create(result) : NULL;
    domain *held = flush_deferred(lock_domain_of(event->handle.context, &event->domain));
    command *ending = event->command;
    if (ending && why) propagate_failure(ending, (outcome){why, why->status});
    if (ending) command_retire(held, ending);
    dispatch_and_unlock(held);
    failure_release(why);
    return ending != NULL;
}

static slc_status finish_and_release(handle *last) {
    slc_event *event = (slc_event *)last;
    if (!has_ended(event))
        finish(event, fail(SLC_TASK_FAILED, "an event of slc_event_create was released before slc_event_finish"));
    return release(last);
}

static slc_status add_command(domain *held, slc_event *event) {
    operation nothing = {.size = sizeof nothing};
    command *made = command_create(held, &(request){COMMAND_HOST_TASK, .operation = &nothing}, "slc_event_create");
    if (!made) return fail_no_memory();
    made->is_behind_host = true;
    ordering found = order_begin(held, made);
    slc_status status = order_accept(&found);
    if (status) return status;
    event_own(event);
    made->event = event;
    made->ends_event = true;
    event->command = made;
    event->untimed = "it was made by slc_event_create";
    event->handle.release = finish_and_release;
    return SLC_OK;
}

slc_status slc_event_create(slc_context *context, slc_event **event) {
    slc_event *made;
    slc_status status = check_result(event, "event");
    if (!status) status = handle_check(context, HANDLE_CONTEXT, "context", NULL);
    if (!status) status = event_create(context, &made);
    if (status) return answer(__func__, status);
    domain *held = flush_deferred(lock_domain_of(context, &made->domain));
    status = add_command(held, made);
    dispatch_and_unlock(held);
    if (status)
        slc_release(made);
    else
        *event = made;
    return answer(__func__, status);
}

slc_status slc_event_finish(slc_event *event, int result) {
    slc_status status = handle_check(event, HANDLE_EVENT, "event", NULL);
    if (!status && event->handle.release != finish_and_release)
        status = fail(SLC_INVALID, "the event names a command, and was not made by slc_event_create");
    if (!status && !finish(event, result ? fail(SLC_TASK_FAILED, "an event was finished with %d", result) : SLC_OK))
        status = fail(SLC_INVALID, "the event has been finished already");
    return answer(__func__, status);
}
