#include "core/objects/event.h"

void event_disown(slc_event *event) {
    if (atomic_fetch_sub(&event->owners, 1) != 1) return;
    failure_release(event->outcome.cause);
    handle_free(event);
}
