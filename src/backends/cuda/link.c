/* Order against another library's stream. An event serves where it is recorded before it is waited for.
 * A stream that must follow work which the lane has not been given yet waits for a flag instead. */
#include "backends/cuda/lane.h"

#include <stdlib.h>

struct backend_link {
    gpu_device *device;
    backend_link *next;
    void *event;
    /* The flag only counts up, from one use of the link to the next, so a stream that is slow to look misses nothing.
     */
    stage *word;
    uint32_t value;
    bool from_stream;
    atomic_bool recorded; /* its release pairs with the acquire in gpu_link_follow */
};

static slc_status complete(backend_link *link) {
    gpu_device *device = link->device;
    if (!link->word) {
        slc_status status = gpu_stage_take(device, 0, &link->word);
        if (status) return status;
        atomic_store_explicit(link->word->flag, link->value - 1, memory_order_relaxed);
    }
    return gpu_check(device, link->event ? GPU_OK : device->driver->event_create(false, &link->event),
                     "create an event");
}

slc_status gpu_link_create(backend_device *base, bool from_stream, void *stream, backend_link **link) {
    gpu_device *device = (gpu_device *)base;
    void *previous;
    slc_status status = gpu_enter(device, &previous);
    if (status) return status;
    pthread_mutex_lock(&device->lock);
    backend_link *made = device->free_links;
    if (made) device->free_links = made->next;
    pthread_mutex_unlock(&device->lock);
    if (!made && !(made = calloc(1, sizeof *made))) {
        gpu_leave(device, previous);
        return fail_no_memory();
    }
    atomic_fetch_add_explicit(&device->links, 1, memory_order_relaxed);
    made->device = device;
    made->from_stream = from_stream;
    made->value++;
    atomic_store_explicit(&made->recorded, false, memory_order_relaxed);
    status = complete(made);
    if (!status && from_stream)
        status = gpu_check(device, device->driver->event_record(made->event, stream), "follow the stream");
    gpu_leave(device, previous);
    if (status)
        gpu_link_free(made);
    else
        *link = made;
    return status;
}

slc_status gpu_link_enqueue(backend_lane *lane, backend_link *link) {
    gpu_device *device = link->device;
    const gpu_driver *driver = device->driver;
    if (link->from_stream) {
        gpu_lane_expose(lane);
        return gpu_check(device, driver->stream_follow(lane->stream, link->event), "follow the stream");
    }
    slc_status status = gpu_lane_deliver(lane);
    if (status) return status;
    builtin_space space;
    gpu_launch open = gpu_builtin_copy(device, &(gpu_box){0}, link->word->flag, link->value, &space);
    gpu_result result = driver->event_record(link->event, lane->stream);
    atomic_store_explicit(&link->recorded, !result, memory_order_release);
    return gpu_check(device, result ? result : driver->launch(lane->stream, &open, false), "let the stream go");
}

slc_status gpu_link_follow(backend_link *link, void *stream) {
    gpu_device *device = link->device;
    const gpu_driver *driver = device->driver;
    void *previous;
    slc_status status = gpu_enter(device, &previous);
    if (status) return status;
    gpu_result result = GPU_NOT_SUPPORTED;
    if (atomic_load_explicit(&link->recorded, memory_order_acquire))
        result = driver->stream_follow(stream, link->event);
    else if (driver->word_wait)
        result = driver->word_wait(stream, (void *)link->word->flag, link->value);
    if (result == GPU_NOT_SUPPORTED) {
        builtin_space space;
        gpu_launch wait = gpu_builtin_wait(device, link->word->flag, link->value, &space);
        result = driver->launch(stream, &wait, false);
    }
    gpu_leave(device, previous);
    return gpu_check(device, result, "make the stream wait");
}

void gpu_link_free(backend_link *link) {
    gpu_device *device = link->device;
    if (link->word) atomic_store_explicit(link->word->flag, link->value, memory_order_release);
    atomic_fetch_sub_explicit(&device->links, 1, memory_order_relaxed);
    pthread_mutex_lock(&device->lock);
    link->next = device->free_links;
    device->free_links = link;
    pthread_mutex_unlock(&device->lock);
}

void gpu_links_close(gpu_device *device) {
    for (backend_link *link = device->free_links, *next; link; link = next) {
        next = link->next;
        if (link->event) device->driver->event_destroy(link->event);
        gpu_stage_drop(device, link->word);
        free(link);
    }
}
