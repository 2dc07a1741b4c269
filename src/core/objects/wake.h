/* Waking the threads that sleep on a context: the progress thread (api/progress.h), and callers that wait. Any layer
 * may call these, with or without a lock. */
#ifndef SLUICE_CORE_OBJECTS_WAKE_H
#define SLUICE_CORE_OBJECTS_WAKE_H

#include "base/threads.h"
#include <stdalign.h>

typedef struct progress {
    pthread_t thread;
    /* The thread sets this before it looks at the domains, so that whoever changes one after that
     * look, under its lock, sees that it has to wake the thread. */
    alignas(64) _Atomic int pace;
    _Atomic uint32_t calls; /* the word that it sleeps on */
    pthread_mutex_t lock;   /* owns the next two */
    bool is_stopping, is_adopted;
} progress;

typedef enum progress_pace { PROGRESS_IDLE, PROGRESS_TICKING, PROGRESS_WATCHING } progress_pace;

/* With a domain held. There is an open batch or spare memory; or a driver's command is watched. */
void progress_notice(slc_context *context);

void progress_hurry(slc_context *context);

void progress_wake(progress *state);

/* Something has changed: wakes waiters, not counting the caller if it is one. */
void wait_pulse(slc_context *context, bool caller_is_waiter);

#endif
