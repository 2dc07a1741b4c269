/* Work in the form that its back end can start with one call: a CUDA graph, a Level Zero list, a CPU
 * schedule. A plan's partition keeps one, and automatic replay is a cache of them.
 *
 * It keeps a copy of the operations that the driver's form now has, and a launch patches those that
 * differ. One thread at a time launches it: a lane's, or that of a plan's replay, which follows the last. */
#ifndef SLUICE_CORE_REPLAY_PREPARED_H
#define SLUICE_CORE_REPLAY_PREPARED_H

#include "backends/fusion/form.h"
#include "core/objects/command.h"

typedef enum prepared_state { PREPARED_UNBUILT, PREPARED_BUILDING, PREPARED_READY, PREPARED_REFUSED } prepared_state;

typedef struct prepared {
    _Atomic size_t references; /* the last drop pairs with every earlier one */
    _Atomic int state;         /* released once `native` is set */
    slc_device *device;
    backend_prepared *native;
    fused_form *fused;    /* or NULL. It takes the patches and launches that would go to `native`. */
    work nodes;           /* it keeps the nested work among them alive */
    uint32_t length;      /* of the driver's form, in which that is flattened */
    uint64_t *kernel_ids; /* since the copies' kernels may be gone */
    uint64_t serial;      /* of the partition that it was last patched to */
    uint32_t patched;     /* nodes, at its latest launch */
    runnable runnable;
} prepared;

/* Work that one command runs, such as a stretch of a plan. It never changes: a plan's update makes another. */
typedef struct partition {
    kept kept;
    work nodes;
    uint64_t serial;      /* tells its values from those of others. With a prepared form it is unique; else a hash. */
    prepared *prepared;   /* NULL where the back end has no such form */
    slc_times *times;     /* of each node, if it is timed and has to run node by node */
    uint64_t *kernel_ids; /* NULL, unless it may outlast its kernels */
    uint32_t lists;       /* that it may be spread over when it does */
    bool calls_back, may_block;
} partition;

static inline partition *partition_of(const operation *whole) { return CONTAINER(whole->work.nodes, partition, nodes); }

/* NULL for want of memory. */
prepared *prepared_create(slc_device *device, const work *nodes);
/* Under any lock: the driver's form is freed on another thread. No launch of it may be in flight. */
void prepared_release(prepared *shared);

static inline prepared_state prepared_state_of(const prepared *of) {
    return atomic_load_explicit(&of->state, memory_order_acquire);
}
/* From `nodes`, which it fits, and on this thread. */
void prepared_build(prepared *unbuilt, const work *nodes);
void prepared_build_in_background(prepared *unbuilt);

/* Whether patches alone could make it this work. */
bool prepared_fits(const prepared *candidate, const work *nodes);
/* Patches it and launches it. If the driver refuses it gives false, with nothing run, and stays refused. */
bool prepared_launch(prepared *ready, backend_lane *on, const work *nodes, uint64_t serial);

#endif
