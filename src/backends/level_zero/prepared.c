/* Prepared work: closed lists that are submitted again and again.
 *
 * A list cannot be submitted while it is in flight, nor changed. So the operations are kept, each
 * launch in flight has a recording of its own, and one that is out of date is recorded afresh.
 *
 * A single path is an in-order list, or has barriers between its commands. For other work see schedule.h. */
#include "backends/level_zero/lane.h"
#include "backends/level_zero/schedule.h"

#include <stdlib.h>

/* Idle recordings are dropped while they hold more nodes than this together. */
enum { KEPT_NODES = 1 << 16 };

typedef struct node {
    operation *copy;
    uint32_t first_event, last_event; /* if it signals: among those that a recording holds */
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
    zero_schedule schedule;
    ze_event_handle_t *waits; /* room for one node's, while it is recorded */
    uint32_t count;
    node nodes[];
};

/* ---- Recording ---- */

static void drop_timings(zero_device *device, recording *from) {
    if (from->timings) ZE_CALL(zeMemFree, device->context->handle, from->timings);
    from->timings = NULL;
}

/* The host cannot read the events, so the list copies their times out. */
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
    free(events);
    return status;
}

/* For the list's next run. */
static slc_status reset_events(zero_list *list) {
    slc_status status = zero_list_barrier(list, NULL);
    for (size_t i = 0; i < list->held_count && !status; i++)
        status = ZE(zeCommandListAppendEventReset, list->handle, list->held[i]->handle);
    return status;
}

static slc_status record_turn(backend_prepared *from, zero_list *list, const zero_turn *turn) {
    slc_status status = turn->after_barrier ? zero_list_barrier(list, NULL) : SLC_OK;
    if (status) return status;
    for (uint32_t i = 0; i < turn->wait_count; i++)
        from->waits[i] = list->held[from->nodes[from->schedule.waits[turn->first_wait + i]].last_event]->handle;
    list->waits = from->waits;
    list->wait_count = turn->wait_count;
    list->signalling = turn->signals;
    node *next = &from->nodes[turn->node];
    next->first_event = (uint32_t)list->held_count;
    status = zero_list_add(list, next->copy, false);
    next->last_event = (uint32_t)list->held_count - 1;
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
    for (uint32_t i = 0; i < from->count && !status; i++) status = record_turn(from, list, &from->schedule.turns[i]);
    if (!status && list->held_count && from->timed) status = record_timings(from->device, into);
    if (!status) status = reset_events(list);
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
    if (!in->copy || in->copy->size != given->size) {
        operation *copy = calloc(1, given->size);
        if (!copy) return fail_no_memory();
        free(in->copy);
        in->copy = copy;
    }
    operation_copy(in->copy, given);
    return SLC_OK;
}

slc_status zero_prepare(backend_device *device, const work *nodes, backend_prepared **prepared) {
    for (uint32_t i = 0; i < nodes->count; i++)
        if (nodes->nodes[i]->kind == OPERATION_TASK && !nodes->nodes[i]->capturable)
            return fail(SLC_UNSUPPORTED, "node %u is a native task without SLC_CAPTURABLE", i);
    backend_prepared *made = calloc(1, sizeof *made + nodes->count * sizeof(node));
    if (!made) return fail_no_memory();
    made->device = zero_device_of(device);
    made->single_path = nodes->single_path;
    made->timed = nodes->timed;
    made->count = nodes->count;
    slc_status status = zero_schedule_make(&made->schedule, nodes);
    if (!status) made->waits = calloc(made->schedule.most_waits + 1, sizeof *made->waits);
    if (!status && !made->waits) status = fail_no_memory();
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
    zero_schedule_free(&prepared->schedule);
    free(prepared->waits);
    free(prepared);
}
