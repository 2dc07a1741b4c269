#include "backends/level_zero/lane.h"

#include "backends/level_zero/channel.h"
#include "base/spares.h"

#include <stdio.h>
#include <stdlib.h>

/* Changing engines costs up to two submissions, in which time the bus would move about this much. */
enum { COPY_ENGINE_SIZE = 256 * 1024 };

struct backend_lane {
    zero_device *device;
    uint32_t index;
    channel channels[ENGINE_KINDS];
    channel *current;   /* has the latest command. Only it has anything gathered. */
    uint64_t submitted; /* the number of the latest submission, on either channel */
    bool prints;        /* a kernel of this batch may: its output comes with the fence, so that is what is polled */
    /* The latest that a poll saw end. Its release store follows the poll, for the filling thread. */
    _Atomic uint64_t ended;
    /* After a refused submission, commands that the lane had accepted are gone, and so it takes no more. */
    char failure[128];
    spares marks;
};

struct backend_mark {
    backend_lane *lane;
    channel *channel;
    uint64_t number;
    zero_event *event; /* none for MARK_FENCE */
    bool by_fence;
};

slc_status zero_lane_create(backend_device *device, backend_lane **lane) {
    backend_lane *made = calloc(1, sizeof *made);
    if (!made) return fail_no_memory();
    made->device = zero_device_of(device);
    made->index = atomic_fetch_add(&made->device->lanes_made, 1);
    made->current = &made->channels[ENGINE_COMPUTE];
    slc_status status = channel_open(made->current, made->device, ENGINE_COMPUTE, made->index, &made->ended);
    if (status)
        free(made);
    else
        *lane = made;
    return status;
}

void zero_lane_free(backend_lane *lane) {
    for (int engine = 0; engine < ENGINE_KINDS; engine++) channel_close(&lane->channels[engine]);
    spares_free(&lane->marks);
    free(lane);
}

static slc_status check_lane(const backend_lane *lane) {
    return *lane->failure ? fail(SLC_DEVICE_FAILED, "earlier commands were lost: %s", lane->failure) : SLC_OK;
}

static slc_status break_lane(backend_lane *lane, slc_status status) {
    if (status) snprintf(lane->failure, sizeof lane->failure, "%s", error_message());
    return status ? SLC_DEVICE_FAILED : SLC_OK;
}

static slc_status submit(backend_lane *lane) {
    return break_lane(lane, channel_submit(lane->current, ++lane->submitted, &lane->prints));
}

/* Without its marks the core gives the device up, and frees what commands use. But the device may be running them. */
static slc_status drain_on_failure(const backend_lane *lane, slc_status status) {
    if (status) channels_drain(lane->device);
    return status;
}

/* ---- Engines ---- */

/* Signals a new event once all that the lane was given has ended, and starts that work. */
static slc_status signal_and_submit(backend_lane *lane, event_kind kind, zero_event **event) {
    zero_list *list;
    slc_status status = channel_list(lane->current, &list);
    if (!status) status = zero_event_take(&lane->device->events, kind, event);
    if (!status) status = zero_list_barrier(list, *event);
    return status ? status : submit(lane);
}

/* The signal is submitted before the wait, so lanes that share an engine cannot wait in a circle. */
static slc_status use_engine(backend_lane *lane, engine_kind engine) {
    channel *next = &lane->channels[engine];
    slc_status status = check_lane(lane);
    if (status || next == lane->current) return status;
    if (!next->queue) status = channel_open(next, lane->device, engine, lane->index, &lane->ended);
    if (status) return status;
    if (!lane->current->handle_count && atomic_load_explicit(&lane->ended, memory_order_acquire) == lane->submitted) {
        lane->current = next;
        return SLC_OK;
    }
    zero_event *event = NULL;
    zero_list *list;
    status = signal_and_submit(lane, EVENT_DEVICE, &event);
    if (!status) {
        backend_count(&lane->device->base, SLC_SUBMISSIONS, 1);
        backend_count(&lane->device->base, SLC_NATIVE_EVENTS, 1);
        status = channel_list(next, &list);
    }
    if (!status) status = zero_list_wait(list, event);
    if (!status) lane->current = next;
    zero_event_release(&lane->device->events, event);
    return status;
}

static engine_kind engine_for(const backend_lane *lane, const operation *next) {
    bool is_transfer = next->kind == OPERATION_COPY && next->copy.rows == 1 &&
                       (next->copy.to_kind == ADDRESS_DEVICE) != (next->copy.from_kind == ADDRESS_DEVICE);
    if (!is_transfer || !lane->device->engines[ENGINE_COPY].count) return ENGINE_COMPUTE;
    return next->copy.row_size >= COPY_ENGINE_SIZE ? ENGINE_COPY : lane->current->engine;
}

/* ---- Commands ---- */

slc_status zero_enqueue(backend_lane *lane, const operation *next) {
    if (next->kind == OPERATION_NONE || (next->kind == OPERATION_COPY && next->copy.aliased)) return SLC_OK;
    zero_list *list;
    slc_status status = use_engine(lane, engine_for(lane, next));
    if (!status) status = channel_list(lane->current, &list);
    return status ? status : zero_list_add(list, next, true);
}

slc_status zero_lane_add(backend_lane *lane, zero_list *prepared) {
    slc_status status = use_engine(lane, ENGINE_COMPUTE);
    return status ? status : channel_add(lane->current, prepared);
}

void zero_lane_reclaim(backend_lane *lane) { channel_reclaim(&lane->channels[ENGINE_COMPUTE]); }

/* On the compute engine, since lanes share the few copy engines and a wait there would hold up their transfers. */
slc_status zero_await(backend_lane *lane, backend_mark *mark) {
    zero_list *list;
    slc_status status = use_engine(lane, ENGINE_COMPUTE);
    if (!status) status = channel_list(lane->current, &list);
    return drain_on_failure(lane, status ? status : zero_list_wait(list, mark->event));
}

/* ---- Marks ---- */

/* The event holds back the next command until the time has been taken. */
static slc_status take_time(backend_lane *lane, zero_event **event) {
    zero_list *list;
    slc_status status = channel_list(lane->current, &list);
    if (!status) status = zero_event_take(&lane->device->events, EVENT_DEVICE, event);
    if (!status) status = zero_list_barrier(list, NULL);
    if (!status) status = zero_list_hold(list, *event);
    if (!status)
        status = ZE(zeCommandListAppendWriteGlobalTimestamp, list->handle, (*event)->tick, (*event)->handle, 0, NULL);
    return status ? status : zero_list_wait(list, *event);
}

static slc_status add_mark(backend_lane *lane, mark_kind kind, backend_mark **mark) {
    slc_status status = check_lane(lane);
    if (status) return status;
    backend_mark *made = spares_take(&lane->marks, sizeof *made);
    if (!made) return fail_no_memory();
    switch (kind) {
    case MARK_FENCE: status = submit(lane); break;
    case MARK_VISIBLE: status = signal_and_submit(lane, EVENT_VISIBLE, &made->event); break;
    case MARK_ORDER: status = signal_and_submit(lane, EVENT_DEVICE, &made->event); break;
    case MARK_TIME: status = take_time(lane, &made->event); break;
    }
    made->lane = lane;
    made->channel = lane->current;
    made->number = lane->submitted;
    made->by_fence = kind == MARK_FENCE || lane->prints;
    if (kind == MARK_FENCE || kind == MARK_VISIBLE) lane->prints = false;
    if (status) {
        zero_mark_free(made);
        return status;
    }
    if (kind == MARK_ORDER) backend_count(&lane->device->base, SLC_SUBMISSIONS, 1);
    *mark = made;
    return SLC_OK;
}

slc_status zero_mark(backend_lane *lane, mark_kind kind, backend_mark **mark) {
    return drain_on_failure(lane, add_mark(lane, kind, mark));
}

slc_status zero_poll(backend_mark *mark, bool *ended) {
    slc_status status = SLC_OK;
    if (mark->by_fence) {
        status = channel_poll(mark->channel, mark->number, ended);
    } else {
        /* The event comes before the fence, which the driver signals only after a tail of its own. */
        ze_result_t result = ZE_CALL(zeEventQueryStatus, mark->event->handle);
        *ended = result == ZE_RESULT_SUCCESS;
        if (result != ZE_RESULT_NOT_READY) status = zero_check("zeEventQueryStatus", result);
    }
    if (*ended) atomic_store_explicit(&mark->lane->ended, mark->number, memory_order_release);
    return status;
}

slc_status zero_mark_time(backend_mark *mark, uint64_t *nanoseconds) {
    return zero_time_of(mark->lane->device, *mark->event->tick, nanoseconds);
}

void zero_mark_free(backend_mark *mark) {
    zero_event_release(&mark->lane->device->events, mark->event);
    spares_give(&mark->lane->marks, mark);
}
