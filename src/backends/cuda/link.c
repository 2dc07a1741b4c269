/* Order against another library's stream, through an event that is always recorded before anything waits for it.
 * A stream that waited for work not yet enqueued could deadlock: the driver makes module loads wait for every stream,
 * and streams share hardware queues. */
#include "backends/cuda/lane.h"

#include <stdlib.h>

struct backend_link {
    backend_link *next; /* among the device's free links */
    gpu_device *device;
    void *event;
    bool from_stream;
    bool is_recorded; /* by the lane. The core's lock orders this before gpu_link_follow. */
};

/* An event recorded or awaited in a capture would pull the lane into the other library's graph. */
static slc_status check_stream(gpu_device *device, void *stream) {
    bool is_capturing;
    slc_status status = gpu_check(device, device->driver->stream_is_capturing(stream, &is_capturing), "use the stream");
    if (status || !is_capturing) return status;
    return fail(SLC_INVALID,
                "%s, and a queue's commands cannot be part of that graph: link before or after the capture",
                (uintptr_t)stream > 1 ? "the stream is being captured" : "the null stream would join a stream capture");
}

static slc_status take(gpu_device *device, backend_link **link) {
    pthread_mutex_lock(&device->lock);
    *link = device->free_links;
    if (*link) device->free_links = (*link)->next;
    pthread_mutex_unlock(&device->lock);
    if (*link) return SLC_OK;
    void *event;
    slc_status status = gpu_check(device, device->driver->event_create(false, &event), "create an event");
    if (status) return status;
    *link = malloc(sizeof **link);
    if (*link) {
        **link = (backend_link){.device = device, .event = event};
        return SLC_OK;
    }
    device->driver->event_destroy(event);
    return fail_no_memory();
}

slc_status gpu_link_create(backend_device *base, bool from_stream, void *stream, backend_link **link) {
    gpu_device *device = (gpu_device *)base;
    gpu_caller previous;
    slc_status status = gpu_enter(device, &previous);
    if (status) return status;
    backend_link *made = NULL;
    status = check_stream(device, stream);
    if (!status) status = take(device, &made);
    if (!status) {
        made->from_stream = from_stream;
        made->is_recorded = false;
        if (from_stream)
            status = gpu_check(device, device->driver->event_record(made->event, stream), "follow the stream");
    }
    gpu_leave(device, &previous);
    if (!status)
        *link = made;
    else if (made)
        gpu_link_free(made);
    return status;
}

slc_status gpu_link_enqueue(backend_lane *lane, backend_link *link) {
    gpu_device *device = link->device;
    if (link->from_stream) {
        gpu_lane_expose(lane);
        return gpu_check(device, device->driver->stream_follow(lane->stream, link->event), "follow the stream");
    }
    slc_status status = gpu_lane_deliver(lane);
    if (!status) status = gpu_check(device, device->driver->event_record(link->event, lane->stream), "record an event");
    link->is_recorded = !status;
    return status;
}

slc_status gpu_link_follow(backend_link *link, void *stream) {
    if (!link->is_recorded) return SLC_OK;
    gpu_device *device = link->device;
    gpu_caller previous;
    slc_status status = gpu_enter(device, &previous);
    if (status) return status;
    status = check_stream(device, stream); /* a capture may have begun while the core waited */
    if (!status) status = gpu_check(device, device->driver->stream_follow(stream, link->event), "make the stream wait");
    gpu_leave(device, &previous);
    return status;
}

void gpu_link_free(backend_link *link) {
    gpu_device *device = link->device;
    pthread_mutex_lock(&device->lock);
    link->next = device->free_links;
    device->free_links = link;
    pthread_mutex_unlock(&device->lock);
}

void gpu_links_close(gpu_device *device) {
    for (backend_link *link = device->free_links, *next; link; link = next) {
        next = link->next;
        device->driver->event_destroy(link->event);
        free(link);
    }
}
