/* The thread pool: who runs, who sleeps, and where ready tasks wait.
 *
 * A pool has cpu_threads *worker slots*, and only a slot's holder runs anything. Each slot has a worker thread,
 * started when first needed, which lends the slot to a waiting caller on request. So a caller that helps
 * takes a worker's place, and the cores are never oversubscribed.
 *
 * A task that a holder cannot run next goes straight into an idle holder's hand, or else into a queue.
 *
 * No wake-up is lost: whoever queues a task then looks at the slots, and whoever stops looking for tasks,
 * to work or to leave, first says so and then looks at the queues, all sequentially consistent. */
#ifndef SLUICE_BACKENDS_CPU_POOL_H
#define SLUICE_BACKENDS_CPU_POOL_H

#include "backends/cpu/execute.h"
#include "backends/cpu/trial.h"
#include "backends/cpu/wake_affinity.h"
#include "base/threads.h"

enum {
    CACHE_LINE = 64,
    APART = 2 * CACHE_LINE, /* processors fetch lines in pairs */
    POOL_MAX_SLOTS = 4095,
    SHARE_PATIENCE = 48, /* turns of a spinning loop that the owner of a split's part gets to come for it */
    POOL_SPLITS = 16,
    POOL_SPARE_RUNS = 16
};

typedef struct run run;
typedef struct split split;
typedef struct task task;

typedef struct task_list {
    task *first, *last;
} task_list;

typedef enum slot_holder {
    SLOT_VACANT,
    SLOT_RESERVED, /* vacant, but its core is probably running a caller that submits. Its worker only naps. */
    SLOT_WAKING,   /* offered to its worker. A caller may still take it. */
    SLOT_WORKER,
    SLOT_ASKED, /* its worker has it, and a caller is waiting for it */
    SLOT_CALLER,
    SLOT_CLOSED
} slot_holder;

/* When a slot's holder will next look at the queues. */
typedef enum slot_outlook { OUTLOOK_NOW, OUTLOOK_SOON, OUTLOOK_LATE } slot_outlook;

typedef struct worker_slot {
    /* Each change of holder passes on the last group of fields. */
    alignas(APART) _Atomic uint32_t holder;
    _Atomic uint32_t bell; /* what the worker sleeps on: raised after `holder` has changed */
    atomic_bool napping;   /* the worker will look at the slot again by itself, so it may be reserved */
    atomic_bool in_demand; /* the reservation has been of use since the worker last looked */
    atomic_bool started;   /* set under start_lock, after `thread` */
    pthread_t thread;
    _Atomic uint64_t woken_at; /* when the bell last rang for work, or zero. A hint. */
    wake_affinity affinity;

    alignas(APART) _Atomic uint32_t outlook;
    atomic_int core; /* where its holder last found itself. A hint. */

    /* An idle holder opens its hand, and whoever closes it on a task releases that to the holder. */
    alignas(APART) _Atomic(task *) hand;
    _Atomic(const operation *) handed; /* that task's, and... */
    _Atomic(const void *) wants;       /* ...a copy of a caller's token. Both are hints. */

    alignas(APART) atomic_bool queue_lock;
    atomic_bool has_queued; /* written under queue_lock */
    task_list queue;        /* queue_lock. Any holder may take from it. */

    /* The holder's. */
    alignas(APART) pool *pool;
    uint32_t index;
    uint32_t seen; /* it is to leave once *pulse differs */
    const _Atomic uint32_t *pulse;
    bool is_caller;
    const void *token; /* of what a caller may run */
    bool has_worked, has_open_hand;
    task_list light; /* ready, and not worth another thread's while */
    task *kept;      /* a heavy task to go on with; only while `light` is empty */
    run *creditor;   /* has not been told that `credit` of its nodes have ended */
    uint32_t credit;
    uint32_t until_sample, until_trial, random;
    scratch scratch;
    uint64_t joined[POOL_SPLITS], exhausted[POOL_SPLITS]; /* tickets: see split.c */
} worker_slot;

struct pool {
    uint32_t slot_count;
    worker_slot *slots;
    split *splits;
    _Atomic uint32_t splits_used; /* only the first so many have ever been opened */
    atomic_uint references;
    pthread_mutex_t start_lock;
    bool closing; /* start_lock */

    alignas(APART) atomic_uint heavy_runs; /* unfinished runs that have set a heavy node aside. A hint. */
    atomic_uint submits;     /* nodes scheduled while the last slot was reserved, since its worker looked. A hint. */
    atomic_int callers_core; /* of the last caller to wake a worker, or -1. A hint. */
    atomic_uint bars_left;   /* wake-ups that are still to be kept off busy cores. A hint. */
    _Atomic(run *) spare_runs[POOL_SPARE_RUNS];

    alignas(APART) trial trial;
};

pool *pool_create(uint32_t slot_count);
pool *pool_retain(pool *shared);
void pool_release(pool *shared);

/* Makes sure of one worker, which is all that progress needs. */
slc_status pool_start(pool *shared);
/* Says that some thread has been busy submitting so many nodes, and so needs a core. */
void pool_note_submits(pool *shared, uint32_t nodes);
/* Takes a ready task from a thread that has no slot. With `caller_helps` it waits for that thread's pool_help. */
void pool_submit(pool *shared, task *ready, bool caller_helps);
bool pool_help(backend_device *device, const void *token, const _Atomic uint32_t *pulse, uint32_t seen);

/* Takes a task that this slot's holder has made ready. */
void slot_accept(worker_slot *self, task *ready, bool light);
/* Likewise, when the holder has other things to do first. */
void slot_share(worker_slot *self, task *ready);
/* Shares all that the holder had kept for itself. */
void slot_share_own(worker_slot *self);
/* Says that the holder is about to be busy for about so long. */
void slot_expect(worker_slot *self, float cost);
/* Offers a vacant slot to its worker, and with `urgent` a reserved one too. */
bool slot_wake(worker_slot *sleeper, bool urgent);

static inline bool slot_must_leave(const worker_slot *self) {
    return atomic_load_explicit(self->pulse, memory_order_relaxed) != self->seen;
}

static inline bool slot_may_run(const worker_slot *self, const operation *next) {
    if (!self->is_caller) return true;
    if (self->token) return atomic_load_explicit(&next->wanted, memory_order_relaxed) == self->token;
    return !execute_calls_back(next) && execute_load(next).cost < COST_BRIEF;
}

/* Whether to time this operation, in so many parts: about one in sixteen, at uneven steps so that no loop
 * hides a kernel. */
static inline bool slot_samples(worker_slot *self, const load *forecast, uint32_t parts) {
    if (!forecast->estimate) return false;
    if (forecast->cost > COST_BRIEF / 2 * (float)parts || cost_is_in_doubt(forecast->estimate)) return true;
    if (self->until_sample--) return false;
    self->random = self->random * 1664525 + 1013904223;
    self->until_sample = self->random >> 27;
    return true;
}

#endif
