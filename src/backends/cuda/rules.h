/* When each of this back end's optimizations applies. Pure functions of an operation and a few facts
 * about the device, so that they can be tested with no GPU. None changes a result. */
#ifndef SLUICE_BACKENDS_CUDA_RULES_H
#define SLUICE_BACKENDS_CUDA_RULES_H

#include "backends/cuda/driver.h"

enum {
    STAGE_LIMIT = 64 << 10,       /* the most bytes of a pageable copy that does not block */
    KERNEL_COPY_LIMIT = 64 << 10, /* up to here a kernel copies sooner than a copy engine starts */
    MAX_FEEDERS = 32,
    MAX_TAGS = 16
};

typedef struct gpu_rules {
    bool dependent_launch, merge_launches, argument_tables, flag_fences, restricted_kernels;
    uint32_t copy_threads; /* 0 leaves large pageable copies to the driver */
    /* A small grid fits the device twice over, so that the next one can wait beside it. */
    size_t small_groups, small_items;
} gpu_rules;

/* Reads the environment's switches. */
gpu_rules gpu_rules_for(const gpu_properties *properties);

/* The host sees a counter a microsecond sooner than an event, but writing it holds the stream up for two. So it is
 * for lone commands on an idle lane, behind which the caller is likely to be waiting and not submitting. */
static inline bool gpu_fences_by_counter(const gpu_rules *rules, bool after_graph, uint64_t batches_ahead) {
    return rules->flag_fences && !after_graph && !batches_ahead;
}

typedef enum copy_route {
    ROUTE_DRIVER,   /* the device reaches both ends: a copy engine, or a kernel */
    ROUTE_UPLOAD,   /* a little pageable memory, through a stage */
    ROUTE_DOWNLOAD, /* likewise */
    ROUTE_RING,     /* much pageable memory. It blocks. */
    ROUTE_HOST      /* between host memories, one of them pageable. It blocks. */
} copy_route;

copy_route gpu_route(const operation *copy);
bool gpu_blocks(const operation *next);
/* For ends that kernels reach: whether a kernel of ours beats the driver's copy. */
bool gpu_kernel_copies(const gpu_box *box, address_kind to, address_kind from);
/* Whether the host bytes that one copy writes may be among those that another reads. */
bool gpu_feeds(const gpu_box *writer, const gpu_box *reader);
/* A fence for the host costs a read-back a trip over the bus. Tags spare that, where the work ahead of it is known to
 * write no memory that the host could see: the first of these says so of an operation, and the second that a box fits.
 */
bool gpu_stays_on_device(const operation *next);
static inline bool gpu_can_tag(const gpu_box *box) {
    return box->rows == 1 && box->row_size <= (size_t)4 * MAX_TAGS && ((uintptr_t)box->from | box->row_size) % 4 == 0;
}
static inline uint32_t gpu_tag_count(const gpu_box *box) { return box->row_size ? (uint32_t)box->row_size / 4 : 1; }
/* The threads that feed a transfer through the ring. */
uint32_t gpu_feeders(const gpu_rules *rules, size_t size);

static inline gpu_box gpu_box_of(const operation *copy) {
    return (gpu_box){copy->copy.to,   copy->copy.from,     copy->copy.row_size,
                     copy->copy.rows, copy->copy.to_pitch, copy->copy.from_pitch};
}

static inline size_t gpu_groups(const operation *launch, int dimension) {
    return (launch->launch.size[dimension] - 1) / launch->launch.group[dimension] + 1;
}

/* Whether `rows` times the operation is a small grid of a kernel that waits for the one ahead by itself.
 * A dependent launch pays only between two of those. */
bool gpu_is_small(const gpu_rules *rules, const operation *next, size_t rows);
/* Whether the device has room for all the groups at once, registers and local memory aside. */
bool gpu_is_resident(const gpu_rules *rules, const operation *launch);

/* When a launch lets a dependent one start. A kernel that is shorter than a launch does so at once, or nothing would
 * hide that launch. One with barriers usually takes longer, and runs faster without a pile of later ones waiting beside
 * it. A grid that is not resident only lets the next start as it ends: a trigger would cost it a third of its time. */
typedef enum gpu_trigger { TRIGGER_NEVER, TRIGGER_LATE, TRIGGER_EARLY } gpu_trigger;

gpu_trigger gpu_usual_trigger(const gpu_rules *rules, const operation *launch);

/* Whether a launch should be of the variant that heeds `restrict`, which needs fewer registers and loads sooner. A
 * small grid gains more by a dependent launch. Arguments that are seen to overlap get the variant that tolerates it. */
bool gpu_heeds_restrict(const gpu_rules *rules, const operation *launch);

/* Whether the operation can take its arguments from a row of a table, and is small enough to gain by it. */
bool gpu_takes_row(const gpu_rules *rules, const operation *next);
/* The most launches like this one that a merged launch takes, or 1. */
size_t gpu_merge_limit(const gpu_rules *rules, const operation *next);
/* Whether a launch can be a row of a merged one, whatever its size. */
bool gpu_fits_row(const operation *launch);
/* Whether two independent launches that may each be merged go well together. */
bool gpu_merges_with(const operation *first, const operation *second);

#endif
