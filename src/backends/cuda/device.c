#include "backends/cuda/device.h"

#include "backends/cuda/builtins.h"
#include "backends/cuda/lane.h"
#include "backends/cuda/ring.h"

#include <stdlib.h>
#include <string.h>

/* The pool keeps this share of the device's memory for later buffers, and returns the rest. */
enum { POOL_SHARE = 16 };

void gpu_complain(const gpu_device *device, gpu_result result, const char *what) {
    error_set("%s:%u could not %s: %s", device->driver->name, device->base.info.index, what,
              device->driver->error_name(result));
}

static void for_each_lock(gpu_device *device, int (*action)(pthread_mutex_t *)) {
    action(&device->start_lock);
    action(&device->lock);
    action(&device->side_lock);
    action(&device->clock_lock);
}

static int init_lock(pthread_mutex_t *lock) { return pthread_mutex_init(lock, NULL); }

static slc_status open_device(const backend *table, const gpu_driver *driver, int ordinal, gpu_device **opened) {
    gpu_device *device = calloc(1, sizeof *device);
    if (!device) return fail_no_memory();
    const gpu_properties *properties = &device->properties;
    device->driver = driver;
    device->base.info.index = (uint32_t)ordinal;
    slc_status status = gpu_check(device, driver->describe(ordinal, &device->properties), "describe itself");
    if (status) {
        free(device);
        return status;
    }
    device->base.table = table;
    device->base.sharing = MEMORY_OWN;
    device->base.features = lang_features_of(driver->target);
    device->base.info = (slc_device_info){.backend = driver->name,
                                          .name = properties->name,
                                          .memory = properties->memory,
                                          .max_group_size = (size_t)properties->max_group_size,
                                          .local_memory = (size_t)properties->local_memory,
                                          .compute_units = (uint32_t)properties->units,
                                          .index = (uint32_t)ordinal,
                                          .is_gpu = true,
                                          .has_double = true,
                                          .sub_group_size = lang_sub_group_size(driver->target),
                                          .vendor_id = properties->vendor_id,
                                          .clock_mhz = (uint32_t)properties->clock_khz / 1000};
    for (int i = 0; i < 3; i++) device->base.info.max_group[i] = (size_t)properties->max_group[i];
    device->rules = gpu_rules_for(properties);
    for_each_lock(device, init_lock);
    *opened = device;
    return SLC_OK;
}

/* Closes the devices that no installed compiler serves. That is a failure only if it leaves none. */
static slc_status keep_compilable(const gpu_compiler *compiler, backend_device **devices, size_t *count) {
    const char *oldest = NULL;
    for (size_t i = 0; i < *count; i++) {
        const char *its = ((gpu_device *)devices[i])->properties.architecture;
        if (!oldest || strverscmp(its, oldest) < 0) oldest = its;
    }
    slc_status status = compiler->load(oldest);
    if (status || !compiler->check) return status;
    size_t kept = 0;
    for (size_t i = 0; i < *count; i++) {
        status = compiler->check(((gpu_device *)devices[i])->properties.architecture);
        if (status)
            gpu_close(devices[i]);
        else
            devices[kept++] = devices[i];
    }
    *count = kept;
    return kept ? SLC_OK : status;
}

slc_status gpu_discover(const backend *table, const gpu_driver *driver, const backend_options *options,
                        backend_device *devices[BACKEND_MAX_DEVICES], size_t *count) {
    int found = 0;
    gpu_result result = driver->device_count(&found);
    if (result) return fail(SLC_NO_DEVICE, "the driver lists no device: %s", driver->error_name(result));
    if (found <= 0) return fail(SLC_NO_DEVICE, "the driver lists no device");
    slc_status status = SLC_OK;
    *count = 0;
    while (!status && *count < (size_t)found && *count < BACKEND_MAX_DEVICES) {
        gpu_device *device;
        status = open_device(table, driver, (int)*count, &device);
        if (status) break;
        device->cache = options->cache;
        device->has_siblings = found > 1;
        devices[(*count)++] = &device->base;
    }
    if (!status) status = keep_compilable(driver->compiler, devices, count);
    while (status && *count) gpu_close(devices[--*count]);
    return status;
}

gpu_result gpu_attach_thread(gpu_device *device) {
    gpu_result result = device->driver->context_set(device->context);
    return result ? result : device->driver->capture_mode_exchange(&(int){GPU_CAPTURE_RELAXED});
}

static slc_status enter_context(gpu_device *device, gpu_caller *previous) {
    const gpu_driver *driver = device->driver;
    if (!gate_enter(driver->gate)) return fail_exiting();
    gpu_result result = driver->context_get(&previous->context);
    bool differs = !result && previous->context != device->context;
    if (differs) result = driver->context_set(device->context);
    previous->capture_mode = GPU_CAPTURE_RELAXED;
    if (!result) result = driver->capture_mode_exchange(&previous->capture_mode);
    if (!result) return SLC_OK;
    if (differs) driver->context_set(previous->context);
    slc_status status = gpu_check(device, result, "make its context current");
    gate_leave(driver->gate);
    return status;
}

void gpu_leave(gpu_device *device, const gpu_caller *previous) {
    const gpu_driver *driver = device->driver;
    if (previous->capture_mode != GPU_CAPTURE_RELAXED) driver->capture_mode_exchange(&(int){previous->capture_mode});
    if (previous->context != device->context) driver->context_set(previous->context);
    gate_leave(driver->gate);
}

bool gpu_enter_to_free(gpu_device *device, gpu_caller *previous) {
    if (!enter_context(device, previous)) return true;
    *previous = (gpu_caller){device->context, GPU_CAPTURE_RELAXED}; /* nothing to put back */
    return gate_enter(device->driver->gate);
}

/* After a failure the next use carries on from the step that failed. */
static slc_status start(gpu_device *device) {
    const gpu_driver *driver = device->driver;
    int ordinal = (int)device->base.info.index;
    gpu_caller previous;
    slc_status status = SLC_OK;
    if (!device->context)
        status = gpu_check(device, driver->context_retain(ordinal, &device->context), "retain its primary context");
    if (!status) status = enter_context(device, &previous);
    if (status) return status;

    gpu_result result = device->side_stream ? GPU_OK : driver->stream_create(true, &device->side_stream);
    if (!result && !device->pool_stream) result = driver->stream_create(true, &device->pool_stream);
    if (!result && !device->pool && device->properties.has_pools)
        result = driver->pool_create(ordinal, device->properties.memory / POOL_SHARE, &device->pool);
    status = gpu_check(device, result, "start");
    if (!status) status = gpu_builtins_load(device);
    gpu_leave(device, &previous);
    if (!status) atomic_store_explicit(&device->started, true, memory_order_release);
    return status;
}

slc_status gpu_start(backend_device *base) {
    gpu_device *device = (gpu_device *)base;
    if (atomic_load_explicit(&device->started, memory_order_acquire)) return SLC_OK;
    if (!compiler_enter()) return fail_exiting();
    pthread_mutex_lock(&device->start_lock);
    slc_status status = atomic_load_explicit(&device->started, memory_order_relaxed) ? SLC_OK : start(device);
    pthread_mutex_unlock(&device->start_lock);
    compiler_leave();
    return status;
}

slc_status gpu_enter(gpu_device *device, gpu_caller *previous) {
    slc_status status = gpu_start(&device->base);
    return status ? status : enter_context(device, previous);
}

/* The driver's results no longer matter, since it may have failed. At exit its objects are left to it. */
void gpu_close(backend_device *base) {
    gpu_device *device = (gpu_device *)base;
    const gpu_driver *driver = device->driver;
    gpu_caller previous;
    if (device->context && gpu_enter_to_free(device, &previous)) {
        gpu_links_close(device);
        gpu_ring_close(device);
        gpu_stages_close(device);
        gpu_clock_close(device);
        gpu_free_deferred(device);
        if (device->builtin_module) driver->module_unload(device->builtin_module);
        if (device->pool_stream) driver->stream_wait(device->pool_stream);
        if (device->pool) driver->pool_destroy(device->pool);
        if (device->pool_stream) driver->stream_destroy(device->pool_stream);
        if (device->side_stream) driver->stream_destroy(device->side_stream);
        gpu_leave(device, &previous);
    }
    if (device->context && gate_enter(driver->gate)) {
        driver->context_release((int)base->info.index);
        gate_leave(driver->gate);
    }
    for_each_lock(device, pthread_mutex_destroy);
    free(device);
}
