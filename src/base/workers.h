/* A thread pool for work items (`runnable`) that may block. The first `eager` threads start as soon as they are needed.
 * After those, up to `limit`, another starts only when items are waiting and none has been started for 300 us. So
 * 100,000 short items need few threads, and a few hundred blocked ones delay no others for long. */
#ifndef SLUICE_BASE_WORKERS_H
#define SLUICE_BASE_WORKERS_H

#include "base/threads.h"
#include "base/vector.h"

typedef struct runnable {
    struct runnable *next;
    void (*run)(struct runnable *self);
} runnable;

typedef struct workers {
    const char *name;
    size_t eager, limit;
    pthread_mutex_t lock; /* owns all that follows; no other lock is taken while it is held */
    pthread_cond_t work, backlog;
    runnable *first, *last;
    _Atomic size_t pending; /* also read, relaxed, by a spinning thread */
    size_t available;       /* threads that will look at the queue without being woken */
    size_t sleeping, wakes;
    uint64_t begun;
    bool has_spinner, has_reserve, reserve_sleeps, stopping;
    VECTOR(pthread_t) threads;
} workers;

/* Starts the first thread, so that posting cannot fail. Whatever it returns, call workers_stop. */
slc_status workers_start(workers *pool, const char *name, size_t eager, size_t limit);
void workers_post(workers *pool, runnable *next);
/* A runnable calls this once it will not block again. Its thread then counts as free, so what it posts next wakes
 * no other. */
void workers_nearly_done(workers *pool);
/* Whether no runnable is waiting, and none that is running may still block. */
bool workers_are_idle(workers *pool);
/* Runs what is posted, and joins the threads. */
void workers_stop(workers *pool);

#endif
