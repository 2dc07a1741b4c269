#include "backends/opencl/lane.h"

#include "backends/call.h"
#include "backends/opencl/kernel.h"

#include <stdlib.h>
#include <string.h>

static pthread_mutex_t lanes_lock = PTHREAD_MUTEX_INITIALIZER; /* a leaf */
static list lanes = {&lanes, &lanes};

static bool is_busy(void *asked) {
    backend_lane *lane = asked;
    const opencl_api *api = &lane->device->api;
    if (!lane->exit_marker) {
        pthread_mutex_lock(&lanes_lock);
        if (!api->EnqueueMarkerWithWaitList(lane->queue, 0, NULL, &lane->exit_marker)) api->Flush(lane->queue);
        pthread_mutex_unlock(&lanes_lock);
        if (!lane->exit_marker) return false;
    }
    cl_int state = CL_COMPLETE;
    api->GetEventInfo(lane->exit_marker, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof state, &state, NULL);
    if (state > CL_COMPLETE) return true;
    api->ReleaseEvent(lane->exit_marker);
    lane->exit_marker = NULL;
    return false;
}

void opencl_finish_lanes(const opencl_device *device) {
    pthread_mutex_lock(&lanes_lock);
    LIST_EACH(link, &lanes) {
        const backend_lane *lane = CONTAINER(link, backend_lane, link);
        if (lane->device == device) (void)OPENCL_TRY(device, Finish, lane->queue);
    }
    pthread_mutex_unlock(&lanes_lock);
}

void opencl_lane_move(backend_lane *lane, cl_command_queue queue) {
    cl_command_queue old = lane->queue;
    pthread_mutex_lock(&lanes_lock);
    lane->queue = queue;
    pthread_mutex_unlock(&lanes_lock);
    OPENCL_RELEASE(lane->device, ReleaseCommandQueue, old);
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
    made->gated =
        (gated_queue){.gate = &opencl_gate, .is_busy = is_busy, .owner = made, .runs_on_host = made->device->is_cpu};
    gate_add_queue(&made->gated);
    *lane = made;
    return SLC_OK;
}

void opencl_lane_free(backend_lane *lane) {
    gate_remove_queue(&lane->gated);
    pthread_mutex_lock(&lanes_lock);
    list_remove(&lane->link);
    pthread_mutex_unlock(&lanes_lock);
    opencl_strides_free(&lane->strides, lane->device);
    OPENCL_RELEASE(lane->device, ReleaseCommandQueue, lane->queue);
    text_free(&lane->tear);
    spares_free(&lane->marks);
    free(lane);
}

/* ---- Operations ---- */

static slc_status enqueue_kernel(void *queue, opencl_device *device, cl_kernel kernel, const opencl_grid *grid) {
    return opencl_check(
        "clEnqueueNDRangeKernel",
        OPENCL_LAUNCHING(device, device->api.EnqueueNDRangeKernel(queue, kernel, grid->dimensions, NULL, grid->size,
                                                                  grid->group, 0, NULL, NULL)));
}

static slc_status call_task(backend_lane *lane, const operation *task) {
    if (!jit_enter()) return fail_exiting(); /* it may build or launch kernels */
    slc_status status = call_native(&lane->device->base, task, lane->queue);
    jit_leave();
    return status;
}

/* A made-up address is of no use to a task, so it gets a cl_mem that starts there. */
static slc_status run_task(backend_lane *lane, const operation *task) {
    opencl_device *device = lane->device;
    operation *copy = calloc(1, task->size + task->argument_count * sizeof(cl_mem));
    if (!copy) return fail_no_memory();
    operation_copy(copy, task);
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
        if (parts[i]) opencl_release_later(device, parts[i]);
    free(copy);
    return status;
}

slc_status opencl_enqueue(backend_lane *lane, const operation *next) {
    lane->strides.since++;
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
