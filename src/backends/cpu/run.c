#include "backends/cpu/run.h"

#include "backends/cpu/chain.h"
#include "backends/cpu/prepared.h"
#include "backends/cpu/split.h"
#include "base/arguments.h"

#include <stdlib.h>

#define WALKING (1U << 31) /* the bias of `unfinished` */

enum { PREFETCH_DISTANCE = 6 };

/* What a list holds once nothing more may be added. */
static task_link closed;
static follower opened;

/* ---- Making a run ---- */

/* Sets up a run in `reused`, or in a larger block. Gives NULL, and keeps `reused`, if there is no memory. */
static run *run_make(run *reused, cpu_device *device, const work *nodes, const backend_prepared *prepared,
                     size_t outside_count) {
    work shape = *nodes;
    if (prepared) {
        shape.edge_start = prepared->edge_start;
        shape.edges = prepared->edges;
    }
    size_t count = shape.count, edges = shape.single_path || !count ? 0 : shape.edge_start[count];
    size_t size = count * (sizeof(task) + sizeof(atomic_bool) + sizeof *reused->roles) +
                  (edges + outside_count) * sizeof(task_link) + outside_count * sizeof(follower);
    run *made = reused;
    if (!made || made->capacity < size) {
        size = round_up(size + size / 2 + 1024, CACHE_LINE);
        made = aligned_alloc(CACHE_LINE, sizeof *made + size);
        if (!made) return NULL;
        made->capacity = size;
        free(reused);
    }
    made->device = device;
    made->job = NULL;
    made->outer = NULL;
    made->work = shape;
    made->tasks = (task *)(made + 1);
    made->links = (task_link *)(made->tasks + count);
    made->outside_links = made->links + edges;
    made->stretches = (follower *)(made->outside_links + outside_count);
    made->ended = (atomic_bool *)(made->stretches + outside_count);
    made->roles = memset((void *)(made->ended + count), ROLE_NONE, count * sizeof *made->roles);
    made->light_cost = fuser_insists(device->base.fuser) ? 0 : COST_LIGHT; /* since only tasks are fused */
    made->times = prepared ? prepared->times : NULL;
    made->walk.run = made;
    made->walk.operation = NULL;
    made->walk.node = made->set_aside = made->settled = 0;
    made->next_outside = 0;
    made->is_heavy = false;
    atomic_init(&made->failed, false);
    atomic_init(&made->has_outside_links, false);
    atomic_init(&made->followers, NULL);
    atomic_init(&made->unfinished, WALKING);
    return made;
}

void run_free(void *state) { free(state); }

static run *take_spare(pool *shared) {
    run *spare = NULL;
    for (size_t i = 0; i < POOL_SPARE_RUNS && !spare; i++)
        if (atomic_load_explicit(&shared->spare_runs[i], memory_order_relaxed))
            spare = atomic_exchange(&shared->spare_runs[i], NULL);
    return spare;
}

static void keep_spare(pool *shared, run *spare) {
    for (size_t i = 0; i < POOL_SPARE_RUNS && spare; i++) spare = atomic_exchange(&shared->spare_runs[i], spare);
    free(spare);
}

/* ---- Edges ---- */

static bool has_ended(const run *owner, uint32_t node) {
    return atomic_load_explicit(&owner->ended[node], memory_order_acquire);
}

/* For a node that has ended or is a task. Gives false if it has ended. */
static bool link_to(run *owner, uint32_t node, task_link *added, task *successor) {
    if (has_ended(owner, node)) return false;
    _Atomic(task_link *) *list = &owner->tasks[node].successors;
    added->successor = successor;
    added->next = atomic_load_explicit(list, memory_order_acquire);
    while (added->next != &closed)
        if (atomic_compare_exchange_weak(list, &added->next, added)) return true;
    return false;
}

static void link_outside(const follower *stretch, run *earlier) {
    run *later = stretch->later;
    for (size_t i = stretch->first; i < stretch->end; i++) {
        const job_edge *edge = &later->job->outside[i];
        if (has_ended(earlier, edge->earlier_node)) continue;
        task *successor = &later->tasks[edge->node];
        atomic_store_explicit(&later->has_outside_links, true, memory_order_relaxed);
        atomic_fetch_add(&successor->waiting, 1);
        if (!link_to(earlier, edge->earlier_node, &later->outside_links[i], successor))
            atomic_fetch_sub(&successor->waiting, 1);
    }
}

/* Gives false if the earlier run is open already. */
static bool await_opening(follower *stretch, run *earlier) {
    stretch->next = atomic_load_explicit(&earlier->followers, memory_order_acquire);
    while (stretch->next != &opened)
        if (atomic_compare_exchange_weak(&earlier->followers, &stretch->next, stretch)) return true;
    return false;
}

static void open_run(worker_slot *self, run *owner, bool finished) {
    if (atomic_load_explicit(&owner->followers, memory_order_relaxed) == &opened) return;
    for (follower *stretch = atomic_exchange(&owner->followers, &opened), *next; stretch; stretch = next) {
        run *later = stretch->later;
        next = stretch->next;
        if (!finished) link_outside(stretch, owner);
        if (atomic_fetch_sub(&later->closed_before, 1) == 1) slot_accept(self, &later->walk, false);
    }
}

/* Gives true if the walk may start now. Otherwise the last of the earlier jobs to open starts it. */
static bool follow_earlier_jobs(run *later) {
    const job_edge *edges = later->job->outside;
    size_t count = later->job->outside_count;
    uint32_t stretches = 0, open = 1;
    for (size_t i = 0; i < count; i++) {
        atomic_init(&later->tasks[edges[i].node].waiting, 1);
        if (!i || edges[i].earlier != edges[i - 1].earlier)
            later->stretches[stretches++] = (follower){.later = later, .first = i};
        later->stretches[stretches - 1].end = i + 1;
    }
    atomic_init(&later->closed_before, stretches + 1);
    for (follower *stretch = later->stretches; stretch < later->stretches + stretches; stretch++) {
        run *earlier = edges[stretch->first].earlier->state;
        if (await_opening(stretch, earlier)) continue;
        link_outside(stretch, earlier);
        open++;
    }
    return open > stretches || atomic_fetch_sub(&later->closed_before, open) == open;
}

slc_status run_schedule(backend_device *device, job *next) {
    cpu_device *owner = (cpu_device *)device;
    bool caller_helps = next->caller_helps;
    slc_status status = pool_start(owner->pool);
    if (status) return status;
    run *made = run_make(next->state, owner, &next->work, next->prepared, next->outside_count);
    if (!made) return fail_no_memory();
    next->state = made;
    made->job = next;
    made->ended = next->ended;
    if (next->times) made->times = next->times;
    if (!caller_helps) pool_note_submits(owner->pool, next->work.count);
    if (follow_earlier_jobs(made)) pool_submit(owner->pool, &made->walk, caller_helps);
    return SLC_OK;
}

/* ---- Running and ending nodes ---- */

void run_fail(run *owner, uint32_t node, slc_status status) {
    if (owner->job) /* If it leads fused launches they all fail, the last first so that none is taken as skipped. */
        for (uint32_t i = chain_length(owner, node); i--;) (owner->job->fail)(owner->job, node + i, status);
    else if (!atomic_exchange(&owner->failed, true))
        run_fail(owner->outer->run, owner->outer->node, status);
}

/* A launch that was fused has run already. */
static inline bool is_skipped(const run *owner, uint32_t node, const operation *next) {
    return atomic_load_explicit(&next->skipped, memory_order_relaxed) || chain_role_of(owner, node) == ROLE_FUSED ||
           atomic_load_explicit(&owner->failed, memory_order_relaxed);
}

static inline __attribute__((always_inline)) void run_whole(worker_slot *self, run *owner, uint32_t node,
                                                            const operation *next, const load *forecast) {
    uint64_t start = slot_samples(self, forecast, 1) ? clock_now() : 0;
    slc_status status = execute_whole(owner->device, next, &self->scratch);
    if (status)
        run_fail(owner, node, status);
    else if (start)
        cost_record(forecast->estimate, forecast->items, (float)(clock_now() - start));
}

static inline void mark_started(run *owner, uint32_t node) {
    if (owner->times) owner->times[node].started = clock_now();
}

static inline void mark_ended(run *owner, uint32_t node) {
    if (owner->times) owner->times[node].ended = clock_now();
    atomic_store_explicit(&owner->ended[node], true, memory_order_release);
}

static inline void report_if_watched(run *owner) {
    if (owner->job && atomic_load(&owner->job->watched)) owner->job->report(owner->job, false);
}

static void finish(worker_slot *self, run *done) {
    if (done->is_heavy) atomic_fetch_sub_explicit(&self->pool->heavy_runs, 1, memory_order_relaxed);
    if (done->job) {
        open_run(self, done, true);
        done->job->report(done->job, true);
    } else {
        task *outer = done->outer;
        keep_spare(self->pool, done);
        run_end_task(self, outer);
    }
}

bool run_settle(worker_slot *self) {
    if (!self->creditor) return false;
    while (self->creditor) { /* a partition's end is a task's end in turn */
        run *owner = self->creditor;
        self->creditor = NULL;
        if (atomic_fetch_sub(&owner->unfinished, self->credit) == self->credit) finish(self, owner);
    }
    return true;
}

/* A run cannot finish while a slot works on it, so the slot counts its ends alone until it turns to another. */
static inline void turn_to(worker_slot *self, const run *owner) {
    if (self->creditor != owner) run_settle(self);
}

static bool is_light(const task *of) {
    return is_skipped(of->run, of->node, of->operation) || execute_load(of->operation).cost < COST_LIGHT;
}

void run_end_task(worker_slot *self, task *done) {
    run *owner = done->run;
    turn_to(self, owner);
    if (chain_role_of(owner, done->node) >= ROLE_FIRST) chain_end(done);
    mark_ended(owner, done->node);
    task_link *oldest = NULL, *newest = atomic_exchange(&done->successors, &closed);
    for (const task_link *each = newest; each; each = each->next) prefetch_to_write(each->successor);
    for (task_link *each = newest, *next; each; each = next) {
        next = each->next;
        task *successor = each->successor;
        /* The last to come need not count, and has the link to itself. */
        if (atomic_load_explicit(&successor->waiting, memory_order_acquire) > 1 &&
            atomic_fetch_sub(&successor->waiting, 1) > 1)
            continue;
        execute_prefetch(successor->operation, done->operation->block_size);
        each->next = oldest;
        oldest = each;
    }
    for (task_link *next; oldest; oldest = next) {
        next = oldest->next;
        slot_accept(self, oldest->successor, is_light(oldest->successor));
    }
    report_if_watched(owner);
    self->credit = self->creditor ? self->credit + 1 : 1;
    self->creditor = owner;
}

/* ---- Walking ---- */

/* Whether the node's edges are met, for the walk that has come to it. */
static inline bool edges_are_met(run *owner, uint32_t node) {
    if (owner->settled == node) return true;
    if (owner->work.single_path) return has_ended(owner, node - 1);
    while (owner->settled < node && has_ended(owner, owner->settled)) owner->settled++;
    for (uint32_t i = owner->work.edge_start[node]; i < owner->work.edge_start[node + 1]; i++)
        if (!has_ended(owner, owner->work.edges[i])) return false;
    return true;
}

/* Whether the node has outside edges, so that its count of what it waits for is in use. */
static inline bool pass_outside_edges(run *owner, uint32_t node) {
    const job *source = owner->job;
    size_t first = owner->next_outside;
    while (owner->next_outside < source->outside_count && source->outside[owner->next_outside].node == node)
        owner->next_outside++;
    return owner->next_outside > first;
}

/* Makes the node a task, and gives it if it is ready. */
static task *set_aside(run *owner, uint32_t node, bool is_counting) {
    task *made = &owner->tasks[node];
    made->run = owner;
    made->operation = owner->work.nodes[node];
    made->node = node;
    atomic_store_explicit(&made->successors, NULL, memory_order_relaxed);
    if (!owner->job) atomic_store_explicit(&owner->ended[node], false, memory_order_relaxed);
    owner->set_aside++;

    const work *shape = &owner->work;
    uint32_t previous = node - 1, first = shape->single_path ? 0 : shape->edge_start[node];
    uint32_t count = shape->single_path ? node > 0 : shape->edge_start[node + 1] - first, linked = 0;
    if (is_counting)
        atomic_fetch_add(&made->waiting, count);
    else
        atomic_store_explicit(&made->waiting, count + 1, memory_order_relaxed);
    for (uint32_t i = 0; i < count; i++)
        linked += link_to(owner, shape->single_path ? previous : shape->edges[first + i],
                          linked ? &owner->links[first + i] : &made->first_link, made);
    if (!linked && !is_counting) return made;
    uint32_t unneeded = count + 1 - linked;
    return atomic_fetch_sub(&made->waiting, unneeded) == unneeded ? made : NULL;
}

static void end_walk(worker_slot *self, run *owner) {
    if (!owner->set_aside) {
        finish(self, owner);
        return;
    }
    if (owner->job) {
        /* With nothing heavy about, this job ends soon, and later ones do better to wait for that and then
         * run on the spot than to become tasks, and make tasks of those after them. */
        if (atomic_load(&self->pool->heavy_runs)) open_run(self, owner, false);
        /* Of the nodes run on the spot, the last may have missed the start of a watch. */
        atomic_fetch_add(&owner->unfinished, 0);
        if (owner->set_aside < owner->work.count) report_if_watched(owner);
    }
    uint32_t bias = WALKING - owner->set_aside;
    if (atomic_fetch_sub(&owner->unfinished, bias) == bias) finish(self, owner);
}

/* For a partition's single path whose earlier nodes have ended: runs its light launches, and gives the node after
 * them. Nobody watches these, and only the next node asks whether one has ended. */
static uint32_t run_light_path(worker_slot *self, run *owner, uint32_t first) {
    operation *const *nodes = owner->work.nodes;
    uint32_t node = first;
    for (uint32_t count = owner->work.count; node < count && !(self->is_caller && slot_must_leave(self)); node++) {
        const operation *next = nodes[node];
        if (next->kind != OPERATION_LAUNCH || is_skipped(owner, node, next)) break;
        load forecast = execute_load(next);
        if (forecast.cost >= COST_LIGHT) break;
        run_whole(self, owner, node, next, &forecast);
    }
    if (node > first) mark_ended(owner, node - 1);
    return owner->settled = node;
}

static void walk(worker_slot *self, run *owner) {
    enum { SHORT_REST = 32 }; /* nodes that a ready task may wait for the walk to pass */
    operation *const *nodes = owner->work.nodes;
    uint32_t count = owner->work.count, node = owner->walk.node;
    bool has_outside_links = atomic_load_explicit(&owner->has_outside_links, memory_order_relaxed);
    bool is_bare_path = !owner->job && owner->work.single_path && !owner->times;
    slot_expect(self, 0);
    for (uint32_t i = node + 1; i < count && i < node + PREFETCH_DISTANCE; i++) execute_prefetch(nodes[i], 0);
    for (; node < count; node++) {
        const operation *next = nodes[node];
        if (count - node > PREFETCH_DISTANCE) execute_prefetch(nodes[node + PREFETCH_DISTANCE], next->block_size);
        if (self->is_caller &&
            (slot_must_leave(self) || !slot_may_run(self, owner->outer ? owner->outer->operation : next))) {
            owner->walk.node = node;
            slot_share(self, &owner->walk);
            return;
        }
        bool skipped = is_skipped(owner, node, next),
             is_counting = has_outside_links && pass_outside_edges(owner, node);
        load forecast = skipped ? (load){0} : execute_load(next);
        bool light = forecast.cost < owner->light_cost;
        if (light && edges_are_met(owner, node) &&
            (!is_counting || atomic_load_explicit(&owner->tasks[node].waiting, memory_order_acquire) == 1)) {
            if (self->kept) slot_share(self, self->kept);
            self->kept = NULL;
            mark_started(owner, node);
            /* Asked again, since a predecessor may have failed in between. */
            if (!is_skipped(owner, node, next)) run_whole(self, owner, node, next, &forecast);
            mark_ended(owner, node);
            owner->settled += owner->settled == node;
            if (node + 1 < count) report_if_watched(owner);
            if (is_bare_path && owner->settled == node + 1) node = run_light_path(self, owner, node + 1) - 1;
            continue;
        }
        if (!light && !owner->is_heavy) {
            owner->is_heavy = true;
            atomic_fetch_add(&self->pool->heavy_runs, 1);
        }
        task *ready = set_aside(owner, node, is_counting);
        if (ready && count - node > SHORT_REST)
            slot_share(self, ready);
        else if (ready)
            slot_accept(self, ready, light);
    }
    end_walk(self, owner);
}

static void start_partition(worker_slot *self, task *outer) {
    const operation *partition = outer->operation;
    run *spare = take_spare(self->pool);
    run *inner = run_make(spare, outer->run->device, partition->work.nodes, partition->work.prepared, 0);
    if (inner) {
        inner->outer = outer;
        walk(self, inner);
    } else {
        free(spare);
        run_fail(outer->run, outer->node, fail_no_memory());
        run_end_task(self, outer);
    }
}

void run_task(worker_slot *self, task *ready) {
    run *owner = ready->run;
    const operation *next = ready->operation;
    turn_to(self, owner);
    if (!next) {
        walk(self, owner);
        return;
    }
    mark_started(owner, ready->node);
    if (!is_skipped(owner, ready->node, next)) {
        if (next->kind == OPERATION_WORK) {
            start_partition(self, ready);
            return;
        }
        load forecast = execute_load(next);
        if (forecast.cost >= COST_LIGHT) slot_share_own(self);
        if (chain_may_start(ready, &forecast)) next = chain_start(ready, &forecast);
        if (split_start(self, ready, next, &forecast)) return;
        slot_expect(self, forecast.cost);
        __builtin_prefetch(atomic_load_explicit(&ready->successors, memory_order_relaxed));
        run_whole(self, owner, ready->node, next, &forecast);
    }
    run_end_task(self, ready);
}
