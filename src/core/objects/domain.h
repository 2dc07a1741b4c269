/* A domain is the lock on a set of queues and buffers, and on all of their commands, batches and lanes.
 *
 * A queue or buffer belongs to the domain of the thread that first uses it. When a command brings two
 * domains together they merge, for good. So threads that keep to their own queues and buffers never
 * meet, and everything else is written as if there were one lock. An idle buffer moves instead (buffer.h).
 *
 * Lock order: a plan's, a domain's (two only in a merge, by address), a graph's, then leaves.
 * No caller's code runs, and no driver is waited for, with a domain held. */
#ifndef SLUICE_CORE_OBJECTS_DOMAIN_H
#define SLUICE_CORE_OBJECTS_DOMAIN_H

#include "backends/backend.h"
#include "base/list.h"
#include "base/lock.h"
#include "core/objects/intervals.h"
#include "core/objects/thread.h"

typedef struct command command;
typedef struct domain domain;
typedef struct edge edge;
typedef struct lane lane;

/* Where an object keeps its domain: NULL until first used, and perhaps one that has since been merged. */
typedef _Atomic(domain *) domain_slot;

enum { COMMAND_CLASSES = 24 };

/* What the thread that holds a domain can afford to hand over itself, when it leaves. */
typedef enum holder_kind {
    HOLDER_CALLER,  /* anything that neither blocks nor runs the caller's code */
    HOLDER_WAITER,  /* it is about to wait: native tasks too */
    HOLDER_RUNTIME, /* others depend on its being quick: short batches only */
    HOLDER_SENDER   /* it has just handed a batch over: nothing */
} holder_kind;

struct domain {
    alignas(128) lock lock;
    domain_slot merged_into; /* set once, with both locks held */
    slc_context *context;
    atomic_bool is_used; /* set before it is first entered */

    size_t helpers;         /* of the `pollers`, those who are away helping a pool, which may take long */
    uint64_t next_order;    /* commands count up in program order, from 1 */
    uint64_t next_mark;     /* a fresh number for each walk that must not visit a thing twice */
    size_t outstanding;     /* commands */
    size_t watched;         /* of those, ones on drivers' lanes whose end something is waiting to hear of */
    size_t pollers;         /* waiting callers, who look at the lanes themselves */
    size_t sleepers;        /* of those, ones that are asleep until they are told to look: see sched/wait.c */
    size_t fallible;        /* outstanding commands that `may_fail` */
    uint64_t order_at_wait; /* `next_order` when a caller's wait last ended */

    /* The submit layer may defer launches (submit/sequencer.h). While it might have some, `flush` is set. */
    struct sequencer *sequencer;
    void (*flush)(domain *held);

    /* What the holder leaves for dispatch. */
    bool needs_dispatch, has_news, is_counted_waiter;
    holder_kind holder;
    command *ready; /* held commands that may go on: a heap, by order */
    lane *urgent;   /* lanes with something to close, look at or hand over */
    lane *claimed;  /* lanes whose next batch the holder hands over when it leaves */

    command *spare_commands[COMMAND_CLASSES];
    edge *spare_edges;
    void *slabs; /* of commands and edges; kept until the context goes, because references to them are weak */
    interval_vector pieces; /* scratch for one command */
    region_vector regions;  /* and for its transfers */

    list queues, lanes, busy_lanes, deferred;
    list unowned_lanes[BACKEND_MAX_DEVICES]; /* by device */
    list transfers;                          /* outstanding, that belong to no queue */
    list spare_blocks;                       /* oldest first */
    size_t spare_bytes, spare_count;
    list recycled;                            /* buffers: see memory/recycle.h */
    size_t recycled_count, recycled_bytes[2]; /* of small ones, and of large */
    uint64_t order_at_tick;

    /* Once all domains are one: spare blocks that eviction has set aside, how many blocks and replicas it has since it
     * last put them back, and when that was. */
    list pinned_blocks;
    uint64_t pinned_count, pinned_since;

    /* SLC_COMMANDS, by device. Written by the holder and read by anyone, relaxed; a merge leaves it. */
    _Atomic uint64_t accepted[BACKEND_MAX_DEVICES];
};

/* Whether a caller is about to look at drivers' lanes, so that the progress thread need not. */
static inline bool domain_is_polled(const domain *held) { return held->pollers > held->helpers; }
static inline bool all_waiters_sleep(const domain *held) { return held->sleepers && held->sleepers == held->pollers; }

/* Every function whose parameter is named `held` expects this. */
#define ASSERT_HELD(held) ASSERT(holds_lock(&(held)->lock) && !atomic_load(&(held)->merged_into))

void domain_init(domain *made, slc_context *context);
void domain_free(domain *unused);

/* ---- Locking. These take or release the lock and do nothing else. ---- */

/* Locks the domain that `start` has been merged into, or `start` itself. */
static inline domain *lock_domain(domain *start) {
    for (;;) {
        lock_take(&start->lock);
        domain *next = atomic_load_explicit(&start->merged_into, memory_order_relaxed);
        if (!next) return start;
        lock_give(&start->lock);
        start = next;
    }
}

/* For a holder that has left nothing to dispatch. Any other calls dispatch_and_unlock (sched/dispatch.h). */
static inline void unlock_domain(domain *held) { lock_give(&held->lock); }

domain *lock_domain_slowly(slc_context *context, domain_slot *slot);

/* Locks an object's domain. An object that has none yet joins the calling thread's. */
static inline domain *lock_domain_of(slc_context *context, domain_slot *slot) {
    domain *known = atomic_load_explicit(slot, memory_order_acquire);
    if (!known) return lock_domain_slowly(context, slot);
    domain *held = lock_domain(known);
    if (held == atomic_load_explicit(slot, memory_order_acquire)) return held;
    unlock_domain(held);
    return lock_domain_slowly(context, slot);
}

/* Locks each domain that is in use, in turn, from index *next. NULL after the last. */
domain *lock_next_domain(slc_context *context, size_t *next);

/* The domain that `start` has been merged into, or `start` itself. */
domain *domain_root(domain *start);
/* Whether the object is the held domain's. */
bool domain_owns(const domain *held, domain_slot *slot);

/* Turns the launches that the domain has deferred into commands, and gives back its argument.
 * Whoever is about to submit, wait, look at a buffer or record a failure calls this first, so that deferring never
 * shows. It is the core's only call into a higher layer. */
static inline domain *flush_deferred(domain *held) {
    if (held->flush) held->flush(held);
    return held;
}

static inline domain *lock_next_and_flush(slc_context *context, size_t *next) {
    domain *held = lock_next_domain(context, next);
    return held ? flush_deferred(held) : NULL;
}

#endif
