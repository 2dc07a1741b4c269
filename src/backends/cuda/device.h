/* A CUDA or HIP device: its primary context, which it retains at first use, and what its lanes share.
 *
 * Freeing pinned memory or a module makes the driver wait for every stream. So that no queue is held up
 * by another's kernel, those are put off until the device has nothing in flight. */
#ifndef SLUICE_BACKENDS_CUDA_DEVICE_H
#define SLUICE_BACKENDS_CUDA_DEVICE_H

#include "backends/cuda/driver.h"
#include "backends/cuda/rules.h"

typedef enum gpu_builtin { BUILTIN_COPY, BUILTIN_FILL, BUILTIN_WAIT, BUILTIN_TAG, BUILTIN_COUNT } gpu_builtin;
enum { STAGE_CLASSES = 11 /* sizes that double, up to STAGE_LIMIT */ };

typedef struct gpu_device {
    backend_device base;
    const gpu_driver *driver;
    gpu_properties properties;
    gpu_rules rules;
    cache *cache;
    bool has_siblings; /* the driver has other devices, whose memory this one's kernels may not reach */

    /* Set under `start_lock`, and constant once `started` is: its release pairs with gpu_enter's acquire. */
    pthread_mutex_t start_lock;
    atomic_bool started;
    void *context;
    void *pool, *pool_stream; /* or NULL */
    void *builtin_module;
    gpu_function builtins[BUILTIN_COUNT];

    /* Marks and links that exist. Relaxed: they only tell when waiting for the device is likely to be cheap. */
    _Atomic size_t marks, links;

    /* Never held across a call of the driver. */
    pthread_mutex_t lock;
    struct gpu_grave *graves;
    struct stage *free_stages[STAGE_CLASSES];
    struct stage_slab *slabs; /* the newest first */
    struct feeder *free_feeders;
    backend_link *free_links;

    pthread_mutex_t side_lock; /* for capturing on `side_stream`, or uploading a graph */
    void *side_stream;

    pthread_mutex_t clock_lock;
    struct gpu_clock {
        void *stream, *anchor, *spare; /* the anchor is an event... */
        uint64_t anchor_time;          /* ...that was reached at this time of the host's */
        uint64_t tried;
    } clock;
} gpu_device;

slc_status gpu_discover(const backend *table, const gpu_driver *driver, const backend_options *options,
                        backend_device *devices[BACKEND_MAX_DEVICES], size_t *count);
void gpu_close(backend_device *base);

/* Starts the device if this is its first use, and makes its context current until gpu_leave. */
slc_status gpu_enter(gpu_device *device, void **previous);
void gpu_leave(gpu_device *device, void *previous);

/* Sets a message of the form "cuda:0 could not WHAT: CUDA_ERROR_...". */
void gpu_complain(const gpu_device *device, gpu_result result, const char *what) __attribute__((cold));

static inline slc_status gpu_check(const gpu_device *device, gpu_result result, const char *what) {
    if (!result) return SLC_OK;
    gpu_complain(device, result, what);
    return result == GPU_NO_MEMORY ? SLC_NO_MEMORY : SLC_DEVICE_FAILED;
}

/* ---- memory.c ---- */

slc_status gpu_buffer_allocate(backend_device *base, size_t size, void **address);
void gpu_buffer_free(backend_device *base, void *address, size_t size);
slc_status gpu_allocate(backend_device *base, slc_memory kind, size_t size, void **pointer);
void gpu_free(backend_device *base, slc_memory kind, void *pointer);
slc_status gpu_classify(backend_device *base, const void *pointer, address_kind *kind);

/* The rest need the context to be current. */
bool gpu_reaches(gpu_device *device, const void *pointer);
/* Unloads a module once that is cheap. */
void gpu_bury_module(gpu_device *device, void *module);
/* Frees what was put off, if the device is idle or `regardless`. Returns whether there was any. */
bool gpu_clear_graves(gpu_device *device, bool regardless);

/* ---- clock.c: the time of an event on the host's clock. The context must be current. ---- */

/* Before recording an event whose time will be asked. */
slc_status gpu_clock_prepare(gpu_device *device);
slc_status gpu_clock_read(gpu_device *device, void *event, uint64_t *nanoseconds);
void gpu_clock_close(gpu_device *device);

#endif
