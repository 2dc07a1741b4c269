#include "backends/opencl/lane.h"

#include "backends/call.h"
#include "backends/opencl/kernel.h"
#include "base/threads.h"

#include <stdlib.h>
#include <string.h>
#include <time.h>

struct backend_mark {
    opencl_device *device;
    backend_lane *lane;
    cl_event event;
    uint64_t before, after; /* MARK_TIME: the host's clock around the call that queued it */
};

static pthread_mutex_t lanes_lock = PTHREAD_MUTEX_INITIALIZER; /* a leaf */
static list lanes = {&lanes, &lanes};

void opencl_drain_lanes(uint64_t deadline) {
    pthread_mutex_lock(&lanes_lock);
    LIST_EACH(link, &lanes) {
        const backend_lane *lane = CONTAINER(link, backend_lane, link);
        const opencl_api *api = &lane->device->api;
        cl_event end;
        if (api->EnqueueMarkerWithWaitList(lane->queue, 0, NULL, &end) || api->Flush(lane->queue)) continue;
        cl_int state = CL_QUEUED;
        while (!api->GetEventInfo(end, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof state, &state, NULL) &&
               state > CL_COMPLETE && clock_now() < deadline)
            nanosleep(&(struct timespec){0, 100000}, NULL);
        api->ReleaseEvent(end);
    }
    pthread_mutex_unlock(&lanes_lock);
}

slc_status opencl_lane_create(backend_device *base, backend_lane **lane) {
    backend_lane *made = calloc(1, sizeof *made);
    if (!made) return fail_no_memory();
    made->device = opencl_device_of(base);
    made->clock_offset = INT64_MIN;
    slc_status status = opencl_queue_create(made->device, 0, &made->queue);
    if (status) {
        free(made);
        return status;
    }
    pthread_mutex_lock(&lanes_lock);
    list_append(&lanes, &made->link);
    pthread_mutex_unlock(&lanes_lock);
    *lane = made;
    return SLC_OK;
}

void opencl_lane_free(backend_lane *lane) {
    pthread_mutex_lock(&lanes_lock);
    list_remove(&lane->link);
    pthread_mutex_unlock(&lanes_lock);
    OPENCL_RELEASE(lane->device, ReleaseCommandQueue, lane->queue);
    text_free(&lane->tear);
    free(lane);
}

/* ---- Operations ---- */

static slc_status enqueue_kernel(void *queue, opencl_device *device, cl_kernel kernel, const opencl_grid *grid) {
    return OPENCL_CALL(device, EnqueueNDRangeKernel, queue, kernel, grid->dimensions, NULL, grid->size, grid->group, 0,
                       NULL, NULL);
}

static slc_status call_task(backend_lane *lane, const operation *task) {
    if (!gate_enter(&opencl_gate)) return fail_exiting();
    slc_status status = call_native(&lane->device->base, task, lane->queue);
    gate_leave(&opencl_gate);
    return status;
}

/* A made-up address is of no use to a task, so it gets a cl_mem that starts there. */
static slc_status run_task(backend_lane *lane, const operation *task) {
    opencl_device *device = lane->device;
    operation *copy = calloc(1, task->size + task->argument_count * sizeof(cl_mem));
    if (!copy) return fail_no_memory();
    opencl_operation_copy(copy, task);
    cl_mem *parts = (cl_mem *)((char *)copy + task->size);

    slc_status status = SLC_OK;
    for (size_t i = 0; !status && i < task->argument_count; i++) {
        const argument *given = &operation_arguments(task)[i];
        if (given->kind != SLC_ARG_BUFFER) continue;
        const void *address;
        memcpy(&address, task->data + given->offset, sizeof address);
        opencl_place place;
        cl_mem object = NULL;
        status = opencl_locate(device, address, &place);
        if (!status) status = opencl_object_at(device, &place, given->size, &object);
        if (status)
            error_set("argument %zu: %s", i, error_message());
        else if (object != place.object)
            parts[i] = object;
        memcpy(copy->data + given->offset, &object, sizeof object);
    }
    lane->may_write_host = true;
    if (!status) status = call_task(lane, copy);
    for (size_t i = 0; i < task->argument_count; i++)
        if (parts[i]) OPENCL_RELEASE(device, ReleaseMemObject, parts[i]);
    free(copy);
    return status;
}

slc_status opencl_enqueue(backend_lane *lane, const operation *next) {
    switch (next->kind) {
    case OPERATION_NONE: return SLC_OK;
    case OPERATION_LAUNCH: return opencl_launch(next, enqueue_kernel, lane->queue);
    case OPERATION_COPY: return opencl_copy(lane, next);
    case OPERATION_FILL: return opencl_fill(lane, next);
    case OPERATION_TASK: return run_task(lane, next);
    default: return fail(SLC_UNSUPPORTED, "OpenCL has no operation of kind %d", next->kind);
    }
}

/* NVIDIA's driver waits for the queue before it moves pageable memory, whatever the call asks. */
bool opencl_blocks(const operation *next) {
    if (next->kind == OPERATION_FILL) return next->fill.to_kind == ADDRESS_PAGEABLE;
    return next->kind == OPERATION_COPY &&
           (next->copy.to_kind == ADDRESS_PAGEABLE || next->copy.from_kind == ADDRESS_PAGEABLE);
}

/* ---- Marks ---- */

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
    cl_command_queue untimed = lane->queue;
    pthread_mutex_lock(&lanes_lock);
    lane->queue = timed;
    pthread_mutex_unlock(&lanes_lock);
    OPENCL_RELEASE(device, ReleaseCommandQueue, untimed);
    lane->is_timed = true;
    return SLC_OK;
}

slc_status opencl_mark(backend_lane *lane, mark_kind kind, backend_mark **mark) {
    if (lane->tear.size || lane->tear.failed)
        return fail(SLC_DEVICE_FAILED, "in the middle of a replay, %s", text_string(&lane->tear));
    bool is_time = kind == MARK_TIME;
    slc_status status = is_time && !lane->is_timed ? start_timing(lane) : SLC_OK;
    if (status) return status;
    backend_mark *made = malloc(sizeof *made);
    if (!made) return fail_no_memory();
    *made = (backend_mark){.device = lane->device, .lane = lane, .before = is_time ? clock_now() : 0};
    status = add_marker(lane, !is_time, &made->event);
    if (is_time) made->after = clock_now();
    if (status)
        free(made);
    else
        *mark = made;
    return status;
}

slc_status opencl_await(backend_lane *lane, backend_mark *mark) {
    lane->may_write_host = true;
    return OPENCL_CALL(lane->device, EnqueueBarrierWithWaitList, lane->queue, 1, &mark->event, NULL);
}

slc_status opencl_poll(backend_mark *mark, bool *ended) {
    cl_int state = CL_QUEUED;
    slc_status status = OPENCL_CALL(mark->device, GetEventInfo, mark->event, CL_EVENT_COMMAND_EXECUTION_STATUS,
                                    sizeof state, &state, NULL);
    *ended = state == CL_COMPLETE;
    if (!status && state < 0) status = opencl_check("a command", state);
    return status ? SLC_DEVICE_FAILED : SLC_OK;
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
    OPENCL_RELEASE(mark->device, ReleaseEvent, mark->event);
    free(mark);
}
