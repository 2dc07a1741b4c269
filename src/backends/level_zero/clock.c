/* Turns the device's ticks, which have few bits and wrap, into the host's time. */
#include "backends/level_zero/device.h"

#include "base/threads.h"

enum { COMPARISONS = 3, COMPARISON_LIFE = 200 * 1000 * 1000 /* ns, in which two crystals drift some 10 us apart */ };

static uint64_t mask_of(uint32_t bits) { return bits && bits < 64 ? ((uint64_t)1 << bits) - 1 : UINT64_MAX; }

/* The driver's own host time is of another clock, so ours is read around the call. The quickest call is the surest. */
static slc_status compare_clocks(zero_device *device) {
    uint64_t quickest = UINT64_MAX;
    for (int i = 0; i < COMPARISONS; i++) {
        uint64_t unused, tick, before = clock_now();
        slc_status status = ZE(zeDeviceGetGlobalTimestamps, device->handle, &unused, &tick);
        if (status) return status;
        uint64_t taken = clock_now() - before;
        if (taken >= quickest) continue;
        quickest = taken;
        device->known_tick = tick;
        device->known_time = before + taken / 2;
    }
    return SLC_OK;
}

slc_status zero_time_of(zero_device *device, uint64_t tick, uint64_t *nanoseconds) {
    pthread_mutex_lock(&device->clock_lock);
    slc_status status = clock_now() - device->known_time > COMPARISON_LIFE ? compare_clocks(device) : SLC_OK;
    uint64_t mask = mask_of(device->properties.timestampValidBits);
    uint64_t after = (tick - device->known_tick) & mask, before = (device->known_tick - tick) & mask;
    /* A tick can lie ahead only by the comparison's age. All the rest of the timer's period is the past. */
    if ((double)after * device->tick_nanoseconds <= 2.0 * COMPARISON_LIFE)
        *nanoseconds = device->known_time + (uint64_t)((double)after * device->tick_nanoseconds);
    else
        *nanoseconds = device->known_time - (uint64_t)((double)before * device->tick_nanoseconds);
    pthread_mutex_unlock(&device->clock_lock);
    return status;
}

uint64_t zero_widen_tick(const zero_device *device, uint64_t kernel_tick, uint64_t later_tick) {
    uint64_t mask =
        mask_of(device->properties.kernelTimestampValidBits) & mask_of(device->properties.timestampValidBits);
    return later_tick - ((later_tick - kernel_tick) & mask);
}
