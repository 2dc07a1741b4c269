/* A driver gives only the time between two events, as a float. So the device keeps an anchor, an event
 * whose time on the host is known, and renews it before the float's precision or the clocks' drift shows. */
#include "backends/cuda/device.h"
#include "base/threads.h"

enum { ANCHOR_LIFE = 50000000, PATIENCE = 200000 /* ns */, TRIES = 4 };

/* The host sees an event a little late, and least so in the try that took the shortest time. */
static gpu_result renew(gpu_device *device) {
    const gpu_driver *driver = device->driver;
    struct gpu_clock *clock = &device->clock;
    gpu_result result = clock->stream ? GPU_OK : driver->stream_create(true, &clock->stream);
    if (!result && !clock->anchor) result = driver->event_create(true, &clock->anchor);
    if (!result && !clock->spare) result = driver->event_create(true, &clock->spare);
    uint64_t shortest = FOREVER;
    for (int i = 0; !result && i < TRIES; i++) {
        uint64_t before = clock_now(), after;
        result = driver->event_record(clock->spare, clock->stream);
        if (result) break;
        do {
            result = driver->event_query(clock->spare);
            after = clock_now();
        } while (result == GPU_NOT_READY && (!clock->anchor_time || after - before < PATIENCE));
        if (result || after - before >= shortest) continue;
        shortest = after - before;
        void *old = clock->anchor;
        clock->anchor = clock->spare;
        clock->spare = old;
        clock->anchor_time = after;
    }
    clock->tried = clock_now();
    return result == GPU_NOT_READY ? GPU_OK : result; /* on a busy device the old anchor serves */
}

slc_status gpu_clock_prepare(gpu_device *device) {
    pthread_mutex_lock(&device->clock_lock);
    bool fresh = device->clock.anchor_time && clock_now() - device->clock.tried < ANCHOR_LIFE;
    gpu_result result = fresh ? GPU_OK : renew(device);
    pthread_mutex_unlock(&device->clock_lock);
    return gpu_check(device, result, "read its clock");
}

slc_status gpu_clock_read(gpu_device *device, void *event, uint64_t *nanoseconds) {
    float milliseconds = 0;
    pthread_mutex_lock(&device->clock_lock);
    gpu_result result = device->driver->event_elapsed(device->clock.anchor, event, &milliseconds);
    uint64_t time = device->clock.anchor_time + (uint64_t)(int64_t)((double)milliseconds * 1e6);
    pthread_mutex_unlock(&device->clock_lock);
    uint64_t now = clock_now();
    *nanoseconds = time < now ? time : now;
    return gpu_check(device, result, "time an event");
}

void gpu_clock_close(gpu_device *device) {
    if (device->clock.anchor) device->driver->event_destroy(device->clock.anchor);
    if (device->clock.spare) device->driver->event_destroy(device->clock.spare);
    if (device->clock.stream) device->driver->stream_destroy(device->clock.stream);
}
