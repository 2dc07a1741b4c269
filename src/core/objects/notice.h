/* The calls that slc_event_notify has promised. Those of events that have ended queue up in their context, and one task
 * thread makes them in order, so that a batch with a call for each command wakes that thread once. */
#ifndef SLUICE_CORE_OBJECTS_NOTICE_H
#define SLUICE_CORE_OBJECTS_NOTICE_H

#include "base/lock.h"
#include "base/workers.h"

typedef struct notice {
    struct notice *next;
    void (*function)(void *data, slc_status status);
    void *data;
    slc_status status;
} notice;

typedef struct notices { /* zero is empty */
    lock lock;           /* a leaf; owns the rest */
    notice *newest;
    bool is_posted;
    runnable runnable;
} notices;

/* Under any lock. Takes a list from malloc, the newest first. */
void notices_post(notices *due, workers *tasks, notice *newest, slc_status status);

#endif
