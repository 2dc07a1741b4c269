/* A Level Zero device, and the entries of the back end's table, grouped by the file that has them. */
#ifndef SLUICE_BACKENDS_LEVEL_ZERO_DEVICE_H
#define SLUICE_BACKENDS_LEVEL_ZERO_DEVICE_H

#include "backends/backend.h"
#include "backends/level_zero/events.h"

/* One for a driver's devices, so that each can reach the others' pointers. */
typedef struct zero_context {
    ze_context_handle_t handle;
    atomic_uint references;
    /* How often memory has been freed. A list refers to allocations, not to addresses, so it is stale
     * after a free even if the same address is handed out again. Relaxed: the core orders the two. */
    _Atomic uint64_t frees;
} zero_context;

typedef enum engine_kind { ENGINE_COMPUTE, ENGINE_COPY, ENGINE_KINDS } engine_kind;

typedef struct engine_group {
    uint32_t ordinal, count; /* none, where the device has no such engine */
    size_t max_pattern_size;
} engine_group;

typedef struct zero_device {
    backend_device base;
    zero_context *context;
    ze_device_handle_t handle;
    cache *cache;
    uint32_t driver_version;
    bool rounds_correctly; /* it can divide floats and take their roots so */
    ze_device_properties_t properties;
    ze_device_compute_properties_t limits;
    engine_group engines[ENGINE_KINDS];
    bool has_in_order_lists, has_shared_memory;
    atomic_uint lanes_made; /* spreads lanes over engines */
    event_pool events;
    pthread_mutex_t channels_lock;
    struct channel *channels; /* that are open; under that lock */

    double tick_nanoseconds;
    pthread_mutex_t clock_lock;
    uint64_t known_tick, known_time; /* one moment on both clocks; under `clock_lock` */
} zero_device;

static inline zero_device *zero_device_of(backend_device *device) { return (zero_device *)device; }

/* ---- memory.c ---- */
slc_status zero_buffer_allocate(backend_device *device, size_t size, void **address);
void zero_buffer_free(backend_device *device, void *address, size_t size);
slc_status zero_allocate(backend_device *device, slc_memory kind, size_t size, void **pointer);
void zero_free(backend_device *device, slc_memory kind, void *pointer, size_t size);
slc_status zero_classify(backend_device *device, const void *pointer, address_kind *kind);

/* ---- clock.c ---- */
/* The CLOCK_MONOTONIC time of a recent reading of the device's global timer. */
slc_status zero_time_of(zero_device *device, uint64_t tick, uint64_t *nanoseconds);
/* Widens a kernel's timestamp, which has fewer bits, by a later reading of the global timer. */
uint64_t zero_widen_tick(const zero_device *device, uint64_t kernel_tick, uint64_t later_tick);

/* ---- module.c ---- */
slc_status zero_build(backend_device *device, const backend_source *source, backend_module **module);
slc_status zero_find_kernel(backend_module *module, const char *name, const lang_kernel *checked,
                            backend_kernel **kernel);
void zero_module_free(backend_module *module);

/* ---- prepared.c ---- */
slc_status zero_prepare(backend_device *device, const work *nodes, backend_prepared **prepared);
slc_status zero_patch(backend_prepared *prepared, uint32_t index, const operation *changed);
slc_status zero_launch(backend_lane *lane, backend_prepared *prepared);
slc_status zero_node_times(backend_prepared *prepared, uint32_t index, slc_times *times);
void zero_prepared_free(backend_prepared *prepared);

#endif
