#include "backends/cpu/split.h"

#include <stdlib.h>
#include <string.h>

/* In nanoseconds on one thread. */
#define SPLIT_COST 750.0F     /* what starting and ending a split costs at best, and so the least worth splitting */
#define PART_COST 125.0F      /* what each further thread adds to that */
#define CHUNK_COST 8000.0F    /* a chunk is long enough to hide its claim */
#define CHUNK_OVERHEAD 100.0F /* of a timed chunk, what an undivided run would not have */
#define WAKE_COST 10000.0F
#define LEAST_WAKING 2250.0F /* a shorter split uses only the threads that are awake */
#define SURE_COST 20000.0F   /* above it a split always pays, and below it trials say */

#define STARTER (1U << 31) /* in `unfinished`: the thread that started the split is waiting to end it */

enum { MAX_CHUNKS = 32, REFRESH_INTERVAL = 1 << 12 };

/* A ticket names one use of a split, and holds all that is needed to claim a chunk of it. A thread whose
 * ticket is out of date finds all chunks claimed, so a claim proves that the split's other fields are valid. */
enum { CHUNK_BITS = 6, SLOT_BITS = 12, SERIAL_SHIFT = CHUNK_BITS + 2 * SLOT_BITS };

typedef struct ticket {
    uint64_t serial;     /* 34 bits that wrap round */
    uint32_t first_slot; /* of the first part; the others follow */
    uint32_t parts, chunks;
} ticket;

static uint64_t pack(ticket given) {
    return given.serial << SERIAL_SHIFT | given.first_slot << (CHUNK_BITS + SLOT_BITS) | given.parts << CHUNK_BITS |
           given.chunks;
}

static ticket unpack(uint64_t word) {
    const uint32_t slot_mask = (1U << SLOT_BITS) - 1;
    return (ticket){word >> SERIAL_SHIFT, word >> (CHUNK_BITS + SLOT_BITS) & slot_mask, word >> CHUNK_BITS & slot_mask,
                    word & ((1U << CHUNK_BITS) - 1)};
}

/* A serial, and how many chunks have been claimed from each end in that use. An older serial means none, so
 * starting a split touches no part, and a part's line stays with its slot. */
typedef struct part {
    alignas(APART) _Atomic uint64_t claims;
} part;

struct split {
    /* Written before `ticket`, which releases them. */
    alignas(APART) _Atomic uint64_t ticket;
    _Atomic(const void *) wanted; /* a copy of the task's; a hint */
    task *task;
    const operation *operation, *upcoming;
    cpu_device *device;
    size_t units;
    float part_cost;
    uint16_t block_size;
    bool is_timed;
    atomic_bool is_brief; /* a hint likewise */

    alignas(APART) atomic_uint unfinished; /* chunks, and visits. Its last decrement acquires all their work. */
    atomic_bool in_use, failed;
    _Atomic uint64_t elapsed;
};

split *split_create_all(uint32_t slot_count) {
    size_t size = POOL_SPLITS * (sizeof(split) + slot_count * sizeof(part));
    split *made = aligned_alloc(APART, size);
    if (made) memset(made, 0, size);
    return made;
}

static part *part_of(const pool *shared, const split *open, uint32_t index) {
    return (part *)(shared->splits + POOL_SPLITS) + (size_t)(open - shared->splits) * shared->slot_count + index;
}

/* ---- Chunks ---- */

enum { FRONT = 1, BACK = 1 << 8, END_MASK = 0xff };

/* Gives false if nothing is left. Otherwise `claims` becomes the part's state in the ticket's use. */
static bool has_unclaimed(ticket held, uint64_t *claims) {
    uint64_t fresh = held.serial << SERIAL_SHIFT;
    if (*claims >> SERIAL_SHIFT == held.serial) return (*claims & END_MASK) + (*claims / BACK & END_MASK) < held.chunks;
    bool is_older = (int64_t)(*claims - fresh) < 0;
    *claims = fresh;
    return is_older;
}

static bool claim(part *from, ticket held, uint32_t end, uint32_t *chunk) {
    for (uint64_t found = atomic_load(&from->claims), claims = found; has_unclaimed(held, &claims); claims = found) {
        if (!atomic_compare_exchange_weak(&from->claims, &found, claims + end)) continue;
        *chunk = end == FRONT ? claims & END_MASK : held.chunks - 1 - (claims / BACK & END_MASK);
        return true;
    }
    return false;
}

/* Where a chunk starts. Long ones start on round numbers, for the sake of vectors and cache lines. */
static size_t chunk_start(size_t units, size_t chunk, size_t chunks) {
    if (chunk == chunks) return units;
    size_t length = units / chunks, start = length * chunk + units % chunks * chunk / chunks;
    return start & ~(size_t)(length >= 1024 ? 63 : length >= 128 ? 15 : 0);
}

static void run_chunk(worker_slot *self, split *open, size_t chunk, size_t chunks) {
    size_t first = chunk_start(open->units, chunk, chunks), end = chunk_start(open->units, chunk + 1, chunks);
    slc_status status = execute_units(open->device, open->operation, first, end, &self->scratch);
    if (status && !atomic_exchange(&open->failed, true)) run_fail(open->task->run, open->task->node, status);
}

static void leave(worker_slot *self, split *open, uint32_t finished) {
    if (atomic_fetch_sub(&open->unfinished, finished) > finished) return;
    task *done = open->task;
    if (open->is_timed && !atomic_load(&open->failed)) {
        load forecast = execute_load(open->operation);
        cost_record(forecast.estimate, forecast.items, (float)atomic_load(&open->elapsed));
    }
    atomic_store_explicit(&open->in_use, false, memory_order_release);
    run_end_task(self, done);
}

/* Runs chunks from one end of a part until none is left. */
static bool run_part(worker_slot *self, split *open, ticket held, uint32_t index, uint32_t end) {
    part *source = part_of(self->pool, open, index);
    uint32_t chunk, finished = 0;
    if (!claim(source, held, end, &chunk)) return false;
    execute_prefetch(open->operation, open->block_size);
    if (self->creditor && self->creditor != open->task->run) {
        run_settle(self);
        slot_share_own(self);
    }
    slot_expect(self, open->part_cost);
    execute_prefetch(open->upcoming, open->block_size);
    uint64_t start = open->is_timed ? clock_now() : 0;
    do {
        run_chunk(self, open, (size_t)index * held.chunks + chunk, (size_t)held.parts * held.chunks);
    } while (++finished < held.chunks && !slot_must_leave(self) && claim(source, held, end, &chunk));
    if (start) {
        float spent = (float)(clock_now() - start), useful = spent - CHUNK_OVERHEAD * (float)finished;
        atomic_fetch_add(&open->elapsed, (uint64_t)(useful > spent / 8 ? useful : spent / 8));
    }
    leave(self, open, finished);
    return true;
}

/* ---- Joining ---- */

static worker_slot *slot_of_part(const pool *shared, ticket held, uint32_t index) {
    uint32_t at = held.first_slot + index;
    return &shared->slots[at < shared->slot_count ? at : at - shared->slot_count];
}

/* It has none if this is not less than the number of parts. */
static uint32_t part_of_slot(const worker_slot *self, ticket held) {
    return self->index - held.first_slot + (self->index < held.first_slot ? self->pool->slot_count : 0);
}

/* A caller may have come to want the task since the split began. To ask, it keeps the task from ending. */
static bool caller_may_join(worker_slot *self, split *open, bool ask, bool *ended_task) {
    if (!self->token) return atomic_load_explicit(&open->is_brief, memory_order_relaxed);
    if (atomic_load_explicit(&open->wanted, memory_order_relaxed) == self->token) return true;
    uint32_t unfinished = ask ? atomic_load(&open->unfinished) : 0;
    if (!unfinished || !atomic_compare_exchange_strong(&open->unfinished, &unfinished, unfinished + 1)) return false;
    if (slot_may_run(self, task_purpose(open->task)))
        atomic_store_explicit(&open->wanted, self->token, memory_order_relaxed);
    leave(self, open, 1);
    *ended_task = self->creditor != NULL;
    return false;
}

static bool steal(worker_slot *self, split *open, uint64_t word, bool impatient) {
    ticket held = unpack(word);
    uint32_t index = part_of_slot(self, held);
    impatient |= held.chunks > 1;
    /* Looking at the parts costs each of their holders a cache miss next time. */
    bool is_over = impatient && !(atomic_load(&open->unfinished) & ~STARTER);
    for (uint32_t left = is_over ? 0 : held.parts; left--;) {
        index = index + 1 < held.parts ? index + 1 : 0;
        worker_slot *owner = slot_of_part(self->pool, held, index);
        bool is_absent = atomic_load_explicit(&owner->holder, memory_order_relaxed) < SLOT_WORKER;
        if ((impatient || is_absent) && run_part(self, open, held, index, BACK)) return true;
    }
    if (impatient) self->exhausted[open - self->pool->splits] = word;
    return false;
}

bool split_join(worker_slot *self, bool impatient) {
    pool *shared = self->pool;
    for (uint32_t i = 0, used = atomic_load(&shared->splits_used); i < used; i++) {
        split *open = &shared->splits[i];
        uint64_t word = atomic_load(&open->ticket);
        bool ended_task = false;
        if (word == self->exhausted[i]) continue;
        if (self->is_caller && !caller_may_join(self, open, impatient, &ended_task)) {
            if (ended_task) return true;
            continue;
        }
        if (word != self->joined[i]) {
            ticket held = unpack(word);
            uint32_t own = part_of_slot(self, held);
            self->joined[i] = word;
            if (own < held.parts && run_part(self, open, held, own, FRONT)) return true;
        }
        if (steal(self, open, word, impatient)) return true;
    }
    return false;
}

bool split_any_unclaimed(pool *shared) {
    for (uint32_t i = 0, used = atomic_load(&shared->splits_used); i < used; i++) {
        split *open = &shared->splits[i];
        ticket held = unpack(atomic_load(&open->ticket));
        for (uint32_t index = 0; index < held.parts && atomic_load(&open->in_use); index++) {
            uint64_t claims = atomic_load(&part_of(shared, open, index)->claims);
            if (has_unclaimed(held, &claims)) return true;
        }
    }
    return false;
}

/* ---- Starting ---- */

static split *take_split(pool *shared) {
    for (uint32_t i = 0; i < POOL_SPLITS; i++) {
        if (atomic_exchange_explicit(&shared->splits[i].in_use, true, memory_order_acquire)) continue;
        for (uint32_t used = atomic_load(&shared->splits_used); used <= i;)
            if (atomic_compare_exchange_weak(&shared->splits_used, &used, i + 1)) break;
        return &shared->splits[i];
    }
    return NULL;
}

/* A part that sat out half of all serials would seem to be from the future. */
static void refresh_parts(pool *shared, split *open, uint64_t previous) {
    for (uint32_t index = 0; index < shared->slot_count; index++)
        atomic_store(&part_of(shared, open, index)->claims, previous << SERIAL_SHIFT | END_MASK);
}

/* All threads or none, as far as possible: kernels that are cut differently pass their data from core to core. */
static uint32_t choose_parts(uint32_t slots, float cost) {
    enum { FEW = 16 };
    while (slots > FEW && cost < SPLIT_COST + PART_COST * (float)slots) slots = (slots + 1) / 2;
    return cost < SPLIT_COST + PART_COST * (float)slots ? 1 : slots;
}

static bool is_better_whole(worker_slot *self, const load *forecast, bool may_split) {
    enum { CLOCK_INTERVAL = 16 /* launches */ };
    trial *of = &self->pool->trial;
    if (!forecast->estimate) return !may_split;
    bool is_short = may_split && forecast->cost < SURE_COST;
    if (trial_is_of(of, forecast->estimate) || (is_short && !self->until_trial--)) {
        self->until_trial = CLOCK_INTERVAL;
        trial_note(of, forecast->estimate, clock_now());
    }
    return !may_split || (is_short && trial_runs_whole(of));
}

/* A short split wakes one worker, so a stream of them gathers all, and a lone one pays little. */
static void wake_holders(pool *shared, ticket held, float cost) {
    float budget = cost;
    for (uint32_t index = 0; index < held.parts && budget > 0; index++)
        if (slot_wake(slot_of_part(shared, held, index), cost > COST_BRIEF * (float)held.parts)) budget -= WAKE_COST;
}

/* Whoever ends a task goes on with its run, and would have to fetch all of that from the starter's cache. */
static void see_through(worker_slot *self, split *open, uint64_t word) {
    enum { PATIENCE = 8 * SHARE_PATIENCE };
    const uint64_t *exhausted = &self->exhausted[open - self->pool->splits];
    for (uint32_t turns = 0; turns < PATIENCE && atomic_load(&open->unfinished) != STARTER; turns++) {
        bool has_more = atomic_load_explicit(&self->has_queued, memory_order_relaxed), is_claimed = *exhausted == word;
        if (slot_must_leave(self) || (has_more && is_claimed)) break;
        if (is_claimed || !steal(self, open, word, has_more || turns >= SHARE_PATIENCE)) spin_pause();
    }
    leave(self, open, STARTER);
}

bool split_start(worker_slot *self, task *ready, const operation *next, const load *forecast) {
    pool *shared = self->pool;
    ticket held = {.parts = choose_parts(shared->slot_count, forecast->cost)};
    size_t units = held.parts > 1 ? execute_unit_count(next) : 1;
    split *open = is_better_whole(self, forecast, units > 1) ? NULL : take_split(shared);
    if (!open) return false;
    if (units < held.parts) held.parts = (uint32_t)units;
    float chunks = forecast->cost / (CHUNK_COST * (float)held.parts);
    held.chunks = chunks < 1 ? 1 : chunks < MAX_CHUNKS ? (uint32_t)chunks : MAX_CHUNKS;
    if (units < (size_t)held.parts * held.chunks) held.chunks = (uint32_t)(units / held.parts);
    held.first_slot = self->index - self->index % held.parts;
    held.serial = unpack(atomic_load_explicit(&open->ticket, memory_order_relaxed)).serial + 1;
    uint64_t word = pack(held);
    held = unpack(word);
    if (held.serial % REFRESH_INTERVAL == 0) refresh_parts(shared, open, held.serial - 1);

    /* Other threads keep reading the ticket's line, so it is written in one burst. */
    const run *owner = ready->run;
    const operation *upcoming = owner->work.nodes[ready->node + (ready->node + 1 < owner->work.count)];
    const void *wanted = atomic_load_explicit(&task_purpose(ready)->wanted, memory_order_relaxed);
    float part_cost = forecast->cost / (float)held.parts;
    bool is_timed = slot_samples(self, forecast, held.parts), waits = part_cost < COST_BRIEF;
    bool is_brief = part_cost < 4 * COST_BRIEF && forecast->cost != COST_UNKNOWN && !execute_calls_back(next);
    open->task = ready;
    open->operation = next;
    open->upcoming = upcoming;
    open->device = owner->device;
    open->units = units;
    open->part_cost = part_cost;
    open->block_size = (uint16_t)next->block_size;
    open->is_timed = is_timed;
    atomic_store_explicit(&open->is_brief, is_brief, memory_order_relaxed);
    atomic_store_explicit(&open->wanted, wanted, memory_order_relaxed);
    atomic_store_explicit(&open->failed, false, memory_order_relaxed);
    atomic_store_explicit(&open->elapsed, 0, memory_order_relaxed);
    atomic_store_explicit(&open->unfinished, held.parts * held.chunks + (waits ? STARTER : 0), memory_order_release);
    atomic_store(&open->ticket, word);

    if (forecast->cost >= LEAST_WAKING) wake_holders(shared, held, forecast->cost);
    self->joined[open - shared->splits] = word;
    run_part(self, open, held, part_of_slot(self, held), FRONT);
    if (waits) see_through(self, open, word);
    return true;
}
