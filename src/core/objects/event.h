/* An event is the caller's name for a command, not a driver object. The caller's references are the
 * handle's; the commands that fill it in are counted apart, in `owners`. */
#ifndef SLUICE_CORE_OBJECTS_EVENT_H
#define SLUICE_CORE_OBJECTS_EVENT_H

#include "core/objects/command.h"

typedef struct notice {
    list link; /* in its event's notices, and then in its context's */
    void (*function)(void *data, slc_status status);
    void *data;
    slc_status status;
} notice;

struct slc_event {
    handle handle;
    _Atomic uint32_t owners; /* the caller, as one, and each command that points here */
    atomic_bool has_ended;   /* released once `outcome` and `times` are final */
    domain_slot domain;
    command *command; /* the domain's; NULL once it has ended, and while its launch is deferred */
    slc_event *next;  /* the domain's: another that the same command ends, or the next deferred one */
    list notices;     /* the domain's */
    outcome outcome;
    const char *untimed; /* why it has no times, or NULL if it has */
    slc_times times;
    uint64_t graph; /* not zero: it names a node of the graph with this id */
    size_t node;    /* that node, or a deferred launch's place in its sequence */
};

/* With one owner, and not yet a handle. NULL for want of memory. */
slc_event *event_allocate(const char *untimed);

/* Under its domain's lock, and before the caller has been given it, so nothing else can change the count. */
static inline void event_own(slc_event *event) {
    atomic_store_explicit(&event->owners, atomic_load_explicit(&event->owners, memory_order_relaxed) + 1,
                          memory_order_relaxed);
}
void event_disown(slc_event *event);
/* Under the lock: sets the outcome of the event and of those `next` to it, and disowns them. */
void events_end(slc_event *first, outcome ended);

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
