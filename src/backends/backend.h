/* The whole contract between the core and a back end. Ordering, coherence, batching and replay are
 * the core's; a back end allocates, compiles, runs, prepares, patches and reports progress.
 *
 * Every back end fills in a `backend`, and one of two more tables for running work. A driver has a `lane_table`: the
 * core fills in-order lists, and polls them. A thread pool has a `pool_table`: it takes dependency graphs, and calls
 * the core back as their nodes end.
 *
 * A failing entry sets the error message. Any thread may call any entry, so one that needs a
 * current context sets it, and puts the caller's back. Entries marked "quick" are called with core
 * locks held, and must not wait for the device. */
#ifndef SLUICE_BACKENDS_BACKEND_H
#define SLUICE_BACKENDS_BACKEND_H

#include "backends/operation.h"
#include "base/cache.h"
#include "lang/fused.h"

#include <pthread.h>

typedef struct backend backend;
typedef struct backend_lane backend_lane;
typedef struct backend_mark backend_mark;
typedef struct backend_module backend_module;
typedef struct backend_timer backend_timer;

enum { BACKEND_MAX_DEVICES = 62, COUNTER_COUNT = SLC_FUSED_COMMANDS + 1 };

enum { PCI_AMD = 0x1002, PCI_AMD_CPU = 0x1022, PCI_NVIDIA = 0x10de, PCI_ARM = 0x13b5, PCI_INTEL = 0x8086 };

/* How a device gets at a buffer's bytes. */
typedef enum memory_sharing {
    MEMORY_OWN,        /* the core copies them to memory of its own */
    MEMORY_HOST,       /* it works in host memory itself */
    MEMORY_ALIAS_ANY,  /* in place, through `buffer_alias` of any host memory */
    MEMORY_ALIAS_OWNED /* in place, if its `buffer_allocate` gave the host memory; else by copies */
} memory_sharing;

/* The first member of a back end's own device. The core sets the last five fields. */
typedef struct backend_device {
    const backend *table; /* NULL for the back end's; else a variant, where devices differ in what they offer */
    slc_device_info info;
    memory_sharing sharing;
    lang_features features; /* of OpenCL C */
    bool is_accelerator;    /* what the selector calls fpga */
    slc_device *handle;
    struct fuser *fuser;       /* fusion/fuser.h; NULL if its launches are never fused */
    pthread_mutex_t task_lock; /* native tasks run one at a time: see call.h */
    /* Relaxed. The core counts submissions, bytes, calls of `poll` and marks. A back end counts its
     * builds, and the driver events that it signals of its own accord. */
    _Atomic uint64_t counters[COUNTER_COUNT];
    char feature_macros[LANG_MACROS_SIZE];
} backend_device;

static inline void backend_count(backend_device *device, slc_counter counter, uint64_t amount) {
    atomic_fetch_add_explicit(&device->counters[counter], amount, memory_order_relaxed);
}

typedef struct backend_options {
    cache *cache; /* outlives the devices */
    uint32_t cpu_threads, discrete_cpus;
    bool checks; /* SLUICE_CHECK */
} backend_options;

typedef struct backend_source {
    slc_language language;
    const lang_module *checked; /* OpenCL C. Like the rest, it outlives the module. */
    const void *data;           /* other languages; a NUL follows its `size` bytes */
    size_t size;
    const char *path, *flags; /* or NULL */
} backend_source;

/* What is known of a parameter of a kernel that is not OpenCL C. */
typedef struct backend_parameter {
    size_t size;
} backend_parameter;

/* The first member of a back end's own kernel. */
struct backend_kernel {
    uint64_t id;                /* the core's, never reused */
    const char *name;           /* the core's */
    const lang_kernel *checked; /* the core's; NULL unless it is OpenCL C */
    size_t max_group_size;
    size_t max_group[3];
    size_t max_local_size; /* left for local arguments */
    bool any_size;         /* the group need not divide the size */
    bool has_signature;    /* the next two are known: the core then checks arguments against them */
    const backend_parameter *parameters;
    size_t parameter_count;
};

/* A mark is a point in a lane that can be waited for or timed, like an event in CUDA. */
typedef enum mark_kind {
    MARK_FENCE,   /* ends a batch: all that the lane was given starts with no further call */
    MARK_VISIBLE, /* likewise, for a batch in which the caller holds an event: its one host-visible event */
    MARK_ORDER,   /* for another lane to await. It starts the lane's work too. */
    MARK_TIME     /* for mark_time */
} mark_kind;

/* A batch, as a thread pool is given it. The core owns it, and reuses it, `state` included, after its last report. */
typedef struct job job;
typedef struct job_edge {
    uint32_t node; /* of this job, in rising order, which follows... */
    uint32_t earlier_node;
    job *earlier; /* ...this node of a job scheduled before, which the core has not yet retired */
} job_edge;

struct job {
    work work;
    backend_prepared *prepared; /* made from work with the same edges, or NULL */
    const job_edge *outside;
    size_t outside_count;
    bool caller_helps; /* the scheduling thread calls `help` next: wake no worker for what it can run alone */
    /* The pool's release store, as each node ends. Zero at first. */
    atomic_bool *ended;
    slc_times *times; /* if not NULL, receives each node's `started` and `ended` before that store */
    /* The core may set it at any time. From then on the pool reports after each node. */
    atomic_bool watched;
    /* Some nodes have ended, or with `last` all have, and the pool touches the job no more. The last
     * report comes after every other has returned. Never from inside `schedule`, nor with a lock held. */
    void (*report)(job *ended, bool last);
    /* The node, or a node inside it, has failed, and the error message says why. Called before the
     * node ends, with no lock held; it sets `skipped` on whatever must not run. */
    void (*fail)(job *failed, uint32_t node, slc_status status);
    void *state; /* the pool's: NULL at first */
};

/* For a driver whose prepared work may have fused launches (fusion/form.h). */
typedef struct fusion_table {
    /* A kernel with those of the launches as its members. Its arguments are all of theirs, and then the extra one
     * (lang/fused.h). It outlives their modules, but is then launched no more. Its `max_local_size` and
     * `max_group_size` may be less than theirs. */
    slc_status (*fuse)(backend_device *device, operation *const *launches, const lang_fusion *fusion,
                       backend_kernel **fused);
    /* Quick. Whether the device has room for all of a launch's groups. */
    bool (*holds_at_once)(const backend_device *device, const operation *launch);
    void (*kernel_free)(backend_device *device, backend_kernel *fused);
    /* As the lane table's `launch`. It also gives a timer of that launch, or NULL. */
    slc_status (*launch_timed)(backend_lane *lane, backend_prepared *prepared, backend_timer **timer);
    /* Gives false, without waiting, until the launch has ended. */
    bool (*timer_read)(backend_timer *timer, uint64_t *nanoseconds);
    void (*timer_free)(backend_timer *timer);
} fusion_table;

/* For a driver. A lane is an in-order command list: a stream in CUDA, a command queue in OpenCL. It never waits for
 * another lane unless `await` tells it to. One thread at a time fills a lane, while others poll and free its marks. */
typedef struct lane_table {
    slc_status (*lane_create)(backend_device *device, backend_lane **lane);
    void (*lane_free)(backend_lane *lane);
    /* Keeps no pointer into the operation. Host memory at a copy's end is used in the lane's order. */
    slc_status (*enqueue)(backend_lane *lane, const operation *next);
    /* Quick and optional. Whether `enqueue` may wait for earlier work. The core then enqueues the operation on a
     * background thread, and never prepares it. */
    bool (*blocks)(const operation *next);
    /* Optional, for a driver that slows down as its backlog grows: waits until the lane has little left to run. The
     * core calls it before a batch, on a background thread. */
    void (*pace)(backend_lane *lane);
    /* A fence that fails loses the device, and the core then frees what the lane may be using. So it first waits for
     * the lane, as far as the driver lets it. */
    slc_status (*mark)(backend_lane *lane, mark_kind kind, backend_mark **mark);
    /* What the lane is given next follows a MARK_ORDER of another. */
    slc_status (*await)(backend_lane *lane, backend_mark *mark);
    /* Quick. Whether a lane has reached its oldest fence or visible mark. If so, the results of all earlier work are
     * visible to the host. A failure means that the device is lost. */
    slc_status (*poll)(backend_mark *mark, bool *ended);
    /* Quick and optional. Registers a callback: some thread calls `ring` when the lane reaches such a mark, unless the
     * mark has been freed by then. Registering twice gives one call. Returns false if no call will come, as when it has
     * been made already. */
    bool (*alarm)(backend_mark *mark, void (*ring)(void *data), void *data);
    /* Quick. When a MARK_TIME was reached, in nanoseconds of CLOCK_MONOTONIC, once its batch has ended. */
    slc_status (*mark_time)(backend_mark *mark, uint64_t *nanoseconds);
    /* Quick. Once its batch has ended or the device is lost. */
    void (*mark_free)(backend_mark *mark);
    /* Optional, for a driver with batch-size variables of its own: their value, in SLUICE_BATCH_SIZE's form. */
    const char *(*batch_size)(const char **variable);

    /* ---- Running prepared work: needed if the back end has `prepare` ---- */
    bool heeds_changes;    /* given the hint `changes`, `prepare` builds a form that is much cheaper to patch */
    bool patches_in_place; /* `patch` changes one node of the driver's form, and does not record it all again */
    bool stops_to_prepare; /* launches wait while another thread is in `prepare` */
    bool replays_lone;     /* a prepared form of one launch ends sooner than the launch itself would */
    /* Replaces a node, for later launches only. Its kind, kernel, group, local size, function, argument layout, pattern
     * size and kinds of address stay the same. If refused, the core runs the nodes one by one and frees `prepared`. */
    slc_status (*patch)(backend_prepared *prepared, uint32_t node, const operation *changed);
    /* Earlier launches of it may be in flight, on this lane only. */
    slc_status (*launch)(backend_lane *lane, backend_prepared *prepared);
    /* Optional: without it, no work is `stamped`. A MARK_TIME straight after a launch of such work. Its `mark_time`
     * also sets `started` and `ended` in `times`, for each node of that launch. */
    slc_status (*mark_nodes)(backend_lane *lane, backend_prepared *prepared, slc_times *times, backend_mark **mark);
    const fusion_table *fusion; /* optional */

    /* ---- Other libraries' streams (optional) ---- */
    /* With `from_stream`, an OPERATION_STREAM on the link waits for that stream's work so far. Without,
     * the operation records an event, for link_follow. A stream that is being captured is SLC_INVALID. */
    slc_status (*link_create)(backend_device *device, bool from_stream, void *stream, backend_link **link);
    /* Makes the stream's later work wait for that event. Only once the operation has been enqueued, or has ended. */
    slc_status (*link_follow)(backend_link *link, void *stream);
    /* Once its operation has ended. */
    void (*link_free)(backend_link *link);
} lane_table;

/* For a pool of threads on the host. It is given each batch as a job, and resolves the dependencies itself. */
typedef struct pool_table {
    /* Quick. Nodes start as soon as their own edges allow. After a failure nothing of the job has run. */
    slc_status (*schedule)(backend_device *device, job *next);
    /* Runs nodes whose `wanted` is `token`, or shares of them, on the calling thread. It returns true as
     * soon as *pulse differs from `seen`, or false after some hundreds of microseconds with nothing to
     * do. Either way the pool takes over what is left. With a NULL token it runs any node that is known
     * to be brief and calls no function of the caller's. */
    bool (*help)(backend_device *device, const void *token, const _Atomic uint32_t *pulse, uint32_t seen);
    void (*job_free)(void *state);
    /* For slc_function_kernel: a module with one kernel, named "", that calls `function`. */
    slc_status (*build_function)(backend_device *device, slc_function *function, backend_module **module);
} pool_table;

/* What every back end has. */
struct backend {
    uint32_t languages; /* a bit for each slc_language that `build` takes */
    /* How it runs work. Exactly one is set. */
    const lane_table *lanes;
    const pool_table *pool;

    /* ---- Devices ---- */
    /* Lists devices in the driver's order, and does as little else as it can: what is slow to set up
     * waits for a device's first use. With none it fails, and the message says why. */
    slc_status (*discover)(const backend_options *options, backend_device *devices[BACKEND_MAX_DEVICES], size_t *count);
    /* Optional: does that slow set-up, so that no quick entry has to. The core calls it with no lock held, each time it
     * makes a queue on the device. */
    slc_status (*start)(backend_device *device);
    /* After all that was made on it has been freed. Never on one of the device's own threads. */
    void (*close)(backend_device *device);

    /* ---- Memory: aligned to 256 bytes, never of size zero, and freed only when idle ---- */
    /* Quick. For buffers. The core only adds offsets to an address of MEMORY_OWN, so that need not be a real pointer.
     * With too little memory it gives SLC_NO_MEMORY, and the core evicts. */
    slc_status (*buffer_allocate)(backend_device *device, size_t size, void **address);
    /* Quick. For MEMORY_ALIAS_ANY: the same, over host memory. */
    slc_status (*buffer_alias)(backend_device *device, void *host, size_t size, void **address);
    /* Quick. */
    void (*buffer_free)(backend_device *device, void *address, size_t size);
    slc_status (*allocate)(backend_device *device, slc_memory kind, size_t size, void **pointer);
    void (*free)(backend_device *device, slc_memory kind, void *pointer, size_t size);
    /* Optional. The bytes that no process holds. */
    slc_status (*unused_memory)(backend_device *device, size_t *bytes);
    /* Quick. What a caller's pointer is. Optional: without it, all are pageable. */
    slc_status (*classify)(backend_device *device, const void *pointer, address_kind *kind);

    /* ---- Kernels ---- */
    slc_status (*build)(backend_device *device, const backend_source *source, backend_module **module);
    /* `checked` is NULL unless the source is OpenCL C. An unknown name is SLC_INVALID. The kernel is
     * the module's, and each name is asked for once, by one thread at a time. */
    slc_status (*kernel)(backend_module *module, const char *name, const lang_kernel *checked, backend_kernel **kernel);
    /* Prepared work that names its kernels may be freed later, but is not patched or launched. */
    void (*module_free)(backend_module *module);

    /* ---- Prepared work (optional), such as a CUDA graph: both plans and automatic replay use it ---- */
    /* Keeps no pointer into `nodes`. SLC_UNSUPPORTED, as for a task that cannot be captured, makes the
     * core run the nodes one by one. A pool is given each job's own operations, and needs only the edges. */
    slc_status (*prepare)(backend_device *device, const work *nodes, backend_prepared **prepared);
    /* For timed work whose latest launch has ended: `started` and `ended`. */
    slc_status (*node_times)(backend_prepared *prepared, uint32_t node, slc_times *times);
    /* Once no launch of it is in flight. */
    void (*prepared_free)(backend_prepared *prepared);
};

/* Every back end that the selector knows, GPUs' first. `table` is NULL where this build lacks one. */
typedef struct backend_entry {
    const char *name;
    const backend *table;
    const char *absence; /* why it was not built */
} backend_entry;

enum { BACKEND_COUNT = 5 };
extern const backend_entry backends[BACKEND_COUNT];

#endif
