/* A context and its devices: settings, domains and threads. api/context.c makes and destroys them. */
#ifndef SLUICE_CORE_OBJECTS_CONTEXT_H
#define SLUICE_CORE_OBJECTS_CONTEXT_H

#include "backends/fusion/fuser.h"
#include "base/wait_group.h"
#include "base/workers.h"
#include "core/objects/account.h"
#include "core/objects/domain.h"
#include "core/objects/handle.h"
#include "core/objects/interruption.h"

enum { HOST_MEMORY = 0 }; /* memories are numbered, and each device with its own has the next number */

/* SLUICE_BATCH_SIZE: a fixed size, or 0:start:max:step:early:full as DPC++ has it. */
typedef struct batch_size {
    uint32_t fixed, start, most, step, early, full;
} batch_size;

struct slc_device {
    handle handle;
    backend_device *native;
    const backend *table;
    uint32_t index, memory;
    batch_size batch_size;
    _Atomic(failure *) lost;     /* set once, by the first to see a fault */
    _Atomic size_t held;         /* bytes of buffer memory; relaxed */
    _Atomic size_t replay_nodes; /* in all of its lanes' caches; relaxed */
    lock residents_lock;         /* a leaf */
    list residents;              /* replicas that could be evicted; least recently used first, once `is_short` */
    list pinned;                 /* those that were found to wait for the host, set aside likewise: see evict.c */
    bool is_short;               /* it has run out of memory. Set when all domains are one, and owned by that. */
};

static inline bool device_has_lanes(const slc_device *device) { return device->table->lanes != NULL; }

typedef struct allocation allocation;

/* The kernels that a context has needed so far: functions, and OpenCL C. Each is set once, by a release. */
typedef struct reducers {
    _Atomic(slc_kernel *) kernels[2][SLC_MAX][SLC_F64];
} reducers;

typedef enum progress_pace { PROGRESS_IDLE, PROGRESS_TICKING, PROGRESS_WATCHING } progress_pace;

/* The progress thread: see api/progress.c. */
typedef struct progress {
    pthread_t thread;
    /* The thread sets this before it looks at the domains, so that whoever changes one after that
     * look, under its lock, sees that it has to wake the thread. */
    alignas(64) _Atomic int pace;
    _Atomic uint32_t calls; /* the word that it sleeps on */
    pthread_mutex_t lock;   /* owns the next two */
    bool is_stopping, is_adopted;
} progress;

/* The calls that slc_event_notify has promised for events that have ended. One task thread makes them in order, so that
 * a batch with a call for each command wakes that thread once. */
typedef struct notices {
    lock lock; /* a leaf; owns the rest */
    list due;
    bool is_posted;
    runnable runnable;
} notices;

struct slc_context {
    handle handle;
    slc_device *devices;
    size_t device_count, memory_count;
    slc_device *owners[BACKEND_MAX_DEVICES + 1]; /* who allocates each memory. The host's may be NULL. */
    char *problems[BACKEND_COUNT];               /* why a back end gave no device */
    cache *cache;
    size_t memory_limit;
    uint64_t linger;            /* ns */
    bool replays, names_ranges; /* the second: see ranges.h */
    struct trace *trace;        /* or NULL */
    fusion_host fusion;
    bool checks; /* SLUICE_CHECK: operations carry their declared ranges */
    /* NULL unless a binding has set it: see api/binding.h */
    const interruption *interruption;

    alignas(64) _Atomic size_t holds; /* the last drop pairs with every earlier one */
    _Atomic uint32_t buffer_cleanups; /* posted to `tasks`, and not yet returned; a word to sleep on */
    wait_group builds;                /* graphs being prepared in the background: see sched/deferred_free.h */

    /* A waiter counts itself, reads `pulse`, and only then looks. Whoever makes progress does so, and
     * only then reads `waiters`. All sequentially consistent, so one of them sees the other. */
    alignas(64) _Atomic uint32_t waiters;
    _Atomic uint32_t pulse, sleepers;

    progress progress;
    workers tasks;      /* for the caller's code: host tasks and clean-ups */
    workers background; /* for the runtime's: hand-overs, builds, frees */
    notices notices;

    pthread_mutex_t allocations_lock; /* a leaf */
    void *allocations;                /* a tsearch tree of slc_alloc's pointers */

    account accounts[BACKEND_MAX_DEVICES + 1]; /* by memory */
    failure_log unreported;
    reducers reducers;
    domain domains[DOMAIN_COUNT];
};

static inline void context_hold(slc_context *context) {
    atomic_fetch_add_explicit(&context->holds, 1, memory_order_relaxed);
}

/* ---- Waking the threads that sleep on a context. Any layer may. ---- */

void progress_wake(progress *state);
/* With a domain held: it is to go at least at this pace. */
void progress_quicken(slc_context *context, progress_pace needed);
/* There is an open batch or spare memory. */
static inline void progress_notice(slc_context *context) { progress_quicken(context, PROGRESS_TICKING); }

/* Something has changed: wakes waiters, not counting the caller if it is one. */
void wait_pulse(slc_context *context, bool caller_is_waiter);

#endif
