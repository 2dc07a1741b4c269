#include "core/objects/event.h"

void event_disown(slc_event *event) {
    if (atomic_fetch_sub(&event->owners, 1) != 1) return;
    failure_release(event->outcome.cause);
    handle_free(event);
}

void events_end(slc_event *first, outcome ended) {
    for (slc_event *each = first, *next; each; each = next) {
        next = each->next;
        each->command = NULL;
        outcome_assign(&each->outcome, ended);
        atomic_store_explicit(&each->has_ended, true, memory_order_release);
        if (each->notices)
            notices_post(&each->handle.context->notices, &each->handle.context->tasks, each->notices, ended.status);
        event_disown(each);
    }
}
