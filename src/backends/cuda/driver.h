/* What CUDA and HIP have in common, as one table in neither's types. cuda_driver.c and hip_driver.c
 * fill it and decide nothing; the rest of this folder is the back end, and sees no vendor's header.
 * Entries give the driver's own result, whose numbers the two share, and set no message. */
#ifndef SLUICE_BACKENDS_CUDA_DRIVER_H
#define SLUICE_BACKENDS_CUDA_DRIVER_H

#include "backends/gate.h"

typedef int gpu_result;
enum {
    GPU_OK = 0,
    GPU_NO_MEMORY = 2,
    GPU_NOT_FOUND = 500,
    GPU_NOT_READY = 600,
    GPU_NOT_SUPPORTED = 801,
    GPU_CAPTURING = 900
};

enum { GPU_CAPTURE_RELAXED = 2 }; /* the capture mode in which a thread's calls never invalidate a capture */

typedef struct gpu_properties {
    char name[256];
    char architecture[256]; /* sm_90, gfx90a */
    size_t memory;
    int units, unit_threads; /* multiprocessors, and the threads that each holds at once */
    int max_group_size, max_group[3], max_grid[3], local_memory, max_pitch, clock_khz;
    uint32_t vendor_id;
    uint64_t max_items; /* work-items in one dimension of a grid */
    bool has_pools, has_dependent_launch;
    /* The host may touch managed memory only while no kernel runs, and only once a call of the driver has shown that.
     * So it is on WSL and on some Jetsons. */
    bool locks_managed_memory;
} gpu_properties;

/* A module's kernel, ready to launch. */
typedef struct gpu_function {
    void *handle;
    int max_group_size, local_size;
} gpu_function;

typedef struct gpu_launch {
    void *function;
    uint32_t grid[3], group[3], local_size;
    void **arguments; /* the address of each, read during the call */
} gpu_launch;

/* Rows of bytes to copy. One row needs no pitches. */
typedef struct gpu_box {
    void *to;
    const void *from;
    size_t row_size, rows, to_pitch, from_pitch;
} gpu_box;

typedef enum gpu_node_kind {
    GPU_NODE_EMPTY,
    GPU_NODE_LAUNCH,
    GPU_NODE_COPY,
    GPU_NODE_GRAPH,
    GPU_NODE_EVENT
} gpu_node_kind;

typedef struct gpu_node {
    gpu_node_kind kind;
    gpu_launch launch;
    gpu_box copy; /* of one row */
    void *handle; /* the graph or the event */
} gpu_node;

/* Called on a thread of the driver's, unless the stream has failed. It must not call the driver. */
typedef struct gpu_callback {
    void (*function)(struct gpu_callback *self);
} gpu_callback;

enum gpu_source_trait {
    SOURCE_FAST_MATH = 1,
    SOURCE_INCLUDES = 2, /* and so may want the toolkit's own headers */
    SOURCE_EMITTED = 4,
    SOURCE_FLUSHES_SUBNORMALS = 8
};

/* NVRTC or hipRTC. It works with no GPU. */
typedef struct gpu_compiler {
    /* Any number of times. The other entries need it to have succeeded. The first call chooses among the installed
     * versions by the oldest architecture that is wanted, which may be NULL. */
    slc_status (*load)(const char *oldest_architecture);
    /* The loaded library's version and path. */
    const char *(*identity)(void);
    /* Adds the options for that architecture, each with its NUL. */
    void (*options)(const char *architecture, unsigned traits, text *options);
    const char *(*error_name)(gpu_result result);
    gpu_result (*create)(const char *source, const char *path, void **program);
    gpu_result (*add_name)(void *program, const char *expression);
    gpu_result (*compile)(void *program, int count, const char **options);
    gpu_result (*lowered_name)(void *program, const char *expression, const char **symbol);
    /* With `bytes` NULL these give the size. */
    gpu_result (*log)(void *program, char *bytes, size_t *size);
    gpu_result (*code)(void *program, char *bytes, size_t *size);
    void (*destroy)(void *program);
    /* Optional. SLC_NO_DEVICE if the architecture is too old for it. */
    slc_status (*check)(const char *architecture);
} gpu_compiler;

typedef struct gpu_driver {
    const char *name;
    lang_target target;
    const gpu_compiler *compiler;
    driver_gate *gate;
    const char *(*error_name)(gpu_result result);

    /* Devices. After these, every entry needs a context to be current. */
    gpu_result (*device_count)(int *count);
    gpu_result (*describe)(int ordinal, gpu_properties *properties);
    gpu_result (*context_retain)(int ordinal, void **context);
    gpu_result (*context_release)(int ordinal);
    gpu_result (*context_get)(void **context);
    gpu_result (*context_set)(void *context);
    /* Sets the calling thread's stream capture mode, and gives the one that it had. */
    gpu_result (*capture_mode_exchange)(int *mode);

    /* Memory. `free` waits for the whole device. The pool's entries are for devices that have pools. */
    gpu_result (*allocate)(slc_memory kind, size_t size, void **pointer);
    gpu_result (*free)(slc_memory kind, void *pointer);
    gpu_result (*unused_memory)(size_t *bytes);
    gpu_result (*pool_create)(int ordinal, uint64_t keep, void **pool);
    gpu_result (*pool_destroy)(void *pool);
    gpu_result (*pool_allocate)(void *pool, size_t size, void *stream, void **pointer);
    gpu_result (*pool_free)(void *pointer, void *stream);
    /* `ordinal` receives the device that holds it, or -1 if every device can reach it. */
    gpu_result (*locate)(const void *pointer, address_kind *kind, int *ordinal);

    /* Modules. Loading and unloading may wait for the whole device. */
    gpu_result (*module_load)(const void *image, char *log, size_t log_size, void **module);
    gpu_result (*module_unload)(void *module);
    /* Optional. Grows the context's buffer for printf to `size` bytes, which is too late once a kernel has printed. */
    gpu_result (*printf_reserve)(size_t size);
    /* Loads it now, and lets it use all of `local_memory`. */
    gpu_result (*function)(void *module, const char *symbol, int local_memory, gpu_function *function);
    /* GPU_NOT_FOUND past the last, or GPU_NOT_SUPPORTED. */
    gpu_result (*parameter_size)(void *function, size_t index, size_t *size);

    /* Streams, which never synchronize with the null stream, and events. */
    gpu_result (*stream_create)(bool urgent, void **stream);
    gpu_result (*stream_destroy)(void *stream);
    gpu_result (*stream_query)(void *stream);
    gpu_result (*stream_wait)(void *stream);
    gpu_result (*stream_follow)(void *stream, void *event);
    /* Also true for the null stream, while using that would invalidate a capture. */
    gpu_result (*stream_is_capturing)(void *stream, bool *is_capturing);
    gpu_result (*event_create)(bool timed, void **event);
    gpu_result (*event_destroy)(void *event);
    gpu_result (*event_record)(void *event, void *stream);
    gpu_result (*event_query)(void *event);
    gpu_result (*event_wait)(void *event);
    gpu_result (*event_elapsed)(void *from, void *to, float *milliseconds);

    /* Work on a stream. A `dependent` launch may start before the kernel ahead of it has ended. */
    gpu_result (*launch)(void *stream, const gpu_launch *launch, bool dependent);
    gpu_result (*copy)(void *stream, const gpu_box *box);
    gpu_result (*call)(void *stream, gpu_callback *callback);
    /* Optional, on pinned memory. */
    gpu_result (*word_write)(void *stream, void *word, uint32_t value);

    /* Graphs. A `dependent` node is a launch after one other launch. */
    gpu_result (*graph_create)(void **graph);
    gpu_result (*graph_destroy)(void *graph);
    gpu_result (*graph_add)(void *graph, const gpu_node *node, void *const *after, size_t count, bool dependent,
                            void **handle);
    /* With `nodes` NULL it gives the count. */
    gpu_result (*graph_nodes)(void *graph, void **nodes, size_t *count);
    /* Whether it is a kernel, a memset or empty, and so cannot touch pageable memory. */
    bool (*node_stays_on_device)(void *node);
    gpu_result (*capture_begin)(void *stream);
    gpu_result (*capture_end)(void *stream, void **graph);
    gpu_result (*executable_create)(void *graph, void **executable);
    gpu_result (*executable_upload)(void *executable, void *stream); /* optional */
    gpu_result (*executable_destroy)(void *executable);
    gpu_result (*executable_set)(void *executable, void *handle, const gpu_node *node);
    gpu_result (*executable_launch)(void *executable, void *stream);
} gpu_driver;

/* The entries that both drivers have, under the same names. */
#define GPU_DRIVER_ENTRIES                                                                                             \
    .error_name = error_name, .device_count = device_count, .describe = describe, .context_retain = context_retain,    \
    .context_release = context_release, .context_get = context_get, .context_set = context_set, .allocate = allocate,  \
    .free = free_memory, .locate = locate, .module_load = module_load, .module_unload = module_unload,                 \
    .function = get_function, .parameter_size = parameter_size, .stream_create = stream_create,                        \
    .stream_destroy = stream_destroy, .stream_query = stream_query, .stream_wait = stream_wait,                        \
    .stream_follow = stream_follow, .event_create = event_create, .event_destroy = event_destroy,                      \
    .event_record = event_record, .event_query = event_query, .event_wait = event_wait,                                \
    .event_elapsed = event_elapsed, .launch = launch_kernel, .copy = copy, .call = call_on_host,                       \
    .graph_create = graph_create, .graph_destroy = graph_destroy, .graph_add = graph_add, .graph_nodes = graph_nodes,  \
    .node_stays_on_device = node_stays_on_device, .capture_begin = capture_begin, .capture_end = capture_end,          \
    .executable_create = executable_create, .executable_destroy = executable_destroy,                                  \
    .executable_set = executable_set, .executable_launch = executable_launch,                                          \
    .capture_mode_exchange = capture_mode_exchange, .stream_is_capturing = stream_is_capturing,                        \
    .unused_memory = unused_memory

extern const gpu_compiler cuda_compiler, hip_compiler;

extern driver_gate cuda_gate, hip_gate;

/* Each loads and starts its driver, once in a process, or gives SLC_NO_DEVICE and the reason. */
slc_status cuda_driver_load(const gpu_driver **driver);
slc_status hip_driver_load(const gpu_driver **driver);

#endif
