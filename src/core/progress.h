/* The progress thread, one for each context, sees that nothing depends on another call. It closes
 * batches that have lingered, looks at lanes that nobody is waiting on, and frees spare memory.
 * It ticks once a linger while commands are being submitted, spins briefly when something is held
 * behind a driver's work, and sleeps when nothing is outstanding. */
#ifndef SLUICE_CORE_PROGRESS_H
#define SLUICE_CORE_PROGRESS_H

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

typedef enum progress_pace { PROGRESS_DOZING, PROGRESS_TICKING, PROGRESS_WATCHING } progress_pace;

slc_status progress_start(slc_context *context);
void progress_stop(slc_context *context);
/* Leaves the context for the thread to destroy, once it is drained. */
void progress_adopt(slc_context *context);

/* With a domain held. There is an open batch or spare memory; or a driver's command is watched. */
void progress_notice(slc_context *context);
void progress_hurry(slc_context *context);

#endif
