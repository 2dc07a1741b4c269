/* Events that the caller ends. Each names a command of no queue, which counts as running on the host until then. */
#include "core/api/submission.h"
#include "core/deps/order.h"
#include "core/objects/event.h"
#include "core/sched/propagate.h"
#include "core/sched/retire.h"

/* Gives false if it has ended already. `result` says why it fails, with the error message. */
static bool end(slc_event *event, slc_status result) {
    failure *why = result ? failure_create(result) : NULL;
    domain *held = flush_deferred(lock_domain_of(event->handle.context, &event->domain));
    command *ending = event->command;
    if (ending) {
        if (why) propagate_failure(ending, (outcome){why, why->status});
        command_end(held, ending);
        command_recycle(held, ending);
    }
    dispatch_and_unlock(held);
    failure_release(why);
    return ending != NULL;
}

static slc_status release(handle *last) {
    slc_event *event = (slc_event *)last;
    if (!atomic_load_explicit(&event->has_ended, memory_order_acquire))
        end(event, fail(SLC_TASK_FAILED, "an event of slc_event_create was released before slc_event_finish"));
    return event_release(last);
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
    event->handle.release = release;
    return SLC_OK;
}

static slc_status create(slc_context *context, slc_event **made) {
    slc_event *event;
    slc_status status = event_create(context, &event);
    if (status) return status;
    domain *held = flush_deferred(lock_domain_of(context, &event->domain));
    status = add_command(held, event);
    dispatch_and_unlock(held);
    if (status)
        slc_release(event);
    else
        *made = event;
    return status;
}

slc_status slc_event_create(slc_context *context, slc_event **event) {
    slc_status status = check_result(event, "event");
    if (!status) status = handle_check(context, HANDLE_CONTEXT, "context", NULL);
    return answer(__func__, status ? status : create(context, event));
}

slc_status slc_event_finish(slc_event *event, int result) {
    slc_status status = handle_check(event, HANDLE_EVENT, "event", NULL);
    if (!status && event->handle.release != release)
        status = fail(SLC_INVALID, "the event names a command, and was not made by slc_event_create");
    if (!status && !end(event, result ? fail(SLC_TASK_FAILED, "an event was finished with %d", result) : SLC_OK))
        status = fail(SLC_INVALID, "the event has been finished already");
    return answer(__func__, status);
}
