/* What the files of the simulated back end share. ../simulated.h describes its behaviour. */
#ifndef SLUICE_TESTS_SIMULATED_DEVICE_H
#define SLUICE_TESTS_SIMULATED_DEVICE_H

#include "backends/backend.h"
#include "base/list.h"
#include "base/mix.h"
#include "base/threads.h"
#include "base/vector.h"
#include "simulated/simulated.h"

typedef struct sim_device {
    backend_device base;
    backend_device *cpu; /* a device of the cpu back end, which compiles the kernels */
    uint64_t seed, refusal_period, fused_cost;
    _Atomic uint64_t draws; /* random numbers taken so far; relaxed */

    pthread_mutex_t lock; /* owns the next three; taken before a lane's lock */
    void *blocks;         /* a tsearch tree of sim_block */
    size_t bytes_allocated;
    list lanes;

    atomic_size_t objects; /* blocks, modules, lanes and prepared work that the core has yet to free */
    /* A thread that adds a run counts it and then reads `is_lost`. One that reports the loss reads `is_lost` and then
     * the count. All are sequentially consistent, so no run starts after the loss has been reported. */
    atomic_size_t runs_in_flight;
    atomic_bool is_lost;
    atomic_bool lacked_memory; /* the cause of the loss; set before `is_lost` */
} sim_device;

extern const backend simulated_backend;

/* Any thread may. */
static inline uint32_t sim_random(sim_device *device, uint32_t bound) {
    uint64_t draw = atomic_fetch_add_explicit(&device->draws, 1, memory_order_relaxed);
    return (uint32_t)(mix(mix(device->seed, draw), 0) >> 32) % bound;
}

/* ---- control.c ---- */

_Noreturn void sim_report_violation(const char *rule);
/* States one of the core's duties under backends/backend.h. */
#define REQUIRE(condition, rule) ((condition) ? (void)0 : sim_report_violation(rule))

/* Counts a visit. If it is to fail, sets the error message and returns a status that suits the point. */
slc_status sim_visit(sim_device *device, simulated_point point);
size_t sim_memory_limit(void);
void sim_wait_while_paused(void);

/* ---- memory.c ---- */

typedef struct sim_block {
    char *start;
    size_t size;
    slc_memory kind;
    bool is_buffer;
    atomic_size_t users; /* operations in flight that name it */
} sim_block;

/* The block that holds this byte, or NULL. With the device's lock held. */
sim_block *sim_find_block(sim_device *device, const void *address);
address_kind sim_kind_of(const sim_block *block_or_null);

slc_status sim_buffer_allocate(backend_device *base, size_t size, void **address);
void sim_buffer_free(backend_device *base, void *address, size_t size);
slc_status sim_allocate(backend_device *base, slc_memory kind, size_t size, void **pointer);
void sim_free(backend_device *base, slc_memory kind, void *pointer, size_t size);
slc_status sim_classify(backend_device *base, const void *pointer, address_kind *kind);

/* ---- module.c ---- */

typedef struct sim_kernel {
    backend_kernel base;
    backend_kernel *cpu;
    struct sim_module *module;
    struct sim_kernel *next;
    lang_fusion fusion; /* of a fused kernel, which has no `cpu`, and its first member's module */
    struct sim_kernel *members[];
} sim_kernel;

typedef struct sim_module {
    sim_device *device;
    backend_module *cpu;
    sim_kernel *kernels;
    atomic_size_t references; /* the core's and each node's, so that a late use is reported and does not crash */
    atomic_size_t users;      /* launches in flight */
    atomic_bool is_freed;
} sim_module;

void sim_module_release(sim_module *module);

slc_status sim_build(backend_device *base, const backend_source *source, backend_module **module);
slc_status sim_find_kernel(backend_module *module, const char *name, const lang_kernel *checked,
                           backend_kernel **kernel);
void sim_module_free(backend_module *module);

/* ---- node.c ---- */

typedef struct sim_call {
    void (*function)(const void *data);
    void *data;
} sim_call;

/* The back end's own copy of an operation. It never changes: a patch replaces the node. */
typedef struct sim_node {
    simulated_stream stream; /* first, so that a task's pointer leads here */
    VECTOR(sim_call) calls;  /* that a native task has put on the stream */
    sim_kernel *kernel;      /* of a launch; the operation names the cpu back end's kernel instead */
    atomic_size_t references;
    operation *operation;
    VECTOR(struct sim_node *) members; /* of a fused launch */
} sim_node;

/* Checks and copies the operation, and calls it if it is a native task. A task that fails still gives a node, which
 * holds the work that it had added by then. */
slc_status sim_node_create(sim_device *device, const operation *from, sim_node **node);
void sim_node_release(sim_node *node);
bool sim_blocks(const operation *next);

/* ---- run.c ---- */

typedef struct sim_step {
    sim_node *node;
    uint64_t rank;    /* steps run in the order of their ranks */
    slc_times *times; /* or NULL */
    uint32_t index;   /* in its prepared work */
} sim_step;

/* Nodes that a lane has been given by one `enqueue` or `launch`. */
typedef struct sim_run {
    VECTOR(atomic_size_t *) held; /* the `users` of each block, module and prepared work that it needs */
    size_t count;
    sim_step steps[];
} sim_run;

/* With room for `capacity` steps. NULL if there is no memory. */
sim_run *sim_run_create(size_t capacity);
/* Adds a step, after checking that the memory and the kernel that it names exist. */
slc_status sim_run_add(sim_device *device, sim_run *run, sim_step step);
slc_status sim_run_hold(sim_run *run, atomic_size_t *users);
/* On a lane's thread. */
void sim_run_execute(sim_device *device, const sim_run *run);
void sim_run_free(sim_run *run);

/* ---- lane.c ---- */

/* The lane owns the run from then on, whatever the status. */
slc_status sim_lane_add_run(backend_lane *lane, sim_run *run);
/* From now on nothing starts on the device, and its entries fail. */
void sim_lose_device(sim_device *device, slc_status cause);

slc_status sim_lane_create(backend_device *base, backend_lane **lane);
void sim_lane_free(backend_lane *lane);
slc_status sim_enqueue(backend_lane *lane, const operation *next);
void sim_pace(backend_lane *lane);
slc_status sim_mark(backend_lane *lane, mark_kind kind, backend_mark **mark);
/* A MARK_TIME at which the lane keeps `count` times, for sim_mark_time to copy to `to`. */
slc_status sim_mark_times(backend_lane *lane, const slc_times *from, size_t count, slc_times *to, backend_mark **mark);
slc_status sim_await(backend_lane *lane, backend_mark *mark);
slc_status sim_poll(backend_mark *mark, bool *ended);
bool sim_alarm(backend_mark *mark, void (*ring)(void *data), void *data);
slc_status sim_mark_time(backend_mark *mark, uint64_t *nanoseconds);
void sim_mark_free(backend_mark *mark);

/* ---- fusion.c ---- */

extern const fusion_table sim_fusion;
/* Gives a fused launch's node its members. */
slc_status sim_unpack(sim_device *device, const operation *fused, sim_node *node);
struct scratch;
slc_status sim_execute_fused(sim_device *device, const sim_node *node, struct scratch *room);

/* ---- prepared.c ---- */

/* What a launch of it counts as taking, in nanoseconds. */
uint64_t sim_cost(const backend_prepared *prepared);
slc_status sim_prepare(backend_device *base, const work *nodes, backend_prepared **prepared);
slc_status sim_patch(backend_prepared *prepared, uint32_t node, const operation *changed);
slc_status sim_launch(backend_lane *lane, backend_prepared *prepared);
slc_status sim_mark_nodes(backend_lane *lane, backend_prepared *prepared, slc_times *times, backend_mark **mark);
slc_status sim_node_times(backend_prepared *prepared, uint32_t node, slc_times *times);
void sim_prepared_free(backend_prepared *prepared);

#endif
