#include "backends/cpu/run.h"
#include "backends/cpu/split.h"
#include "base/float_mode.h"

#include <sched.h>
#include <stdlib.h>
#include <string.h>

enum {
    /* In nanoseconds. */
    WORKER_PATIENCE = 1000000, /* in a virtual machine, waking a core can take a good part of this */
    CALLER_PATIENCE = 300000,
    BRIEF_PATIENCE = 50000, /* for a slot, or for work that the caller does not need */
    YIELD_INTERVAL = 50000,
    NAP = 2000000,
    LATE = 700000, /* for a wake-up */
    REST = 16,
    BARS = 64,             /* wake-ups */
    BUSY_SUBMITTER = 1000, /* nodes in a nap */
    /* In turns of a spinning loop. */
    STEAL_INTERVAL = 16,
    CLOCK_INTERVAL = 64
};

/* What a thread without a slot remembers. The numbers hold for any pool, and zero is unset. */
typedef struct visitor {
    uint32_t ordinal;       /* spreads threads over the queues */
    uint32_t slot_from_end; /* where it last sat, so that it gets the same parts of split ranges */
    uint32_t rest;          /* times that it will not offer to help with brief work, having found none */
    bool has_given_up;      /* its last help ran out of patience... */
    uint32_t given_up_at;   /* ...with this pulse */
    task_list parked;       /* for its next pool_help */
} visitor;

/* Not inline, or a shared library would look the address up again at every use. */
static __attribute__((noinline)) visitor *this_visitor(void) {
    static _Thread_local visitor own;
    return &own;
}

/* ---- Queues ---- */

static void list_add(task_list *list, task *added) {
    added->next = NULL;
    *(list->first ? &list->last->next : &list->first) = added;
    list->last = added;
}

static task *list_take(task_list *list) {
    task *taken = list->first;
    if (taken) list->first = taken->next;
    return taken;
}

static bool try_lock_queue(worker_slot *owner) {
    return !atomic_load_explicit(&owner->queue_lock, memory_order_relaxed) &&
           !atomic_exchange_explicit(&owner->queue_lock, true, memory_order_acquire);
}

static void unlock_queue(worker_slot *owner) { atomic_store_explicit(&owner->queue_lock, false, memory_order_release); }

static void enqueue(worker_slot *owner, task *ready) {
    for (uint32_t turn = 1; !try_lock_queue(owner); turn++) {
        spin_pause();
        if (turn % CLOCK_INTERVAL == 0) sched_yield();
    }
    list_add(&owner->queue, ready);
    atomic_store(&owner->has_queued, true);
    unlock_queue(owner);
}

/* The oldest task that `self` may run, of the first few. */
static task *dequeue(worker_slot *self, worker_slot *owner) {
    enum { DEPTH = 8 };
    if (!try_lock_queue(owner)) return NULL;
    task *before = NULL, *found = owner->queue.first;
    for (int depth = 1; found && self->is_caller && !slot_may_run(self, task_purpose(found)); depth++) {
        before = found;
        found = depth < DEPTH ? found->next : NULL;
    }
    if (found) {
        *(before ? &before->next : &owner->queue.first) = found->next;
        if (owner->queue.last == found) owner->queue.last = before;
        if (!owner->queue.first) atomic_store_explicit(&owner->has_queued, false, memory_order_relaxed);
    }
    unlock_queue(owner);
    return found;
}

static bool is_looking(worker_slot *other) {
    return atomic_load(&other->holder) == SLOT_WORKER && atomic_load(&other->outlook) == OUTLOOK_NOW;
}

static uint32_t slot_after(const pool *shared, uint32_t index) {
    return index + 1 < shared->slot_count ? index + 1 : 0;
}

/* A worker that is looking gets its own queue's tasks, so that a trickle keeps one awake and not all. Others'
 * queues are looked at only now and then, since each look takes a cache line from whoever is using it. */
static task *find_queued(worker_slot *self, uint32_t idle_turns) {
    bool insist = idle_turns % CLOCK_INTERVAL == CLOCK_INTERVAL - STEAL_INTERVAL;
    pool *shared = self->pool;
    uint32_t left = idle_turns % STEAL_INTERVAL ? 1 : shared->slot_count;
    for (uint32_t at = self->index; left--; at = slot_after(shared, at)) {
        worker_slot *owner = &shared->slots[at];
        if (!atomic_load_explicit(&owner->has_queued, memory_order_relaxed)) continue;
        task *found = owner == self || insist || !is_looking(owner) ? dequeue(self, owner) : NULL;
        if (found) return found;
    }
    return NULL;
}

static bool any_queued(pool *shared) {
    for (uint32_t i = 0; i < shared->slot_count; i++)
        if (atomic_load(&shared->slots[i].has_queued)) return true;
    return false;
}

/* ---- Waking ---- */

static void *work_in(void *data);

static slc_status start_worker(worker_slot *home) {
    pool *shared = home->pool;
    slc_status status = SLC_OK;
    pthread_mutex_lock(&shared->start_lock);
    if (!shared->closing && !atomic_load(&home->started)) {
        status = thread_start(&home->thread, "sluice-cpu", work_in, home);
        atomic_store(&home->started, !status);
    }
    pthread_mutex_unlock(&shared->start_lock);
    return status;
}

static void ring(worker_slot *sleeper) {
    atomic_fetch_add(&sleeper->bell, 1);
    word_wake(&sleeper->bell, 1);
}

static bool change_holder(worker_slot *changed, uint32_t from, uint32_t to) {
    return atomic_compare_exchange_strong(&changed->holder, &from, to);
}

static void note_demand(worker_slot *reserved) {
    if (!atomic_load_explicit(&reserved->in_demand, memory_order_relaxed))
        atomic_store_explicit(&reserved->in_demand, true, memory_order_relaxed);
}

static void note_core(worker_slot *self) {
    int core = sched_getcpu();
    if (atomic_load_explicit(&self->core, memory_order_relaxed) != core)
        atomic_store_explicit(&self->core, core, memory_order_relaxed);
}

/* Those of the other slots' holders. */
static cpu_set_t cores_in_use(const worker_slot *besides) {
    const pool *shared = besides->pool;
    cpu_set_t busy;
    CPU_ZERO(&busy);
    for (const worker_slot *each = shared->slots; each < shared->slots + shared->slot_count; each++) {
        if (each == besides || atomic_load_explicit(&each->holder, memory_order_relaxed) < SLOT_WORKER) continue;
        int core = atomic_load_explicit(&each->core, memory_order_relaxed);
        if (core >= 0) CPU_SET(core, &busy);
    }
    return busy;
}

/* The system calls slow a wake-up, so they are made only for a while after one has gone wrong. A caller with no slot
 * may go on submitting, or may be about to sleep. */
static void keep_off_busy_cores(worker_slot *sleeper) {
    pool *shared = sleeper->pool;
    if (!thread_is_ours()) atomic_store_explicit(&shared->callers_core, sched_getcpu(), memory_order_relaxed);
    atomic_store_explicit(&sleeper->woken_at, clock_now(), memory_order_relaxed);
    uint32_t left = atomic_load_explicit(&shared->bars_left, memory_order_relaxed);
    if (!left) return;
    atomic_store_explicit(&shared->bars_left, left - 1, memory_order_relaxed);
    cpu_set_t busy = cores_in_use(sleeper);
    wake_affinity_exclude(&sleeper->affinity, sleeper->thread, &busy,
                          atomic_load_explicit(&shared->callers_core, memory_order_relaxed));
}

/* For a worker that has just woken. It went wrong if a core is free, and the worker is on a busy one or had to wait. */
static void restore_affinity(worker_slot *self) {
    pool *shared = self->pool;
    cpu_set_t busy = cores_in_use(self);
    int core = sched_getcpu(), callers = atomic_load_explicit(&shared->callers_core, memory_order_relaxed);
    if (callers >= 0) CPU_SET(callers, &busy);
    bool is_crowding = core >= 0 && CPU_ISSET(core, &busy);
    uint64_t woken_at = atomic_exchange_explicit(&self->woken_at, 0, memory_order_relaxed);
    if ((is_crowding || (woken_at && clock_now() - woken_at > LATE)) &&
        (uint32_t)CPU_COUNT(&busy) < shared->slot_count) {
        atomic_store_explicit(&shared->bars_left, BARS, memory_order_relaxed);
        if (is_crowding) wake_affinity_exclude(&self->affinity, pthread_self(), &busy, -1);
    }
    wake_affinity_leave(&self->affinity);
    note_core(self);
}

bool slot_wake(worker_slot *sleeper, bool urgent) {
    uint32_t holder = atomic_load(&sleeper->holder);
    if (holder != SLOT_VACANT && (holder != SLOT_RESERVED || !urgent)) return false;
    if (!change_holder(sleeper, holder, SLOT_WAKING)) return false;
    bool is_started = atomic_load(&sleeper->started);
    if (is_started) keep_off_busy_cores(sleeper);
    if (is_started || !start_worker(sleeper))
        ring(sleeper); /* even a new one: another thread may have started it, long enough ago for it to be asleep */
    else
        change_holder(sleeper, SLOT_WAKING, SLOT_VACANT); /* the first worker gets round to it */
    return true;
}

/* Sees to it that someone comes for a queued task. With `another`, a worker already on its way does not count. */
static void rouse(pool *shared, bool another) {
    for (;;) {
        worker_slot *vacant = NULL, *reserved = NULL;
        for (uint32_t i = shared->slot_count; i--;) {
            uint32_t holder = atomic_load(&shared->slots[i].holder);
            if (holder == SLOT_WAKING && !another) return;
            if (holder == SLOT_VACANT) vacant = &shared->slots[i];
            if (holder == SLOT_RESERVED) reserved = &shared->slots[i];
        }
        if (!vacant && !reserved) return;
        bool urgent = true;
        for (uint32_t i = 0; i < shared->slot_count; i++) {
            uint32_t holder = atomic_load(&shared->slots[i].holder);
            uint32_t outlook = holder == SLOT_WORKER ? atomic_load(&shared->slots[i].outlook) : OUTLOOK_LATE;
            if (outlook == OUTLOOK_NOW) return;
            if (outlook == OUTLOOK_SOON || holder == SLOT_WAKING) urgent = false;
        }
        if (!vacant && !urgent) {
            note_demand(reserved);
            return;
        }
        if (slot_wake(vacant ? vacant : reserved, urgent)) return;
    }
}

/* ---- From hand to hand ---- */

/* A queue costs several cache misses at each end, which a graph no wider than the pool pays at every level. */
static task open_hand;

static void hold_out_hand(worker_slot *self) {
    self->has_open_hand = true;
    atomic_store_explicit(&self->wants, self->is_caller ? self->token : NULL, memory_order_relaxed);
    atomic_store_explicit(&self->hand, &open_hand, memory_order_relaxed);
}

static bool hand_over(worker_slot *taker, task *ready) {
    task *expected = &open_hand;
    if (atomic_load_explicit(&taker->hand, memory_order_relaxed) != expected) return false;
    const void *token = atomic_load_explicit(&taker->wants, memory_order_relaxed);
    if (token && atomic_load_explicit(&task_purpose(ready)->wanted, memory_order_relaxed) != token) return false;
    atomic_store_explicit(&taker->handed, ready->operation, memory_order_relaxed);
    return atomic_compare_exchange_strong(&taker->hand, &expected, ready);
}

static void queue_for_others(worker_slot *self, task *ready) {
    enqueue(self, ready);
    rouse(self->pool, true);
}

static task *take_handed(worker_slot *self) {
    task *given = self->has_open_hand ? atomic_load_explicit(&self->hand, memory_order_acquire) : &open_hand;
    if (given == &open_hand) return NULL;
    self->has_open_hand = false;
    const operation *next = atomic_load_explicit(&self->handed, memory_order_relaxed);
    if (next) execute_prefetch(next, CACHE_LINE);
    if (!self->is_caller || slot_may_run(self, task_purpose(given))) return given;
    queue_for_others(self, given);
    return NULL;
}

/* Nobody can take a task out of a hand, so it is closed before the holder works, yields or leaves. */
static void close_hand(worker_slot *self) {
    if (!self->has_open_hand) return;
    self->has_open_hand = false;
    task *given = atomic_exchange(&self->hand, NULL);
    if (given != &open_hand) queue_for_others(self, given);
}

void slot_expect(worker_slot *self, float cost) {
    close_hand(self);
    uint32_t outlook = cost < COST_BRIEF ? OUTLOOK_SOON : OUTLOOK_LATE;
    if (atomic_load_explicit(&self->outlook, memory_order_relaxed) == outlook) return;
    if (self->is_caller)
        atomic_store_explicit(&self->outlook, outlook, memory_order_relaxed); /* nobody counts on a caller */
    else
        atomic_store(&self->outlook, outlook);
    if (any_queued(self->pool)) rouse(self->pool, false);
}

/* ---- Holding a slot ---- */

/* Straight to an idle holder if there is one: idle workers that all rush at one queue hold up its owner. */
void slot_share(worker_slot *self, task *ready) {
    pool *shared = self->pool;
    for (uint32_t at = slot_after(shared, self->index); at != self->index; at = slot_after(shared, at))
        if (hand_over(&shared->slots[at], ready)) return;
    queue_for_others(self, ready);
}

void slot_accept(worker_slot *self, task *ready, bool light) {
    bool may_run = !self->is_caller || slot_may_run(self, task_purpose(ready));
    /* A heavy task goes behind older ones, which keeps the front of a wide graph level. */
    bool is_next = !self->kept && !self->light.first && !atomic_load_explicit(&self->has_queued, memory_order_relaxed);
    if (may_run && light) {
        list_add(&self->light, ready);
        if (self->kept) slot_share(self, self->kept);
        self->kept = NULL;
    } else if (may_run && is_next) {
        self->kept = ready;
    } else {
        slot_share(self, ready);
    }
}

static task *take_own(worker_slot *self) {
    task *next = self->kept ? self->kept : list_take(&self->light);
    self->kept = NULL;
    return next;
}

void slot_share_own(worker_slot *self) {
    for (task *own; (own = take_own(self));) slot_share(self, own);
}

/* Paces a loop that has nothing to do. Zero is a loop that has only just begun. */
typedef struct idling {
    uint32_t turns;
    uint64_t since, yielded;
} idling;

/* `held` is the thread's slot, or NULL. */
static bool keep_idling(idling *idle, uint64_t patience, worker_slot *held) {
    spin_pause();
    if (++idle->turns % CLOCK_INTERVAL) return true;
    if (held) note_core(held);
    uint64_t now = clock_now();
    if (idle->turns == CLOCK_INTERVAL) idle->since = idle->yielded = now;
    if (now - idle->since > patience) return false;
    if (now - idle->yielded > YIELD_INTERVAL) { /* whoever is awaited may be waiting for this core */
        if (held) close_hand(held);
        sched_yield();
        idle->yielded = now;
    }
    return true;
}

/* Runs what there is. Gives true when the holder must leave, and false when it has run out of patience.
 * Either way the holder has left nothing to itself, and must look at the queues once it has left. */
static bool serve(worker_slot *self, uint64_t patience) {
    idling idle = {0};
    while (!slot_must_leave(self)) {
        task *next = take_own(self);
        if (!next) next = take_handed(self);
        if (!next) next = find_queued(self, idle.turns);
        if (next) run_task(self, next);
        if (next || split_join(self, idle.turns >= SHARE_PATIENCE) || run_settle(self)) {
            idle.turns = 0;
            self->has_worked = true;
            continue;
        }
        if (!idle.turns) atomic_store_explicit(&self->outlook, OUTLOOK_NOW, memory_order_relaxed);
        if (!self->has_open_hand) hold_out_hand(self);
        if (keep_idling(&idle, patience, self)) continue;
        close_hand(self);
        return false;
    }
    close_hand(self);
    run_settle(self);
    for (task *left; (left = take_own(self));) enqueue(self, left);
    return true;
}

static void pass_on_work(pool *shared) {
    if (any_queued(shared) || split_any_unclaimed(shared)) rouse(shared, false);
}

/* ---- Workers ---- */

/* A reservation is a guess, so it ends when work is found waiting or the pool has gone quiet. */
static void review_reservation(worker_slot *self) {
    pool *shared = self->pool;
    if (self->index + 1 == shared->slot_count && atomic_exchange(&shared->submits, 0) >= BUSY_SUBMITTER) return;
    if (atomic_exchange(&self->in_demand, false) &&
        (atomic_load(&self->holder) != SLOT_RESERVED || !(any_queued(shared) || split_any_unclaimed(shared))))
        return;
    atomic_store(&self->napping, false);
    if (change_holder(self, SLOT_RESERVED, SLOT_VACANT)) pass_on_work(shared);
}

/* Sleeps until the slot is the worker's, or gives false when the pool closes. */
static bool await_slot(worker_slot *self) {
    wake_affinity_enter(&self->affinity);
    for (;;) {
        uint32_t bell = atomic_load(&self->bell), holder = atomic_load(&self->holder);
        if (holder == SLOT_CLOSED) return false;
        if (holder == SLOT_WAKING && change_holder(self, SLOT_WAKING, SLOT_WORKER)) return true;
        uint64_t deadline = atomic_load(&self->napping) ? clock_now() + NAP : FOREVER;
        word_wait(&self->bell, bell, deadline);
        if (deadline != FOREVER && clock_now() >= deadline)
            review_reservation(self);
        else if (atomic_load(&self->holder) == SLOT_CALLER)
            atomic_store(&self->napping, true); /* woken in vain */
    }
}

static void *work_in(void *data) {
    worker_slot *self = data;
    pool *shared = self->pool;
    bool is_last = self->index && self->index == shared->slot_count - 1;
    while (await_slot(self)) {
        restore_affinity(self);
        self->is_caller = false;
        self->pulse = &self->holder;
        self->seen = SLOT_WORKER;
        atomic_store(&self->outlook, OUTLOOK_NOW);
        for (bool has_slot = true; has_slot;) {
            bool asked = serve(self, WORKER_PATIENCE), reserve = asked || is_last;
            atomic_store(&self->napping, reserve);
            atomic_store(&self->outlook, OUTLOOK_LATE);
            if (asked)
                has_slot = !change_holder(self, SLOT_ASKED, SLOT_CALLER);
            else
                has_slot = !change_holder(self, SLOT_WORKER, reserve ? SLOT_RESERVED : SLOT_VACANT);
            if (atomic_load(&self->holder) == SLOT_CLOSED) return NULL;
            if (asked && !has_slot) word_wake(&self->holder, 1);
        }
        pass_on_work(shared);
    }
    return NULL;
}

/* ---- Callers ---- */

static worker_slot *slot_from_end(pool *shared, uint32_t distance) {
    return &shared->slots[shared->slot_count - 1 - (distance < shared->slot_count ? distance : 0)];
}

static bool take_if_empty(worker_slot *wanted, slot_holder least_empty) {
    uint32_t holder = atomic_load_explicit(&wanted->holder, memory_order_relaxed);
    return holder <= least_empty && change_holder(wanted, holder, SLOT_CALLER);
}

static void share_parked(visitor *own) {
    for (task *parked; (parked = list_take(&own->parked));) pool_submit(task_pool(parked), parked, false);
}

typedef enum claim { CLAIM_NONE, CLAIM_BUSY, CLAIM_IDLE, CLAIM_SAME_CORE } claim;

/* How good a slot is to ask for. With any but that of the worker on its own core, a caller would go on sharing it. */
static claim claim_on(worker_slot *other, int core) {
    if (atomic_load(&other->holder) != SLOT_WORKER) return CLAIM_NONE;
    if (core >= 0 && atomic_load_explicit(&other->core, memory_order_relaxed) == core) return CLAIM_SAME_CORE;
    return is_looking(other) ? CLAIM_IDLE : CLAIM_BUSY;
}

/* Takes an empty slot, or else asks a worker for one. A caller that has just found nothing to do displaces no
 * worker, since it may be waiting for what only a worker may run. */
static worker_slot *find_slot(pool *shared, visitor *own, const _Atomic uint32_t *pulse, uint32_t seen) {
    worker_slot *usual = slot_from_end(shared, own->slot_from_end), *asked = NULL;
    bool defers = own->has_given_up && own->given_up_at == seen && !own->parked.first;
    slot_holder least_empty = defers ? SLOT_RESERVED : SLOT_WAKING;
    if (take_if_empty(usual, least_empty)) return usual;
    claim best = CLAIM_NONE;
    int core = sched_getcpu();
    for (uint32_t distance = 0; distance < shared->slot_count; distance++) {
        worker_slot *other = slot_from_end(shared, distance);
        if (take_if_empty(other, least_empty)) return other;
        claim its = claim_on(other, core);
        if (its > best) best = its, asked = other;
    }
    if (defers) return NULL;
    if (asked && !change_holder(asked, SLOT_WORKER, SLOT_ASKED)) asked = NULL;
    bool sleeps = asked && best == CLAIM_SAME_CORE && atomic_load(pulse) == seen;
    if (sleeps) { /* the worker needs this core to finish its task, and a yield need not give it that */
        word_wait(&asked->holder, SLOT_ASKED, clock_now() + BRIEF_PATIENCE);
    }
    for (idling idle = {0}; !sleeps && atomic_load(pulse) == seen && keep_idling(&idle, BRIEF_PATIENCE, NULL);) {
        if (asked && atomic_load(&asked->holder) == SLOT_CALLER) break;
        if (idle.turns == SHARE_PATIENCE) share_parked(own);
    }
    if (!asked || !change_holder(asked, SLOT_ASKED, SLOT_WORKER)) return asked;
    return NULL;
}

bool pool_help(backend_device *device, const void *token, const _Atomic uint32_t *pulse, uint32_t seen) {
    pool *shared = ((cpu_device *)device)->pool;
    visitor *own = this_visitor();
    if (!token && own->rest) {
        own->rest--;
        return false;
    }
    worker_slot *self = find_slot(shared, own, pulse, seen);
    if (!self) {
        share_parked(own);
        return atomic_load(pulse) != seen;
    }
    own->slot_from_end = shared->slot_count - 1 - self->index;
    note_core(self);
    self->is_caller = true;
    self->token = token;
    self->has_worked = false;
    self->pulse = pulse;
    self->seen = seen;
    atomic_store_explicit(&self->outlook, OUTLOOK_NOW, memory_order_relaxed);
    float_mode callers_mode;
    float_mode_enter(&callers_mode);
    for (task *parked; (parked = list_take(&own->parked));) {
        if (task_pool(parked) == shared)
            slot_accept(self, parked, true);
        else
            pool_submit(task_pool(parked), parked, false);
    }
    bool pulsed = serve(self, token ? CALLER_PATIENCE : BRIEF_PATIENCE);
    float_mode_leave(&callers_mode);
    own->has_given_up = !pulsed;
    own->given_up_at = seen;
    if (!token && !self->has_worked) own->rest = REST;

    /* A caller whose wait is over will be back, and needs its core until then. */
    atomic_store_explicit(&self->outlook, OUTLOOK_LATE, memory_order_relaxed);
    bool reserve = pulsed && (token || self->has_worked) && atomic_load(&self->napping);
    if (reserve) note_demand(self);
    atomic_store(&self->holder, reserve ? SLOT_RESERVED : SLOT_VACANT);
    if (reserve && !atomic_load(&self->napping)) change_holder(self, SLOT_RESERVED, SLOT_VACANT);
    pass_on_work(shared);
    return atomic_load(pulse) != seen;
}

void pool_note_submits(pool *shared, uint32_t nodes) {
    const worker_slot *last = &shared->slots[shared->slot_count - 1];
    if (shared->slot_count > 1 && atomic_load_explicit(&last->holder, memory_order_relaxed) == SLOT_RESERVED &&
        atomic_load_explicit(&shared->submits, memory_order_relaxed) < BUSY_SUBMITTER)
        atomic_fetch_add_explicit(&shared->submits, nodes, memory_order_relaxed);
}

void pool_submit(pool *shared, task *ready, bool caller_helps) {
    static atomic_uint visitors;
    visitor *own = this_visitor();
    if (caller_helps) {
        list_add(&own->parked, ready);
        return;
    }
    if (!own->ordinal) own->ordinal = atomic_fetch_add_explicit(&visitors, 1, memory_order_relaxed) + 1;
    uint32_t queues = shared->slot_count > 1 ? shared->slot_count - 1 : 1; /* the last slot is for callers */
    enqueue(&shared->slots[(own->ordinal - 1) % queues], ready);
    rouse(shared, false);
}

/* ---- Lifetime ---- */

pool *pool_create(uint32_t slot_count) {
    size_t size = sizeof(pool) + slot_count * sizeof(worker_slot);
    pool *made = aligned_alloc(APART, size);
    if (!made) return NULL;
    memset(made, 0, size);
    made->slot_count = slot_count;
    made->slots = (worker_slot *)(made + 1);
    made->splits = split_create_all(slot_count);
    if (!made->splits) {
        free(made);
        return NULL;
    }
    atomic_init(&made->references, 1);
    atomic_init(&made->callers_core, -1);
    pthread_mutex_init(&made->start_lock, NULL);
    for (uint32_t i = 0; i < slot_count; i++) {
        made->slots[i].pool = made;
        made->slots[i].index = made->slots[i].random = i;
    }
    return made;
}

slc_status pool_start(pool *shared) {
    return atomic_load_explicit(&shared->slots->started, memory_order_relaxed) ? SLC_OK : start_worker(shared->slots);
}

pool *pool_retain(pool *shared) {
    atomic_fetch_add(&shared->references, 1);
    return shared;
}

void pool_release(pool *shared) {
    if (atomic_fetch_sub(&shared->references, 1) > 1) return;
    pthread_mutex_lock(&shared->start_lock);
    shared->closing = true;
    pthread_mutex_unlock(&shared->start_lock);
    worker_slot *end = shared->slots + shared->slot_count;
    for (worker_slot *each = shared->slots; each < end; each++) {
        atomic_store(&each->holder, SLOT_CLOSED);
        if (atomic_load(&each->started)) ring(each);
    }
    for (worker_slot *each = shared->slots; each < end; each++) {
        if (atomic_load(&each->started)) pthread_join(each->thread, NULL);
        scratch_free(&each->scratch);
    }
    for (size_t i = 0; i < POOL_SPARE_RUNS; i++) run_free(atomic_load(&shared->spare_runs[i]));
    pthread_mutex_destroy(&shared->start_lock);
    free(shared->splits);
    free(shared);
}
