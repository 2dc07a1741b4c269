/* The entries that fusion needs (backend.h): fused kernels, and timers of a graph's launch. */
#include "backends/cuda/lane.h"
#include "backends/cuda/module.h"
#include "backends/cuda/prepared.h"

#include <stdlib.h>

/* ---- Kernels ---- */

static void kernel_free(backend_device *base, backend_kernel *fused) {
    gpu_device *device = (gpu_device *)base;
    gpu_kernel *unused = (gpu_kernel *)fused;
    gpu_caller previous;
    if (unused->own_module && gpu_enter_to_free(device, &previous)) {
        gpu_defer_unload(device, unused->own_module);
        gpu_leave(device, &previous);
    }
    free(unused);
}

static slc_status load(gpu_device *device, operation *const *launches, const lang_fusion *fusion, gpu_kernel *made) {
    gpu_caller previous;
    slc_status status = gpu_enter(device, &previous);
    if (status) return status;
    status = gpu_load_fused(device, launches, fusion, &made->own_module);
    int local_memory = device->properties.local_memory;
    if (!status)
        status = gpu_check(device,
                           device->driver->function(made->own_module, LANG_FUSED_SYMBOL, local_memory, &made->function),
                           "load a kernel");
    gpu_leave(device, &previous);
    return status;
}

static slc_status fuse(backend_device *base, operation *const *launches, const lang_fusion *fusion,
                       backend_kernel **fused) {
    static const lang_kernel described = {.name = "fused", .symbol = LANG_FUSED_SYMBOL, .cooperates = true};
    gpu_device *device = (gpu_device *)base;
    gpu_kernel *made = calloc(1, sizeof *made);
    if (!made) return fail_no_memory();
    slc_status status = load(device, launches, fusion, made);
    if (status) {
        kernel_free(base, &made->base);
        return status;
    }
    made->checked = &described;
    made->base.name = described.name;
    gpu_set_limits(device, made);
    *fused = &made->base;
    return SLC_OK;
}

static bool holds_at_once(const backend_device *device, const operation *launch) {
    return gpu_is_resident(&((const gpu_device *)device)->rules, launch);
}

/* ---- Timers ---- */

struct backend_timer {
    gpu_device *device;
    void *start, *end;
};

static void timer_free(backend_timer *unused) {
    gpu_device *device = unused->device;
    gpu_caller previous;
    if (gpu_enter_to_free(device, &previous)) {
        if (unused->start) device->driver->event_destroy(unused->start);
        if (unused->end) device->driver->event_destroy(unused->end);
        gpu_leave(device, &previous);
    }
    free(unused);
}

/* The events only watch the stream, so what the lane knows of its last graph stays true. */
static slc_status launch_timed(backend_lane *lane, backend_prepared *prepared, backend_timer **timer) {
    const gpu_driver *driver = lane->device->driver;
    gpu_caller previous;
    slc_status status = gpu_enter(lane->device, &previous);
    if (status) return status;
    backend_timer *made = calloc(1, sizeof *made);
    if (made) made->device = lane->device;
    bool is_running = made && !driver->event_create(true, &made->start) && !driver->event_create(true, &made->end) &&
                      !driver->event_record(made->start, lane->stream);
    status = gpu_launch_prepared(lane, prepared);
    if (is_running && !status && !driver->event_record(made->end, lane->stream))
        *timer = made;
    else if (made)
        timer_free(made);
    gpu_leave(lane->device, &previous);
    return status;
}

static bool timer_read(backend_timer *timer, uint64_t *nanoseconds) {
    const gpu_driver *driver = timer->device->driver;
    gpu_caller previous;
    if (gpu_enter(timer->device, &previous)) return false;
    float milliseconds = 0;
    bool has_ended =
        !driver->event_query(timer->end) && !driver->event_elapsed(timer->start, timer->end, &milliseconds);
    gpu_leave(timer->device, &previous);
    *nanoseconds = (uint64_t)(milliseconds * 1e6F);
    return has_ended;
}

const fusion_table gpu_fusion = {fuse, holds_at_once, kernel_free, launch_timed, timer_read, timer_free};
