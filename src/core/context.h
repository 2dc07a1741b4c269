/* A context: its devices, its settings, its domains and its threads.
 *
 * It lives while anything holds it, and every handle does. When the last hold goes with commands
 * or clean-ups still outstanding, or on one of its own threads, the progress thread takes it down later. */
#ifndef SLUICE_CORE_CONTEXT_H
#define SLUICE_CORE_CONTEXT_H

#include "backends/backend.h"
#include "base/workers.h"
#include "core/cut.h"
#include "core/domain.h"
#include "core/handle.h"
#include "core/progress.h"
#include "core/reduce.h"

enum { HOST_MEMORY = 0 }; /* memories are numbered, and each device with its own has the next number */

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

static inline bool device_has_lanes(const slc_device *device) { return !device->table->schedule; }

typedef struct allocation allocation;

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
    bool checks;                /* SLUICE_CHECK: operations carry their declared ranges */

    alignas(64) _Atomic size_t holds; /* the last drop pairs with every earlier one */
    _Atomic uint32_t buffer_cleanups; /* posted to `tasks`, and not yet returned; a word to sleep on */
    _Atomic uint32_t builds;          /* graphs being prepared in the background: see deferred.h */

    /* A waiter counts itself, reads `pulse`, and only then looks. Whoever makes progress does so, and
     * only then reads `waiters`. All sequentially consistent, so one of them sees the other. */
    alignas(64) _Atomic uint32_t waiters;
    _Atomic uint32_t pulse, sleepers;

    progress progress;
    workers tasks;  /* for the caller's code: host tasks and clean-ups */
    workers chores; /* for the runtime's: hand-overs, builds, frees */

    pthread_mutex_t allocations_lock; /* a leaf */
    void *allocations;                /* a tsearch tree of slc_alloc's pointers */

    reducers reducers;
    domain domains[DOMAIN_COUNT];
};

static inline void context_hold(slc_context *context) {
    atomic_fetch_add_explicit(&context->holds, 1, memory_order_relaxed);
}
/* With no lock held. */
void context_drop(slc_context *context);
/* Whether no command is outstanding. With no lock held. */
bool context_is_drained(slc_context *context);
/* Once it is drained, and the progress thread has stopped or is the caller. */
void context_destroy(slc_context *context);

#endif
