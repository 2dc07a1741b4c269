/* What the core hands to a back end. An *operation* is one launch, copy, fill or task, with its buffers already
 * resolved to device addresses. *Work* is a dependency graph of operations, stored as a flat array and edge lists. */
#ifndef SLUICE_BACKENDS_OPERATION_H
#define SLUICE_BACKENDS_OPERATION_H

#include <sluice.h>
#include <stdalign.h>
#include <stdatomic.h>
#include <string.h>

typedef struct backend_kernel backend_kernel;
typedef struct backend_link backend_link;
typedef struct backend_prepared backend_prepared;
typedef struct work work;

typedef enum operation_kind {
    OPERATION_NONE, /* does nothing, but has dependencies: a barrier, for example */
    OPERATION_LAUNCH,
    OPERATION_COPY,
    OPERATION_FILL,
    OPERATION_TASK,   /* a native task; host tasks never reach a back end */
    OPERATION_WORK,   /* nested work, such as a plan's partition. Only `schedule` meets it, and never inside another. */
    OPERATION_STREAM, /* one end of a link with another library's stream */
    OPERATION_CHAIN   /* fused launches. Only the cpu back end has these, which it makes itself. */
} operation_kind;

typedef enum address_kind {
    ADDRESS_DEVICE,  /* a buffer's memory on this device, or device or shared memory of its driver */
    ADDRESS_PINNED,  /* host memory that the driver knows */
    ADDRESS_PAGEABLE /* any other host memory */
} address_kind;

typedef struct argument {
    size_t size;     /* of the range, value or local memory; zero for a pointer, unless it is an slc_temporary */
    uint32_t offset; /* of its address or value in the argument block */
    uint16_t kind;   /* an slc_arg_kind */
    /* If not zero, `size` bytes from the address are a temporary: this launch discards them, no other argument of it
     * points into them, and nothing can see the contents but the `span` nodes that follow it in the work. Those may run
     * past the end of the work that a back end is given, and it means nothing to `enqueue`. A patch may change it. */
    uint16_t span;
} argument;

/* A job's spans may be set at any time, when a buffer is released. So a pool reads them with this, and copies no
 * `argument` whole. Relaxed is enough, since zero is always right. */
static inline uint16_t argument_span(const argument *of) { return __atomic_load_n(&of->span, __ATOMIC_RELAXED); }
static inline void argument_set_span(argument *of, uint16_t span) {
    __atomic_store_n(&of->span, span, __ATOMIC_RELAXED);
}

/* From `kind` to the end of `data` an operation holds no pointer into itself and no uninitialized padding, so that it
 * can be copied and compared as bytes. */
typedef struct operation {
    /* These two may change while the operation waits. Relaxed loads are enough: `skipped` is set
     * before the failure of a predecessor has been reported, and `wanted` is a hint. */
    _Atomic(const void *) wanted; /* the token of a thread that waits for it and may help to run it */
    atomic_bool skipped;          /* it keeps its place in the order, and does nothing */
    bool is_observed;             /* for a pool: someone is to see it end, so it is not fused with the next */
    bool keeps_changing;          /* in work that is being fused: patches have changed it more than once */
    bool has_one_turn;            /* in a chain on a pool: it is a grid-stride loop with a work-item for each turn */
    _Atomic uint8_t fusion;       /* for a trace: a fusion_verdict, set before it ends; relaxed */

    alignas(16) uint8_t kind; /* an operation_kind */
    bool capturable;          /* a task with SLC_CAPTURABLE */
    uint16_t argument_count;
    uint32_t size;       /* of the whole operation, a multiple of 16 */
    uint32_t block_size; /* of the argument block or the fill pattern, rounded up to 16 */
    union {
        struct {
            backend_kernel *kernel;
            size_t size[3], offset[3]; /* never empty; unused dimensions have size 1 */
            /* The core always sets the group. It divides `size`, unless the kernel has `any_size`. */
            uint32_t group[3], dimensions;
            size_t local_size; /* of all local arguments together */
        } launch;
        struct {
            void *to;
            const void *from;
            size_t row_size, rows, to_pitch, from_pitch; /* never empty; one row has no pitches */
            uint8_t to_kind, from_kind;                  /* address_kind: any pair can occur */
            /* The ends are one buffer's host memory and this device's alias of it: nothing is to be
             * moved, but a driver may need to be told which side wrote last. */
            bool aliased;
        } copy;
        struct {
            void *to;
            size_t size, pattern_size; /* any pattern size, at any alignment; the pattern is in `data` */
            uint8_t to_kind;
        } fill;
        struct {
            slc_function *function;
        } task;
        struct {
            const work *nodes;
            backend_prepared *prepared; /* may be NULL */
        } work;
        struct {
            backend_link *link;
        } stream;
        struct {
            struct operation *const *launches;
            size_t tile[3];                         /* in work-items */
            const struct redirection *redirections; /* by rising launch */
            size_t room;                            /* the bytes that those point into */
            const struct sweep *sweeps;
            const struct fused_use *fused; /* or NULL */
            uint32_t count, redirection_count, sweep_count;
        } chain;
    };
    alignas(16) unsigned char data[]; /* the argument block (base/arguments.h), then each `argument` */
} operation;

static inline const argument *operation_arguments(const operation *of) {
    return (const argument *)(const void *)(of->data + of->block_size);
}

/* The 8 bytes at an offset in the argument block, such as an address. */
static inline uint64_t operation_word(const operation *of, size_t offset) {
    uint64_t word;
    memcpy(&word, of->data + offset, sizeof word);
    return word;
}

/* Whether the argument is a buffer or a pointer that starts within `size` bytes from the address. */
static inline bool argument_points_into(const operation *of, const argument *given, uint64_t address, size_t size) {
    return given->kind <= SLC_ARG_POINTER && operation_word(of, given->offset) - address < size;
}

/* Copies all from `kind` on. */
static inline void operation_copy(operation *to, const operation *from) {
    size_t start = offsetof(operation, kind);
    memcpy((char *)to + start, (const char *)from + start, from->size - start);
}

/* Compares the same bytes. `first` has at least as many as `second`. */
static inline bool operation_equals(const operation *first, const operation *second) {
    size_t start = offsetof(operation, kind);
    return !memcmp((const char *)first + start, (const char *)second + start, second->size - start);
}

/* What a buffer argument declared. One row has no pitch. */
typedef struct declared_range {
    size_t size, rows, pitch, access;
    unsigned char *marks; /* of its first byte (unwritten.h), or NULL */
    size_t padding;       /* to a whole number of `argument`s */
} declared_range;

static inline size_t declared_extent(const declared_range *of) { return (of->rows - 1) * of->pitch + of->size; }

/* Under SLUICE_CHECK, one for each argument follows the arguments. Otherwise NULL. */
static inline const declared_range *operation_ranges(const operation *of) {
    const argument *end = operation_arguments(of) + of->argument_count;
    return (const char *)end < (const char *)of + of->size ? (const declared_range *)(const void *)end : NULL;
}

/* The nodes are in topological order, so running them one by one is correct. */
struct work {
    operation **nodes;
    /* Node i follows nodes edges[edge_start[i]] up to edges[edge_start[i + 1]], each less than i and
     * named once. Some edges may be implied by others. Not to be read if `single_path`. */
    uint32_t *edge_start, *edges;
    uint32_t count;
    bool single_path; /* each node follows the one before it: one in-order list, with no events inside */
    bool timed;       /* a profiling plan's: every node's start and end are kept. Never with `single_path`. */
    bool stamped;     /* a single path whose device reads its clock between the nodes: see `mark_nodes` */
    bool is_planned;  /* a hint to `prepare`: the work is a plan's, and not a batch for automatic replay */
    bool changes;     /* a hint to `prepare`: many nodes will be patched before each launch */
    bool is_awaited;  /* a hint to `prepare`: a caller will be waiting for its end */
    bool is_on_trial; /* a hint to `prepare`: it is kept only if it proves faster, so what usually pays is worth trying
                       */
};

/* A node's direct predecessors, whether or not the work is a single path. */
static inline uint32_t work_count_before(const work *of, uint32_t node) {
    return of->single_path ? node > 0 : of->edge_start[node + 1] - of->edge_start[node];
}
static inline uint32_t work_node_before(const work *of, uint32_t node, uint32_t index) {
    return of->single_path ? node - 1 : of->edges[of->edge_start[node] + index];
}

static inline size_t work_edge_count(const work *of) { return of->single_path ? 0 : of->edge_start[of->count]; }

/* One block of memory that holds a copy of some work, behind the struct that owns it. */
typedef struct work_block {
    void *owner;      /* the block, which starts with room for that; NULL for want of memory */
    work nodes;       /* with a copy of the edges, and room for the addresses of operations */
    char *operations; /* room for those, one after another */
    void *extra;      /* aligned to 8 */
} work_block;
/* Has room for `count` operations, and reads none of `shape`'s. */
work_block work_allocate(const work *shape, size_t owner_size, size_t count, size_t operations_size, size_t extra_size);
/* The same, with the first `count` operations copied from their `kind` on. */
work_block work_copy(const work *from, size_t owner_size, size_t count, size_t extra_size);

/* A transitive reduction that looks only 64 nodes back. `scratch` has a word for each node. */
void work_drop_implied_edges(work *nodes, uint64_t *scratch);

#endif
