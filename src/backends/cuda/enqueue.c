/* Operations given to a stream one by one. */
#include "backends/call.h"
#include "backends/cuda/lane.h"
#include "backends/cuda/module.h"
#include "backends/cuda/ring.h"

#include <string.h>

static slc_status run(backend_lane *lane, const gpu_launch *launch, bool dependent, const char *what) {
    return gpu_check(lane->device, lane->device->driver->launch(lane->stream, launch, dependent), what);
}

static slc_status launch_kernel(backend_lane *lane, const operation *next, bool small, bool dependent) {
    launch_space space;
    gpu_launch launch;
    gpu_trigger trigger = small ? gpu_usual_trigger(&lane->device->rules, next) : TRIGGER_NEVER;
    slc_status status = gpu_describe_launch(lane->device, next, trigger, &space, &launch);
    lane->printed |= gpu_kernel_of(next)->prints;
    return status ? status : run(lane, &launch, dependent, "launch the kernel");
}

/* For what blocks: afterwards the host may use any memory in the lane's order. */
static slc_status drain(backend_lane *lane) {
    slc_status status = gpu_check(lane->device, lane->device->driver->stream_wait(lane->stream), "finish its work");
    if (!status) gpu_stages_settle(&lane->stages);
    return status;
}

static slc_status upload(backend_lane *lane, stage *through, const gpu_box *box, bool dependent) {
    gpu_device *device = lane->device;
    bool moved = gpu_stages_upload(&lane->stages, through, box, gpu_lane_is_exposed(lane));
    slc_status status = moved ? SLC_OK : gpu_stages_flush(device, &lane->stages, lane->stream);
    if (status) return status;
    gpu_box half = gpu_stage_box(through, box, false);
    return gpu_check(device,
                     gpu_copy_known(device, lane->stream, &half, ADDRESS_DEVICE, ADDRESS_PINNED, dependent && moved),
                     "copy");
}

static slc_status download(backend_lane *lane, stage *through, const gpu_box *box, bool dependent) {
    gpu_device *device = lane->device;
    gpu_box half = gpu_stage_box(through, box, true);
    slc_status status;
    if (gpu_reaches(device, box->from)) {
        builtin_space space;
        gpu_launch launch = gpu_builtin_copy(device, &half, through->flag, 1, &space);
        atomic_store_explicit(through->flag, 0, memory_order_relaxed);
        status = run(lane, &launch, dependent, "copy");
        if (!status) lane->last_stage = through;
    } else {
        status = gpu_check(device, gpu_copy_known(device, lane->stream, &half, ADDRESS_PINNED, ADDRESS_DEVICE, false),
                           "copy");
    }
    if (!status) gpu_stages_download(&lane->stages, through, box);
    return status;
}

static slc_status copy(backend_lane *lane, const operation *next, bool dependent) {
    gpu_device *device = lane->device;
    gpu_box box = gpu_box_of(next);
    copy_route route = gpu_route(next);
    if (route == ROUTE_DRIVER)
        return gpu_check(
            device, gpu_copy_known(device, lane->stream, &box, next->copy.to_kind, next->copy.from_kind, dependent),
            "copy");
    stage *through = NULL;
    slc_status status = route >= ROUTE_RING ? drain(lane) : gpu_stage_take(device, box.row_size * box.rows, &through);
    if (status) return status;
    switch (route) {
    case ROUTE_UPLOAD: status = upload(lane, through, &box, dependent); break;
    case ROUTE_DOWNLOAD: status = download(lane, through, &box, dependent); break;
    case ROUTE_RING: status = gpu_ring_copy(device, lane->stream, &box, next->copy.from_kind == ADDRESS_DEVICE); break;
    default: gpu_move_rows(&box);
    }
    gpu_stage_drop(device, through);
    return status;
}

static slc_status fill_on_host(backend_lane *lane, const operation *next) {
    slc_status status = drain(lane);
    if (status) return status;
    unsigned char *to = next->fill.to;
    size_t size = next->fill.size, done = next->fill.pattern_size;
    memcpy(to, next->data, done);
    for (; done < size; done *= 2) memcpy(to + done, to, done < size - done ? done : size - done);
    return SLC_OK;
}

/* A pattern that no launch can carry is written once, piece by piece, and then repeated from there. */
static slc_status fill(backend_lane *lane, const operation *next, bool dependent) {
    if (next->fill.to_kind == ADDRESS_PAGEABLE) return fill_on_host(lane, next);
    gpu_device *device = lane->device;
    unsigned char *to = next->fill.to;
    size_t size = next->fill.size, pattern_size = next->fill.pattern_size;
    if (!gpu_reaches(device, to)) return fail(SLC_UNSUPPORTED, "the memory to fill is another device's");
    builtin_space space;
    gpu_launch launch;
    if (pattern_size <= PATTERN_LIMIT) {
        launch = gpu_builtin_fill(device, to, size, next->data, pattern_size, &space);
        return run(lane, &launch, dependent, "fill");
    }
    for (size_t done = 0; done < pattern_size; done += PATTERN_LIMIT) {
        size_t piece = pattern_size - done < PATTERN_LIMIT ? pattern_size - done : PATTERN_LIMIT;
        launch = gpu_builtin_fill(device, to + done, piece, next->data + done, piece, &space);
        slc_status status = run(lane, &launch, false, "fill");
        if (status) return status;
    }
    gpu_box repeats = {to + pattern_size, to, pattern_size, size / pattern_size - 1, pattern_size, 0};
    launch = gpu_builtin_copy(device, &repeats, NULL, 0, &space);
    return run(lane, &launch, false, "fill");
}

static slc_status run_task(backend_lane *lane, const operation *next) {
    slc_status status = gpu_lane_deliver(lane);
    gpu_lane_expose(lane);
    return status ? status : call_native(&lane->device->base, next, lane->stream);
}

slc_status gpu_enqueue(backend_lane *lane, const operation *next) {
    if (next->kind == OPERATION_NONE || atomic_load_explicit(&next->skipped, memory_order_relaxed)) return SLC_OK;
    gpu_device *device = lane->device;
    gpu_caller previous;
    slc_status status = gpu_enter(device, &previous);
    if (status) return status;
    bool small = device->rules.dependent_launch && gpu_is_small(&device->rules, next, 1);
    bool dependent = small && lane->after_small;
    gpu_lane_extend(lane);
    switch (next->kind) {
    case OPERATION_LAUNCH: status = launch_kernel(lane, next, small, dependent); break;
    case OPERATION_COPY: status = copy(lane, next, dependent); break;
    case OPERATION_FILL: status = fill(lane, next, dependent); break;
    case OPERATION_STREAM: status = gpu_link_enqueue(lane, next->stream.link); break;
    case OPERATION_TASK:
        status = run_task(lane, next);
        device->driver->context_set(device->context); /* which the task may have changed */
        break;
    default: status = fail(SLC_INVALID, "a lane cannot run an operation of kind %d", next->kind);
    }
    lane->after_small = small && !status;
    gpu_leave(device, &previous);
    return status;
}
