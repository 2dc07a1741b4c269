/* Prepared work: closed lists that are submitted again and again.
 *
 * A list cannot be submitted while it is in flight, nor changed. So the operations are kept, each
 * launch in flight has a recording of its own, and one that is out of date is recorded afresh.
 *
 * A single path is an in-order list, or has barriers between its commands. Other work goes level by
 * level, with a barrier between levels: a list starts its commands in order, so waiting for an event
 * would hold up later commands too, and cost a signal for each node. Only timed work has events. */
#include "backends/level_zero/lane.h"

#include <stdlib.h>
#include <string.h>

/* Idle recordings are dropped while they hold more nodes than this together. */
enum { KEPT_NODES = 1 << 16 };

typedef struct node {
    operation *copy;
    uint32_t level;
    uint32_t first_event, last_event; /* timed work: among those that a recording holds */
} node;

/* What a timed recording writes as it ends. */
typedef struct timings {
    uint64_t ended;
    alignas(sizeof(ze_kernel_timestamp_result_t)) ze_kernel_timestamp_result_t of_event[];
} timings;

typedef struct recording {
    zero_list *list;
    bool is_whole;
    uint64_t patches, frees; /* as they were when it was recorded */
    timings *timings;
    struct recording *next;
} recording;

struct backend_prepared {
    zero_device *device;
    bool single_path, timed;
    uint64_t patches;
    recording *latest; /* launched; a ring, in which the oldest comes next */
    size_t recording_count;
    uint32_t *order; /* of the nodes, by level */
    uint32_t count;
    node nodes[];
};

/* ---- Recording ---- */

static void drop_timings(zero_device *device, recording *from) {
    if (from->timings) ZE_CALL(zeMemFree, device->context->handle, from->timings);
    from->timings = NULL;
}

/* The host cannot read the events, so the list copies their times out, and resets them for its next run. */
static slc_status record_timings(zero_device *device, recording *into) {
    zero_list *list = into->list;
    size_t count = list->held_count, size = sizeof(timings) + count * sizeof(ze_kernel_timestamp_result_t);
    ze_event_handle_t *events = malloc(count * sizeof *events);
    if (!events) return fail_no_memory();
    for (size_t i = 0; i < count; i++) events[i] = list->held[i]->handle;
    slc_status status = zero_allocate(&device->base, SLC_HOST_MEMORY, size, (void **)&into->timings);
    if (!status) status = zero_list_barrier(list, NULL);
    if (!status)
        status = ZE(zeCommandListAppendWriteGlobalTimestamp, list->handle, &into->timings->ended, NULL, 0, NULL);
    if (!status)
        status = ZE(zeCommandListAppendQueryKernelTimestamps, list->handle, (uint32_t)count, events,
                    into->timings->of_event, NULL, NULL, 0, NULL);
    list->unordered = true;
    if (!status) status = zero_list_barrier(list, NULL);
    for (size_t i = 0; i < count && !status; i++) status = ZE(zeCommandListAppendEventReset, list->handle, events[i]);
    free(events);
    return status;
}

static uint64_t frees_so_far(const backend_prepared *of) {
    return atomic_load_explicit(&of->device->context->frees, memory_order_relaxed);
}

static slc_status record(backend_prepared *from, recording *into) {
    zero_list *list = into->list;
    into->patches = from->patches;
    into->frees = frees_so_far(from);
    slc_status status = zero_list_start(list);
    drop_timings(from->device, into);
    uint32_t level = UINT32_MAX;
    for (uint32_t i = 0; i < from->count && !status; i++) {
        node *next = &from->nodes[from->order[i]];
        if (next->level != level) status = zero_list_barrier(list, NULL);
        level = next->level;
        next->first_event = (uint32_t)list->held_count;
        if (!status) status = zero_list_add(list, next->copy, false);
        next->last_event = (uint32_t)list->held_count - 1;
    }
    if (!status && list->held_count) status = record_timings(from->device, into);
    if (!status) status = zero_list_close(list);
    into->is_whole = !status;
    return status;
}

/* ---- The ring of recordings ---- */

static slc_status add_oldest(backend_prepared *to) {
    recording *made = calloc(1, sizeof *made);
    if (!made) return fail_no_memory();
    bool in_order = to->single_path && to->device->has_in_order_lists;
    slc_status status = zero_list_create(to->device, ENGINE_COMPUTE, in_order, &made->list);
    if (status) {
        free(made);
        return status;
    }
    made->list->is_prepared = true;
    made->list->timed = to->timed;
    if (!to->latest) to->latest = made;
    made->next = to->latest->next;
    to->latest->next = made;
    if (!made->next) made->next = made;
    to->recording_count++;
    return SLC_OK;
}

static void drop_oldest(backend_prepared *from) {
    recording *oldest = from->latest->next;
    from->latest->next = oldest->next;
    if (!--from->recording_count) from->latest = NULL;
    zero_list_release(oldest->list);
    drop_timings(from->device, oldest);
    free(oldest);
}

static bool is_idle(const recording *asked) { return atomic_load(&asked->list->references) == 1; }

/* Makes `latest` one that is not in flight. */
static slc_status find_idle(backend_prepared *of, backend_lane *lane) {
    if (!is_idle(of->latest) && !is_idle(of->latest->next)) zero_lane_reclaim(lane);
    if (is_idle(of->latest)) {
        while (of->recording_count > 2 && of->recording_count * of->count > KEPT_NODES && is_idle(of->latest->next))
            drop_oldest(of);
        return SLC_OK;
    }
    slc_status status = is_idle(of->latest->next) ? SLC_OK : add_oldest(of);
    if (!status) of->latest = of->latest->next;
    return status;
}

/* ---- The table's entries ---- */

static slc_status keep_operation(node *in, const operation *given) {
    size_t start = offsetof(operation, kind); /* what comes before may be changing */
    if (!in->copy || in->copy->size != given->size) {
        operation *copy = calloc(1, given->size);
        if (!copy) return fail_no_memory();
        free(in->copy);
        in->copy = copy;
    }
    memcpy((char *)in->copy + start, (const char *)given + start, given->size - start);
    return SLC_OK;
}

/* A counting sort, which keeps the order within a level. A node that does nothing adds no level. */
static slc_status sort_by_level(backend_prepared *of, const work *given) {
    uint32_t *starts = calloc((size_t)of->count + 1, sizeof *starts);
    if (!starts) return fail_no_memory();
    for (uint32_t i = 0; i < of->count; i++) {
        uint32_t level = given->single_path ? i : 0;
        if (!given->single_path)
            for (uint32_t edge = given->edge_start[i]; edge < given->edge_start[i + 1]; edge++) {
                uint32_t earlier = given->edges[edge];
                uint32_t after = of->nodes[earlier].level + (given->nodes[earlier]->kind != OPERATION_NONE);
                if (after > level) level = after;
            }
        of->nodes[i].level = level;
        starts[level + 1]++;
    }
    for (uint32_t level = 1; level < of->count; level++) starts[level] += starts[level - 1];
    for (uint32_t i = 0; i < of->count; i++) of->order[starts[of->nodes[i].level]++] = i;
    free(starts);
    return SLC_OK;
}

slc_status zero_prepare(backend_device *device, const work *nodes, backend_prepared **prepared) {
    for (uint32_t i = 0; i < nodes->count; i++)
        if (nodes->nodes[i]->kind == OPERATION_TASK && !nodes->nodes[i]->capturable)
            return fail(SLC_UNSUPPORTED, "node %u is a native task without SLC_CAPTURABLE", i);
    backend_prepared *made = calloc(1, sizeof *made + nodes->count * (sizeof(node) + sizeof(uint32_t)));
    if (!made) return fail_no_memory();
    made->device = zero_device_of(device);
    made->single_path = nodes->single_path;
    made->timed = nodes->timed;
    made->count = nodes->count;
    made->order = (uint32_t *)(made->nodes + nodes->count);
    slc_status status = sort_by_level(made, nodes);
    for (uint32_t i = 0; i < nodes->count && !status; i++) status = keep_operation(&made->nodes[i], nodes->nodes[i]);
    if (!status) status = add_oldest(made);
    if (!status) status = record(made, made->latest);
    if (status)
        zero_prepared_free(made);
    else
        *prepared = made;
    return status;
}

slc_status zero_patch(backend_prepared *prepared, uint32_t index, const operation *changed) {
    prepared->patches++;
    return keep_operation(&prepared->nodes[index], changed);
}

slc_status zero_launch(backend_lane *lane, backend_prepared *prepared) {
    slc_status status = find_idle(prepared, lane);
    if (status) return status;
    recording *next = prepared->latest;
    if (!next->is_whole || next->patches != prepared->patches || next->frees != frees_so_far(prepared))
        status = record(prepared, next);
    return status ? status : zero_lane_add(lane, next->list);
}

slc_status zero_node_times(backend_prepared *prepared, uint32_t index, slc_times *times) {
    zero_device *device = prepared->device;
    const node *asked = &prepared->nodes[index];
    const timings *taken = prepared->latest->timings;
    uint64_t start = zero_widen_tick(device, taken->of_event[asked->first_event].global.kernelStart, taken->ended);
    uint64_t end = zero_widen_tick(device, taken->of_event[asked->last_event].global.kernelEnd, taken->ended);
    slc_status status = zero_time_of(device, start, &times->started);
    times->ended = times->started + (uint64_t)((double)(end - start) * device->tick_nanoseconds);
    return status;
}

void zero_prepared_free(backend_prepared *prepared) {
    while (prepared->latest) drop_oldest(prepared);
    for (uint32_t i = 0; i < prepared->count; i++) free(prepared->nodes[i].copy);
    free(prepared);
}
