/* Injected failures, and the report of a broken rule. The counts are relaxed, so that they order no two threads and
 * hide no race from ThreadSanitizer. */
#include "device.h"

#include <limits.h>
#include <stdio.h>

static const struct {
    const char *action;
    slc_status status;
    bool has_fallback; /* the core can run the same work another way, so a refusal changes no result */
} POINTS[SIMULATED_POINT_COUNT] = {
    [SIMULATED_ALLOCATE] = {"allocate memory", SLC_NO_MEMORY, false},
    [SIMULATED_BUILD] = {"build a module", SLC_BUILD_FAILED, false},
    [SIMULATED_LANE_CREATE] = {"create a lane", SLC_DEVICE_FAILED, false},
    [SIMULATED_ENQUEUE] = {"enqueue an operation", SLC_DEVICE_FAILED, false},
    [SIMULATED_FENCE] = {"add a fence", SLC_DEVICE_FAILED, false},
    [SIMULATED_MARK] = {"add a mark", SLC_DEVICE_FAILED, false},
    [SIMULATED_AWAIT] = {"await a mark", SLC_DEVICE_FAILED, false},
    [SIMULATED_PREPARE] = {"prepare work", SLC_UNSUPPORTED, true},
    [SIMULATED_PATCH] = {"patch prepared work", SLC_UNSUPPORTED, true},
    [SIMULATED_LAUNCH] = {"launch prepared work", SLC_DEVICE_FAILED, true},
    [SIMULATED_RUN] = {"run an operation", SLC_DEVICE_FAILED, false},
};

static struct { _Atomic uint64_t visits, failures, fails_from, fails_until; } counts[SIMULATED_POINT_COUNT];
static atomic_size_t memory_limit = SIZE_MAX;
static _Atomic uint32_t paused;

#define READ(variable) atomic_load_explicit(&(variable), memory_order_relaxed)

void sim_report_violation(const char *rule) {
    fprintf(stderr, "simulated: the core has broken a rule of backend.h: %s\n", rule);
    abort();
}

slc_status sim_visit(sim_device *device, simulated_point point) {
    uint64_t visit = atomic_fetch_add_explicit(&counts[point].visits, 1, memory_order_relaxed);
    bool fails = visit >= READ(counts[point].fails_from) && visit < READ(counts[point].fails_until);
    if (POINTS[point].has_fallback && device->refusal_period) fails |= !sim_random(device, device->refusal_period);
    if (!fails) return SLC_OK;
    atomic_fetch_add_explicit(&counts[point].failures, 1, memory_order_relaxed);
    return fail(POINTS[point].status, "simulated:%u could not %s: injected failure", device->base.info.index,
                POINTS[point].action);
}

size_t sim_memory_limit(void) { return READ(memory_limit); }

void sim_wait_while_paused(void) {
    while (READ(paused)) word_wait(&paused, 1, FOREVER);
}

void simulated_fail(simulated_point point, uint32_t granted, uint32_t count) {
    uint64_t from = counts[point].visits + granted;
    counts[point].fails_until = 0;
    counts[point].fails_from = from;
    counts[point].fails_until = from + count;
}

uint64_t simulated_visits(simulated_point point) { return READ(counts[point].visits); }

uint64_t simulated_failures(simulated_point point) { return READ(counts[point].failures); }

void simulated_limit_memory(size_t bytes) { memory_limit = bytes; }

void simulated_pause(bool is_paused) {
    paused = is_paused;
    word_wake(&paused, INT_MAX);
}

void simulated_reset(void) {
    for (size_t point = 0; point < SIMULATED_POINT_COUNT; point++) {
        counts[point].fails_until = 0;
        counts[point].visits = counts[point].failures = 0;
    }
    simulated_limit_memory(SIZE_MAX);
    simulated_pause(false);
}
