/* Marks: making them, asking about them, and being told of them. */
#include "backends/opencl/lane.h"

#include "base/threads.h"

#include <stdlib.h>

struct backend_mark {
    opencl_device *device;
    backend_lane *lane;
    cl_event event;
    opencl_objects parts;   /* a fence's: see opencl_release_later */
    uint64_t before, after; /* MARK_TIME: the host's clock around the call that queued it */
    bool has_alarm;         /* the driver has been asked for one; the core's lock guards this */
    /* Under `alarm_lock`. While the alarm is pending the driver has a share in the mark. */
    bool is_pending, is_freed;
    void (*ring)(void *data);
    void *ring_data;
};

static pthread_mutex_t alarm_lock = PTHREAD_MUTEX_INITIALIZER; /* a leaf */

/* Nothing need start before a flush, and another queue may not wait for an event that has had none. */
static slc_status add_marker(backend_lane *lane, bool flush, cl_event *event) {
    slc_status status = OPENCL_CALL(lane->device, EnqueueMarkerWithWaitList, lane->queue, 0, NULL, event);
    if (status || !flush) return status;
    status = OPENCL_CALL(lane->device, Flush, lane->queue);
    if (status) OPENCL_RELEASE(lane->device, ReleaseEvent, *event);
    return status;
}

/* Moves the lane to a queue with profiling, behind all that the old one was given. */
static slc_status start_timing(backend_lane *lane) {
    opencl_device *device = lane->device;
    cl_command_queue timed;
    slc_status status = opencl_queue_create(device, CL_QUEUE_PROFILING_ENABLE, &timed);
    if (status) return status;
    cl_event drained;
    status = add_marker(lane, true, &drained);
    if (!status) {
        backend_count(&device->base, SLC_NATIVE_EVENTS, 1);
        status = OPENCL_CALL(device, EnqueueBarrierWithWaitList, timed, 1, &drained, NULL);
        OPENCL_RELEASE(device, ReleaseEvent, drained);
    }
    if (status) {
        OPENCL_RELEASE(device, ReleaseCommandQueue, timed);
        return status;
    }
    opencl_lane_move(lane, timed);
    lane->is_timed = true;
    return SLC_OK;
}

static slc_status add_mark(backend_lane *lane, mark_kind kind, backend_mark **mark) {
    if (lane->tear.size || lane->tear.failed)
        return fail(SLC_DEVICE_FAILED, "in the middle of a replay, %s", text_string(&lane->tear));
    bool is_time = kind == MARK_TIME;
    slc_status status = is_time && !lane->is_timed ? start_timing(lane) : SLC_OK;
    if (status) return status;
    backend_mark *made = spares_take(&lane->marks, sizeof *made);
    if (!made) return fail_no_memory();
    *made = (backend_mark){.device = lane->device, .lane = lane, .before = is_time ? clock_now() : 0};
    status = add_marker(lane, !is_time, &made->event);
    if (is_time) made->after = clock_now();
    if (status) {
        free(made);
        return status;
    }
    if (!is_time && lane->device->lane_table.pace) opencl_strides_mark(&lane->strides, lane->device, made->event);
    *mark = made;
    return SLC_OK;
}

slc_status opencl_mark(backend_lane *lane, mark_kind kind, backend_mark **mark) {
    slc_status status = add_mark(lane, kind, mark);
    if (status && kind != MARK_TIME) opencl_finish_lanes(lane->device);
    if (!status && (kind == MARK_FENCE || kind == MARK_VISIBLE)) (*mark)->parts = opencl_take_used_parts(lane->device);
    return status;
}

slc_status opencl_await(backend_lane *lane, backend_mark *mark) {
    lane->may_write_host = true;
    slc_status status = OPENCL_CALL(lane->device, EnqueueBarrierWithWaitList, lane->queue, 1, &mark->event, NULL);
    if (status) opencl_finish_lanes(lane->device);
    return status;
}

slc_status opencl_poll(backend_mark *mark, bool *ended) {
    cl_int state = CL_QUEUED;
    slc_status status = OPENCL_CALL(mark->device, GetEventInfo, mark->event, CL_EVENT_COMMAND_EXECUTION_STATUS,
                                    sizeof state, &state, NULL);
    *ended = state == CL_COMPLETE;
    if (!status && state < 0) status = opencl_check("a command", state);
    if (status) opencl_finish_lanes(mark->device);
    return status ? SLC_DEVICE_FAILED : SLC_OK;
}

static void CL_CALLBACK sound_alarm(cl_event event, cl_int state, void *data) {
    (void)event, (void)state;
    backend_mark *mark = data;
    pthread_mutex_lock(&alarm_lock);
    bool is_freed = mark->is_freed;
    mark->is_pending = false;
    if (!is_freed) mark->ring(mark->ring_data);
    pthread_mutex_unlock(&alarm_lock);
    if (is_freed) free(mark);
}

bool opencl_alarm(backend_mark *mark, void (*ring)(void *data), void *data) {
    if (!mark->has_alarm) {
        mark->has_alarm = mark->is_pending = true;
        mark->ring = ring;
        mark->ring_data = data;
        if (OPENCL_TRY(mark->device, SetEventCallback, mark->event, CL_COMPLETE, sound_alarm, mark))
            mark->is_pending = false;
    }
    pthread_mutex_lock(&alarm_lock);
    bool is_pending = mark->is_pending;
    pthread_mutex_unlock(&alarm_lock);
    return is_pending;
}

static slc_status device_time(backend_mark *mark, cl_profiling_info which, cl_ulong *time) {
    return OPENCL_CALL(mark->device, GetEventProfilingInfo, mark->event, which, sizeof *time, time, NULL);
}

slc_status opencl_mark_time(backend_mark *mark, uint64_t *nanoseconds) {
    cl_ulong queued, ended;
    slc_status status = device_time(mark, CL_PROFILING_COMMAND_QUEUED, &queued);
    if (!status) status = device_time(mark, CL_PROFILING_COMMAND_END, &ended);
    if (status) return status;
    uint64_t before = mark->before, after = mark->after;
    if (!queued && mark->device->version >= 21 && mark->device->api.GetDeviceAndHostTimer) {
        cl_ulong unused; /* Intel's CPU driver does not say when a marker was queued */
        before = clock_now();
        status = OPENCL_CALL(mark->device, GetDeviceAndHostTimer, mark->device->id, &queued, &unused);
        after = clock_now();
    }
    if (status) return status;
    if (!queued || !ended) return fail(SLC_UNSUPPORTED, "the driver keeps no times for markers");
    /* The driver read its clock between two readings of ours, which bounds the offset between them. Moving the
     * estimate no more than those bounds demand follows drift and leaves durations as the device measured them. */
    int64_t offset = atomic_load_explicit(&mark->lane->clock_offset, memory_order_relaxed);
    int64_t least = (int64_t)(before - queued), most = (int64_t)(after - queued);
    offset = offset < least ? least : offset > most ? most : offset;
    atomic_store_explicit(&mark->lane->clock_offset, offset, memory_order_relaxed);
    *nanoseconds = ended + (uint64_t)offset;
    return SLC_OK;
}

void opencl_mark_free(backend_mark *mark) {
    opencl_release_all(mark->device, &mark->parts);
    OPENCL_RELEASE(mark->device, ReleaseEvent, mark->event);
    bool is_shared = false;
    if (mark->has_alarm) {
        pthread_mutex_lock(&alarm_lock);
        mark->is_freed = true;
        is_shared = mark->is_pending;
        pthread_mutex_unlock(&alarm_lock);
    }
    if (!is_shared) spares_give(&mark->lane->marks, mark);
}
