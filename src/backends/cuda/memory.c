/* Device memory comes from the driver's stream-ordered pool, where there is one. The pool's stream never
 * carries work, so waiting for it costs nothing, and makes an allocation good on every lane. */
#include "backends/cuda/device.h"

#include <stdlib.h>

/* Something whose freeing is put off. */
typedef struct gpu_grave {
    struct gpu_grave *next;
    void *handle;
    slc_memory kind;
    bool is_module;
} gpu_grave;

static void destroy(gpu_device *device, const gpu_grave *grave) {
    if (grave->is_module)
        device->driver->module_unload(grave->handle);
    else
        device->driver->free(grave->kind, grave->handle);
}

static void bury(gpu_device *device, gpu_grave dead) {
    gpu_grave *grave = malloc(sizeof *grave);
    if (!grave) {
        destroy(device, &dead);
        return;
    }
    *grave = dead;
    pthread_mutex_lock(&device->lock);
    grave->next = device->graves;
    device->graves = grave;
    pthread_mutex_unlock(&device->lock);
}

bool gpu_clear_graves(gpu_device *device, bool regardless) {
    if (!regardless && (atomic_load_explicit(&device->marks, memory_order_relaxed) ||
                        atomic_load_explicit(&device->links, memory_order_relaxed)))
        return false;
    pthread_mutex_lock(&device->lock);
    gpu_grave *grave = device->graves;
    device->graves = NULL;
    pthread_mutex_unlock(&device->lock);
    bool any = grave;
    while (grave) {
        gpu_grave *next = grave->next;
        destroy(device, grave);
        free(grave);
        grave = next;
    }
    return any;
}

void gpu_bury_module(gpu_device *device, void *module) {
    bury(device, (gpu_grave){.handle = module, .is_module = true});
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

static slc_status allocate(gpu_device *device, slc_memory kind, size_t size, bool quick, void **pointer) {
    /* Shared memory past the device's size is granted and can then hang it, and absurd sizes overflow in drivers. */
    if (size > (kind == SLC_HOST_MEMORY ? (size_t)1 << 46 : device->properties.memory))
        return fail(SLC_NO_MEMORY, "%s:%u cannot allocate %zu bytes: it has %zu", device->driver->name,
                    device->base.info.index, size, device->properties.memory);
    void *previous;
    slc_status status = gpu_enter(device, &previous);
    if (status) return status;
    if (!quick) gpu_clear_graves(device, false);
    gpu_result result = try_allocate(device, kind, size, pointer);
    /* A wait is better than running out, unless a link may be holding a stream until this thread goes on. */
    if (result == GPU_NO_MEMORY &&
        gpu_clear_graves(device, !atomic_load_explicit(&device->links, memory_order_relaxed)))
        result = try_allocate(device, kind, size, pointer);
    gpu_leave(device, previous);
    status = gpu_check(device, result, "allocate memory");
    return status ? fail(status, "%s (%zu bytes)", error_message(), size) : SLC_OK;
}

static void release(gpu_device *device, slc_memory kind, void *pointer, bool quick) {
    void *previous;
    bool entered = !gpu_enter(device, &previous);
    if (kind == SLC_DEVICE_MEMORY && device->pool)
        device->driver->pool_free(pointer, device->pool_stream);
    else
        bury(device, (gpu_grave){.handle = pointer, .kind = kind});
    if (!entered) return;
    if (!quick) gpu_clear_graves(device, false);
    gpu_leave(device, previous);
}

slc_status gpu_buffer_allocate(backend_device *base, size_t size, void **address) {
    return allocate((gpu_device *)base, SLC_DEVICE_MEMORY, size, true, address);
}

void gpu_buffer_free(backend_device *base, void *address, size_t size) {
    (void)size;
    release((gpu_device *)base, SLC_DEVICE_MEMORY, address, true);
}

slc_status gpu_allocate(backend_device *base, slc_memory kind, size_t size, void **pointer) {
    return allocate((gpu_device *)base, kind, size, false, pointer);
}

void gpu_free(backend_device *base, slc_memory kind, void *pointer) {
    release((gpu_device *)base, kind, pointer, false);
}

slc_status gpu_classify(backend_device *base, const void *pointer, address_kind *kind) {
    gpu_device *device = (gpu_device *)base;
    void *previous;
    int holder;
    slc_status status = gpu_enter(device, &previous);
    if (status) return status;
    status = gpu_check(device, device->driver->locate(pointer, kind, &holder), "tell what a pointer is");
    gpu_leave(device, previous);
    return status;
}

bool gpu_reaches(gpu_device *device, const void *pointer) {
    int holder = -1;
    address_kind kind;
    if (device->has_siblings && device->driver->locate(pointer, &kind, &holder)) return false;
    return holder < 0 || holder == (int)device->base.info.index;
}
