/* A CUDA or HIP device: its primary context, which it retains at first use, and what its lanes share. */
#ifndef SLUICE_BACKENDS_CUDA_DEVICE_H
#define SLUICE_BACKENDS_CUDA_DEVICE_H

#include "backends/cuda/driver.h"
#include "backends/cuda/rules.h"

typedef enum gpu_builtin { BUILTIN_COPY, BUILTIN_FILL, BUILTIN_TAG, BUILTIN_STAMP, BUILTIN_COUNT } gpu_builtin;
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
    void *pool;        /* or NULL */
    void *pool_stream; /* never carries work */
    void *builtin_module;
    gpu_function builtins[BUILTIN_COUNT];

    /* Marks that exist. Relaxed: the count only tells when waiting for the device is likely to be cheap. */
    _Atomic size_t marks;

    /* Never held across a call of the driver. */
    pthread_mutex_t lock;
    struct deferred_free *deferred_frees;
    _Atomic size_t deferred_bytes; /* also read without the lock, as a hint */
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
slc_status gpu_start(backend_device *base);
void gpu_close(backend_device *base);

/* The calling thread's own state in the driver, which gpu_leave puts back. */
typedef struct gpu_caller {
    void *context;
    int capture_mode;
} gpu_caller;

/* These bracket every use of the driver, and may nest. The first starts the device if this is its first use, makes its
 * context current, and relaxes the thread's capture mode so that no call invalidates another library's stream capture.
 * It fails once the process is exiting: the caller must then leave the driver's objects alone. */
slc_status gpu_enter(gpu_device *device, gpu_caller *previous);
void gpu_leave(gpu_device *device, const gpu_caller *previous);
/* For frees, which must go ahead even if the context cannot be made current. Gives false only at exit. Otherwise
 * gpu_leave follows. */
bool gpu_enter_to_free(gpu_device *device, gpu_caller *previous);
/* For a thread of sluice's own, inside another's gpu_enter or at exit. Nothing is put back. */
gpu_result gpu_attach_thread(gpu_device *device);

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
void gpu_free(backend_device *base, slc_memory kind, void *pointer, size_t size);
slc_status gpu_unused_memory(backend_device *base, size_t *bytes);
slc_status gpu_classify(backend_device *base, const void *pointer, address_kind *kind);

enum { DEFERRED_LIMIT = 32 << 20 /* bytes. Past this, frees wait for the device. */ };

static inline bool gpu_has_deferred_too_much(gpu_device *device) {
    return atomic_load_explicit(&device->deferred_bytes, memory_order_relaxed) > DEFERRED_LIMIT;
}

/* The rest need the context to be current. */

/* Whether this device's kernels can use the memory: all but another device's own. */
bool gpu_reaches(gpu_device *device, const void *pointer);
/* Allocates. If memory is short, it first carries out the deferred frees. */
gpu_result gpu_take_memory(gpu_device *device, slc_memory kind, size_t size, void **pointer);
void gpu_defer_unload(gpu_device *device, void *module);
/* Carries out the deferred frees, which waits for the device. Returns whether there were any. */
bool gpu_free_deferred(gpu_device *device);
/* Likewise, but only if the device is idle or they have passed DEFERRED_LIMIT. */
void gpu_free_deferred_if_due(gpu_device *device);

/* Whether a call that gave `result` ran out of memory, and some has now been freed. */
static inline bool gpu_can_retry(gpu_device *device, gpu_result result) {
    return result == GPU_NO_MEMORY && gpu_free_deferred(device);
}

/* ---- clock.c: the time of an event on the host's clock. The context must be current. ---- */

/* Before recording an event whose time will be asked. */
slc_status gpu_clock_prepare(gpu_device *device);
slc_status gpu_clock_read(gpu_device *device, void *event, uint64_t *nanoseconds);
void gpu_clock_close(gpu_device *device);

#endif
