#include "backends/cpu/chain.h"

#include "backends/cpu/fused.h"
#include "backends/cpu/prefetch.h"
#include "backends/cpu/spread.h"
#include "backends/cpu/temporaries.h"
#include "backends/fusion/proof.h"
#include "base/mix.h"

enum { WIDEST_GANG = 64, USUAL_ELEMENT = 4 /* bytes, where the arguments do not say */ };
_Static_assert(ROLE_TIMED + FUSION_TRIALS <= UINT8_MAX, "a role names its trial");

typedef struct chain {
    operation *whole;   /* follows this */
    operation **spread; /* its launches, if they are copies */
    size_t trial;       /* that it is a lap of, or FUSION_TRIALS */
    uint64_t began;
    fused_use fused[FUSED_MOST_USES];
    alignas(operation) sweep sweeps[FUSION_MOST_SWEEPS];
} chain;
_Static_assert(sizeof(chain) % alignof(operation) == 0, "the operation is aligned");

static size_t round_up_to(size_t size, size_t unit) { return (size + unit - 1) / unit * unit; }

/* ---- Tiles ---- */

/* Of its largest array. */
static size_t bytes_of(const operation *launch, size_t items) {
    size_t most = 0;
    for (size_t i = 0; i < launch->argument_count; i++) {
        const argument *given = &operation_arguments(launch)[i];
        size_t size = given->kind == SLC_ARG_BUFFER    ? given->size
                      : given->kind == SLC_ARG_POINTER ? items * USUAL_ELEMENT
                                                       : 0;
        if (size > most) most = size;
    }
    return most;
}

/* A tile is whole groups and whole gangs: part of a row, or else whole rows, or else whole planes. */
void chain_describe(operation *made, operation *const *launches, uint32_t count, size_t items) {
    const operation *grouping = fusion_grouping(launches, count);
    bool has_groups = ((const cpu_kernel *)grouping->launch.kernel)->uses_group;
    *made = (operation){.kind = OPERATION_CHAIN, .chain = {.launches = launches, .count = count}};
    for (size_t d = 0; d < 3; d++) {
        size_t group = has_groups ? grouping->launch.group[d] : 1, unit = group, size = grouping->launch.size[d];
        while (d == 0 && unit % WIDEST_GANG) unit *= 2;
        size_t tile = round_up_to(items ? items : 1, unit);
        if (d == 0 && grouping->launch.offset[0] % WIDEST_GANG) tile = size; /* no cut would be at a gang */
        made->chain.tile[d] = tile < size ? tile : size;
        items /= made->chain.tile[d];
    }
}

/* ---- Finding a chain ---- */

static bool is_large(const task *ready, const load *forecast) {
    uint32_t threads = task_pool(ready)->slot_count;
    return bytes_of(ready->operation, forecast->items) >= (size_t)FUSION_BYTES_A_THREAD * threads ||
           (forecast->cost >= COST_BRIEF * (float)threads && forecast->cost != COST_UNKNOWN);
}

/* The index of the node's first edge to an earlier job, or of where that would be. */
static size_t find_outside_edges(const job *of, uint32_t node) {
    size_t low = 0, high = of->outside_count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (of->outside[middle].node < node)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* An earlier job may be gone by now. So an edge to one is known to be met only if the running node has it too. */
static bool has_outside_edge(const run *owner, uint32_t running, uint32_t node) {
    if (!atomic_load_explicit(&owner->has_outside_links, memory_order_relaxed)) return false; /* all were met at once */
    const job_edge *edges = owner->job->outside;
    size_t first_met = find_outside_edges(owner->job, running), end_met = find_outside_edges(owner->job, running + 1);
    for (size_t i = find_outside_edges(owner->job, node); i < owner->job->outside_count && edges[i].node == node; i++) {
        size_t k = first_met;
        while (k < end_met && (edges[k].earlier != edges[i].earlier || edges[k].earlier_node != edges[i].earlier_node))
            k++;
        if (k == end_met) return true;
    }
    return false;
}

/* Whether it waits for nothing before `first`. Only then is it known not to be skipped. */
static bool is_free_to_run(const run *owner, uint32_t first, uint32_t node) {
    for (uint32_t i = 0; i < work_count_before(&owner->work, node); i++) {
        uint32_t before = work_node_before(&owner->work, node, i);
        if (before < first && !atomic_load_explicit(&owner->ended[before], memory_order_acquire)) return false;
    }
    return !has_outside_edge(owner, first, node) &&
           !atomic_load_explicit(&owner->work.nodes[node]->skipped, memory_order_relaxed);
}

static bool is_explained(const run *owner) { return (owner->job ? owner : owner->outer->run)->times; }

static void explain(const run *owner, uint32_t node, fusion_verdict verdict) {
    if (!is_explained(owner) || !verdict) return;
    fusion_note_verdict(owner->job ? owner->work.nodes[node] : owner->outer->run->work.nodes[owner->outer->node],
                        verdict);
}

/* `spread` is set if it runs copies of the launches. */
static uint32_t find_chain(const task *ready, const load *forecast, operation ***spread) {
    const run *owner = ready->run;
    const fuser *of = owner->device->base.fuser;
    uint32_t first = ready->node, most = 1;
    /* A large launch is split among threads. If that may cut its gangs, it rounds otherwise than in a chain. */
    bool is_split = is_large(ready, forecast);
    bool is_worthwhile = is_split ? !execute_may_cut_gangs(owner->device, ready->operation) : fuser_insists(of);
    if (!is_worthwhile && !is_explained(owner)) return 1;
    while (is_worthwhile && most <= LANG_MOST_MEMBERS && first + most < owner->work.count &&
           is_free_to_run(owner, first, first + most) &&
           !(is_split && execute_may_cut_gangs(owner->device, owner->work.nodes[first + most])))
        most++;
    fusion_verdict why;
    uint32_t count = fusion_find_chain(of, &owner->work, first, most, &why);
    *spread = spread_find_chain(of, &owner->work, first, most, &count, &why);
    explain(owner, first + count, why != FUSION_JOINED ? why : is_worthwhile ? FUSION_WAITS : FUSION_SMALL);
    return count;
}

/* ---- Trials ---- */

/* Chains with the same kernels and about the same size share a trial, whose number it sets. */
static fusion_turn next_turn(fuser *of, operation *const *launches, uint32_t count, size_t items, size_t *number) {
    if (fuser_insists(of)) return (fusion_turn){true, false};
    uint64_t key = mix(__builtin_clzll(items), __builtin_clzll(bytes_of(launches[0], items) | 1));
    for (uint32_t i = 0; i < count; i++) key = mix(key, launches[i]->launch.kernel->id);
    *number = key % FUSION_TRIALS;
    pthread_mutex_lock(&of->lock);
    if (of->trials[*number].key != key) of->trials[*number].trial = (fusion_trial){0};
    of->trials[*number].key = key;
    fusion_turn turn = fusion_next_turn(&of->trials[*number].trial);
    if (turn.is_timed) of->trials[*number].began = clock_now();
    pthread_mutex_unlock(&of->lock);
    return turn;
}

static void end_lap(fuser *of, size_t number, bool was_fused) {
    pthread_mutex_lock(&of->lock);
    fusion_note_lap(&of->trials[number].trial, was_fused, clock_now() - of->trials[number].began);
    pthread_mutex_unlock(&of->lock);
}

/* ---- Running ---- */

static void set_role(run *owner, uint32_t node, size_t role) {
    atomic_store_explicit(&owner->roles[node], (uint8_t)role, memory_order_relaxed);
}

static float cost_of_all(operation *const *launches, uint32_t count) {
    float sum = 0, most = 0;
    for (uint32_t i = 0; i < count; i++) {
        float cost = execute_load(launches[i]).cost;
        sum += cost;
        if (cost > most) most = cost;
    }
    return most == COST_UNKNOWN ? most : sum;
}

/* Every other launch of the chain follows the task, so none can have started. */
const operation *chain_start(task *ready, load *forecast) {
    run *owner = ready->run;
    fuser *of = owner->device->base.fuser;
    operation **spread = NULL;
    uint32_t first = ready->node, count = find_chain(ready, forecast, &spread);
    if (count == 1) return ready->operation;
    operation *const *launches = spread ? spread : owner->work.nodes + first;
    size_t number = FUSION_TRIALS, items = spread ? spread[0]->launch.size[0] : forecast->items;
    fusion_turn turn = next_turn(of, launches, count, items, &number);
    chain *made = turn.fuses ? malloc(sizeof *made + sizeof(operation)) : NULL;
    for (uint32_t i = 1; i < count; i++) {
        set_role(owner, first + i, made ? ROLE_FUSED : ROLE_APART);
        explain(owner, first + i, made ? FUSION_JOINED : FUSION_SLOWER);
    }
    if (!turn.fuses && turn.is_timed) set_role(owner, first + count - 1, ROLE_TIMED + number);
    if (!made) {
        free((void *)spread);
        return ready->operation;
    }

    *made = (chain){(operation *)(void *)(made + 1), spread, .trial = turn.is_timed ? number : FUSION_TRIALS};
    size_t element = bytes_of(launches[0], items) / items;
    chain_describe(made->whole, launches, count, fuser_insists(of) ? 1 : FUSION_TILE_BYTES / (element ? element : 1));
    temporaries_redirect(of, made->whole);
    if (fuser_insists(of) || element * items >= (size_t)FUSION_PREFETCH_BYTES * task_pool(ready)->slot_count)
        prefetch_plan(made->whole, made->sweeps);
    /* Tests fuse many small chains, and could not wait for a compiler each time. */
    if (is_large(ready, forecast)) fused_begin(owner->device, made->whole, made->fused, fuser_insists(of));
    made->began = clock_now();
    ready->chain = made;
    set_role(owner, first, ROLE_FIRST);
    *forecast = (load){.cost = cost_of_all(owner->work.nodes + first, count)};
    backend_count(&owner->device->base, SLC_FUSED_COMMANDS, count);
    return made->whole;
}

uint32_t chain_length(const run *owner, uint32_t node) {
    return chain_role_of(owner, node) == ROLE_FIRST ? owner->tasks[node].chain->whole->chain.count : 1;
}

void chain_end(task *done) {
    fuser *of = done->run->device->base.fuser;
    chain_role role = chain_role_of(done->run, done->node);
    size_t number = role == ROLE_FIRST ? done->chain->trial : (size_t)role - ROLE_TIMED;
    if (number < FUSION_TRIALS) end_lap(of, number, role == ROLE_FIRST);
    if (role != ROLE_FIRST) return;
    fused_end(done->run->device, done->chain->whole, clock_now() - done->chain->began, number < FUSION_TRIALS);
    free((void *)done->chain->whole->chain.redirections);
    free((void *)done->chain->spread);
    free(done->chain);
}
