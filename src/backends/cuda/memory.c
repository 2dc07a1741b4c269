/* Device memory comes from the driver's stream-ordered pool, where there is one. The pool's stream never carries work,
 * so waiting for it costs nothing, and makes an allocation valid on every lane.
 *
 * Freeing any other memory, or a module, makes the driver wait for every stream. So that one queue is not held up by
 * another's kernel, those frees are deferred until the device is idle, too many bytes are waiting, or memory is short.
 */
#include "backends/cuda/device.h"

#include <stdlib.h>

enum {
    LEAST_COST = 4096,      /* bytes that any allocation occupies */
    MODULE_COST = 256 << 10 /* an estimate: the driver does not say */
};

typedef struct deferred_free {
    struct deferred_free *next;
    void *handle;
    slc_memory kind;
    bool is_module;
} deferred_free;

static void free_now(gpu_device *device, const deferred_free *unused) {
    if (unused->is_module)
        device->driver->module_unload(unused->handle);
    else
        device->driver->free(unused->kind, unused->handle);
}

static void defer(gpu_device *device, deferred_free unused, size_t size) {
    deferred_free *added = malloc(sizeof *added);
    if (!added) {
        free_now(device, &unused);
        return;
    }
    *added = unused;
    pthread_mutex_lock(&device->lock);
    added->next = device->deferred_frees;
    device->deferred_frees = added;
    atomic_fetch_add_explicit(&device->deferred_bytes, size > LEAST_COST ? size : LEAST_COST, memory_order_relaxed);
    pthread_mutex_unlock(&device->lock);
}

void gpu_defer_unload(gpu_device *device, void *module) {
    defer(device, (deferred_free){.handle = module, .is_module = true}, MODULE_COST);
}

bool gpu_free_deferred(gpu_device *device) {
    pthread_mutex_lock(&device->lock);
    deferred_free *first = device->deferred_frees;
    device->deferred_frees = NULL;
    atomic_store_explicit(&device->deferred_bytes, 0, memory_order_relaxed);
    pthread_mutex_unlock(&device->lock);
    bool any = first;
    for (deferred_free *each = first, *next; each; each = next) {
        next = each->next;
        free_now(device, each);
        free(each);
    }
    return any;
}

void gpu_free_deferred_if_due(gpu_device *device) {
    if (gpu_has_deferred_too_much(device) || !atomic_load_explicit(&device->marks, memory_order_relaxed))
        gpu_free_deferred(device);
}

static gpu_result try_allocate(gpu_device *device, slc_memory kind, size_t size, void **pointer) {
    const gpu_driver *driver = device->driver;
    if (kind != SLC_DEVICE_MEMORY || !device->pool) return driver->allocate(kind, size, pointer);
    gpu_result result = driver->pool_allocate(device->pool, size, device->pool_stream, pointer);
    if (result) return result;
    result = driver->stream_wait(device->pool_stream);
    if (result) driver->pool_free(*pointer, device->pool_stream);
    return result;
}

gpu_result gpu_take_memory(gpu_device *device, slc_memory kind, size_t size, void **pointer) {
    gpu_result result = try_allocate(device, kind, size, pointer);
    return gpu_can_retry(device, result) ? try_allocate(device, kind, size, pointer) : result;
}

/* Without concurrent access, the host faults on managed memory while any kernel runs, whatever that kernel uses.
 * Pinned memory is open to both sides at all times. */
static slc_memory driver_kind(const gpu_device *device, slc_memory kind) {
    return kind == SLC_SHARED_MEMORY && device->properties.locks_managed_memory ? SLC_HOST_MEMORY : kind;
}

static slc_status allocate(gpu_device *device, slc_memory kind, size_t size, bool may_wait, void **pointer) {
    /* Shared memory past the device's size is granted and can then hang it, and absurd sizes overflow in drivers. */
    if (size > (kind == SLC_HOST_MEMORY ? (size_t)1 << 46 : device->properties.memory))
        return fail(SLC_NO_MEMORY, "%s:%u cannot allocate %zu bytes: it has %zu", device->driver->name,
                    device->base.info.index, size, device->properties.memory);
    gpu_caller previous;
    slc_status status = gpu_enter(device, &previous);
    if (status) return status;
    if (may_wait) gpu_free_deferred_if_due(device);
    status = gpu_check(device, gpu_take_memory(device, driver_kind(device, kind), size, pointer), "allocate memory");
    gpu_leave(device, &previous);
    return status ? fail(status, "%s (%zu bytes)", error_message(), size) : SLC_OK;
}

static void release(gpu_device *device, slc_memory kind, void *pointer, size_t size, bool may_wait) {
    gpu_caller previous;
    if (!gpu_enter_to_free(device, &previous)) return;
    if (kind == SLC_DEVICE_MEMORY && device->pool)
        device->driver->pool_free(pointer, device->pool_stream);
    else
        defer(device, (deferred_free){.handle = pointer, .kind = driver_kind(device, kind)}, size);
    if (may_wait) gpu_free_deferred_if_due(device);
    gpu_leave(device, &previous);
}

slc_status gpu_buffer_allocate(backend_device *base, size_t size, void **address) {
    return allocate((gpu_device *)base, SLC_DEVICE_MEMORY, size, false, address);
}

void gpu_buffer_free(backend_device *base, void *address, size_t size) {
    release((gpu_device *)base, SLC_DEVICE_MEMORY, address, size, false);
}

slc_status gpu_allocate(backend_device *base, slc_memory kind, size_t size, void **pointer) {
    return allocate((gpu_device *)base, kind, size, true, pointer);
}

void gpu_free(backend_device *base, slc_memory kind, void *pointer, size_t size) {
    release((gpu_device *)base, kind, pointer, size, true);
}

slc_status gpu_unused_memory(backend_device *base, size_t *bytes) {
    gpu_device *device = (gpu_device *)base;
    gpu_caller previous;
    slc_status status = gpu_enter(device, &previous);
    if (status) return status;
    status = gpu_check(device, device->driver->unused_memory(bytes), "tell its free memory");
    gpu_leave(device, &previous);
    return status;
}

slc_status gpu_classify(backend_device *base, const void *pointer, address_kind *kind) {
    gpu_device *device = (gpu_device *)base;
    gpu_caller previous;
    int holder;
    slc_status status = gpu_enter(device, &previous);
    if (status) return status;
    status = gpu_check(device, device->driver->locate(pointer, kind, &holder), "tell what a pointer is");
    gpu_leave(device, &previous);
    return status;
}

bool gpu_reaches(gpu_device *device, const void *pointer) {
    int holder = -1;
    address_kind kind;
    if (device->has_siblings && device->driver->locate(pointer, &kind, &holder)) return false;
    return holder < 0 || holder == (int)device->base.info.index;
}
