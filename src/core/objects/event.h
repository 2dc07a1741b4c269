/* An event is the caller's name for a command, not a driver object. The caller's references are the
 * handle's; the commands that fill it in are counted apart, in `owners`. */
#ifndef SLUICE_CORE_OBJECTS_EVENT_H
#define SLUICE_CORE_OBJECTS_EVENT_H

#include "core/objects/command.h"

struct slc_event {
    handle handle;
    _Atomic uint32_t owners; /* the caller, as one, and each command that points here */
    atomic_bool has_ended;   /* released once `outcome` and `times` are final */
    domain_slot domain;
    command *command; /* the domain's; NULL once it has ended */
    outcome outcome;
    const char *untimed; /* why it has no times, or NULL if it has */
    slc_times times;
    uint64_t graph; /* not zero: it names a node of the graph with this id */
    size_t node;
};

void event_disown(slc_event *event);

/* A device's clock is matched to the host's only to within some microseconds. */
static inline slc_times times_in_order(slc_times times) {
    if (times.started < times.submitted) times.started = times.submitted;
    if (times.ended < times.started) times.ended = times.started;
    return times;
}

static inline bool event_is_held_by_caller(const slc_event *event) {
    return atomic_load_explicit(&event->handle.references, memory_order_relaxed) != 0;
}

#endif
