/* Prepared work is a copy of the nodes and their edges. Each launch takes the nodes as they are then, in a new random
 * order that respects the edges and nothing else: a missing edge soon gives a wrong result. */
#include "device.h"

struct backend_prepared {
    sim_device *device;
    work edges; /* its `nodes` is not used */
    sim_node **nodes;
    slc_times *times;
    backend_lane *lane;     /* of the latest launch */
    atomic_size_t launches; /* in flight */
    bool is_refused;        /* a patch has failed */
};

static slc_status refuse(const char *why) { return fail(SLC_UNSUPPORTED, "the work cannot be prepared: %s", why); }

static slc_status create_node(sim_device *device, const operation *from, sim_node **node) {
    *node = NULL;
    if (sim_blocks(from)) return refuse("an operation would block");
    if (from->kind == OPERATION_TASK && !from->capturable) return refuse("a task is not capturable");
    slc_status status = sim_node_create(device, from, node);
    return status == SLC_TASK_FAILED ? refuse("a task failed while it was captured") : status;
}

static void check_edges(const work *nodes) {
    REQUIRE(!nodes->timed || !nodes->single_path, "timed work is never a single path");
    REQUIRE(!nodes->stamped || nodes->single_path, "stamped work is a single path");
    for (uint32_t i = 0; i < nodes->count; i++)
        for (uint32_t e = 0; e < work_count_before(nodes, i); e++) {
            uint32_t before = work_node_before(nodes, i, e);
            REQUIRE(before < i, "a node follows only earlier nodes");
            for (uint32_t other = e > 64 ? e - 64 : 0; other < e; other++) /* bounded, for joins of thousands */
                REQUIRE(work_node_before(nodes, i, other) != before, "a node names each predecessor once");
        }
}

static bool copy_edges(work *to, const work *from) {
    *to =
        (work){.count = from->count, .single_path = from->single_path, .timed = from->timed, .stamped = from->stamped};
    if (from->single_path) return true;
    size_t starts = (size_t)from->count + 1, edges = from->edge_start[from->count];
    to->edge_start = malloc((starts + edges) * sizeof *to->edges);
    if (!to->edge_start) return false;
    to->edges = to->edge_start + starts;
    memcpy(to->edge_start, from->edge_start, starts * sizeof *to->edges);
    if (edges) memcpy(to->edges, from->edges, edges * sizeof *to->edges);
    return true;
}

slc_status sim_prepare(backend_device *base, const work *nodes, backend_prepared **prepared) {
    sim_device *device = (sim_device *)base;
    check_edges(nodes);
    backend_prepared *made = calloc(1, sizeof *made);
    if (!made) return fail_no_memory();
    device->objects++;
    made->device = device;
    made->nodes = calloc((size_t)nodes->count + 1, sizeof *made->nodes);
    made->times = calloc((size_t)nodes->count + 1, sizeof *made->times);
    bool has_memory = made->nodes && made->times && copy_edges(&made->edges, nodes);
    slc_status status = has_memory ? sim_visit(device, SIMULATED_PREPARE) : fail_no_memory();
    for (uint32_t i = 0; !status && i < nodes->count; i++)
        status = create_node(device, nodes->nodes[i], &made->nodes[i]);
    if (status)
        sim_prepared_free(made);
    else
        *prepared = made;
    return status;
}

static bool has_same_layout(const operation *old, const operation *changed) {
    if (old->argument_count != changed->argument_count || old->block_size != changed->block_size) return false;
    const argument *before = operation_arguments(old), *after = operation_arguments(changed);
    for (size_t i = 0; i < old->argument_count; i++)
        if (before[i].offset != after[i].offset) return false;
    return true;
}

static bool has_same_shape(const sim_node *node, const operation *changed) {
    const operation *old = node->operation;
    if (old->kind != changed->kind) return false;
    switch (old->kind) {
    case OPERATION_LAUNCH:
        return &node->kernel->base == changed->launch.kernel && old->launch.local_size == changed->launch.local_size &&
               !memcmp(old->launch.group, changed->launch.group, sizeof old->launch.group) &&
               has_same_layout(old, changed);
    case OPERATION_COPY:
        return old->copy.to_kind == changed->copy.to_kind && old->copy.from_kind == changed->copy.from_kind;
    case OPERATION_FILL:
        return old->fill.to_kind == changed->fill.to_kind && old->fill.pattern_size == changed->fill.pattern_size;
    case OPERATION_TASK: return old->task.function == changed->task.function && has_same_layout(old, changed);
    default: return true;
    }
}

slc_status sim_patch(backend_prepared *prepared, uint32_t node, const operation *changed) {
    REQUIRE(!prepared->is_refused, "prepared work is not patched after a patch of it was refused");
    REQUIRE(node < prepared->edges.count, "a patch names a node of the work");
    REQUIRE(has_same_shape(prepared->nodes[node], changed),
            "a patch keeps the kind, kernel, group, local size, function, argument layout, pattern size and kinds of "
            "address");
    sim_node *replacement = NULL;
    slc_status status = sim_visit(prepared->device, SIMULATED_PATCH);
    if (!status) status = create_node(prepared->device, changed, &replacement);
    sim_node_release(status ? replacement : prepared->nodes[node]);
    if (!status) prepared->nodes[node] = replacement;
    prepared->is_refused = status != SLC_OK;
    return status;
}

static int compare_ranks(const void *first, const void *second) {
    const sim_step *a = first, *b = second;
    return (a->rank > b->rank) - (a->rank < b->rank);
}

/* A node's rank exceeds those of its predecessors. The gaps span 16 powers of two, so that a node can be overtaken by
 * a long chain as well as by its neighbour. */
static uint64_t draw_rank(const backend_prepared *prepared, const sim_run *run, uint32_t node) {
    uint64_t rank = 0;
    for (uint32_t e = 0; e < work_count_before(&prepared->edges, node); e++) {
        uint64_t before = run->steps[work_node_before(&prepared->edges, node, e)].rank;
        if (before > rank) rank = before;
    }
    return rank + 1 + sim_random(prepared->device, 2U << sim_random(prepared->device, 16));
}

slc_status sim_launch(backend_lane *lane, backend_prepared *prepared) {
    sim_device *device = prepared->device;
    const work *edges = &prepared->edges;
    REQUIRE(!prepared->is_refused, "prepared work is not launched after a patch of it was refused");
    REQUIRE(prepared->lane == lane || !prepared->launches, "launches of prepared work overlap only on one lane");
    prepared->lane = lane;
    sim_run *run = sim_run_create(edges->count);
    slc_status status = run ? sim_visit(device, SIMULATED_LAUNCH) : fail_no_memory();
    for (uint32_t i = 0; !status && i < edges->count; i++) {
        uint64_t rank = edges->single_path ? i : draw_rank(prepared, run, i);
        status = sim_run_add(
            device, run,
            (sim_step){prepared->nodes[i], rank, edges->timed || edges->stamped ? &prepared->times[i] : NULL, i});
    }
    if (!status) status = sim_run_hold(run, &prepared->launches);
    if (status) {
        sim_run_free(run);
        return status;
    }
    if (!edges->single_path) qsort(run->steps, run->count, sizeof *run->steps, compare_ranks);
    if (edges->timed) backend_count(&device->base, SLC_NATIVE_EVENTS, 2 * (uint64_t)edges->count);
    return sim_lane_add_run(lane, run);
}

uint64_t sim_cost(const backend_prepared *prepared) {
    uint64_t cost = 0;
    for (uint32_t i = 0; i < prepared->edges.count; i++)
        cost += prepared->nodes[i]->members.count ? prepared->device->fused_cost : 1;
    return cost;
}

slc_status sim_mark_nodes(backend_lane *lane, backend_prepared *prepared, slc_times *times, backend_mark **mark) {
    REQUIRE(prepared->edges.stamped && prepared->lane == lane, "nodes are marked after a launch of stamped work");
    return sim_mark_times(lane, prepared->times, prepared->edges.count, times, mark);
}

slc_status sim_node_times(backend_prepared *prepared, uint32_t node, slc_times *times) {
    REQUIRE(prepared->edges.timed && prepared->lane && !prepared->launches && node < prepared->edges.count,
            "times are read from timed work whose latest launch has ended");
    times->started = prepared->times[node].started;
    times->ended = prepared->times[node].ended;
    return SLC_OK;
}

void sim_prepared_free(backend_prepared *prepared) {
    REQUIRE(!prepared->launches, "prepared work is freed only when no launch of it is in flight");
    for (uint32_t i = 0; i < prepared->edges.count; i++) sim_node_release(prepared->nodes[i]);
    prepared->device->objects--;
    free(prepared->edges.edge_start);
    free((void *)prepared->nodes);
    free(prepared->times);
    free(prepared);
}
