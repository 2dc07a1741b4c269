/* Does what one operation says, on the calling thread: all of it, or a stretch of its units.
 * A unit is the least that can be run alone: a work-item, a group, a tile of fused launches, or a byte of a copy or
 * fill. The thread must be in the default floating-point mode, and is left in it. */
#ifndef SLUICE_BACKENDS_CPU_EXECUTE_H
#define SLUICE_BACKENDS_CPU_EXECUTE_H

#include "backends/cpu/cpu.h"
#include "base/stack.h"

/* A thread's room for local memory and for values that cross barriers, and its stack for kernels that need more than
 * CPU_BORROWED_STACK. They only grow. Zero is empty. */
typedef struct scratch {
    void *memory;
    size_t size;
    call_stack stack;
    struct {
        char *memory;
        size_t size;
    } tiles; /* of a chain's temporaries, and then launches that point to them */
} scratch;

/* An argument of a chain's launch that is to point to the thread's tile of a temporary. */
typedef struct redirection {
    uint32_t launch, offset;      /* the second: in its argument block */
    size_t place, step;           /* in `tiles`, for the tile's first work-item; and each work-item's bytes */
    uint32_t argument, temporary; /* which of the launch's, and which of the chain's */
} redirection;

/* Memory that a chain passes through, to be fetched a tile ahead. A tile needs `size` bytes from `start`, plus each id
 * of its first work-item times that dimension's step. The addresses need not be valid. */
typedef struct sweep {
    uint64_t start;
    size_t step[3], size;
    size_t share; /* of those, whole lines that are fetched before each launch */
} sweep;

enum { SWEEP_LINE = 64 /* bytes */ };
enum { TILE_ALIGNMENT = 256 /* as a buffer's */ };

void scratch_free(scratch *room);

/* A forecast for one operation. */
typedef struct load {
    float cost;
    cost_estimate *estimate; /* that a measurement should go to, or NULL */
    size_t items;
} load;

static inline load execute_load(const operation *of) {
    const float byte_cost = 0.0625F, row_cost = 4;
    switch (of->kind) {
    case OPERATION_LAUNCH: {
        size_t items = of->launch.size[0] * of->launch.size[1] * of->launch.size[2];
        cost_estimate *estimate = cost_for(&((cpu_kernel *)of->launch.kernel)->costs, items);
        return (load){cost_of(estimate, items), estimate, items};
    }
    case OPERATION_COPY:
        return (load){.cost = (float)of->copy.rows * (row_cost + (float)of->copy.row_size * byte_cost)};
    case OPERATION_FILL: return (load){.cost = (float)of->fill.size * byte_cost / 2};
    case OPERATION_TASK:
    case OPERATION_WORK: return (load){.cost = COST_UNKNOWN};
    default: return (load){0};
    }
}

/* Fetches what running it reads, by a guess at its block's size. It takes no more and keeps it out of the outer
 * caches, whose own prefetching would take lines that the submitting thread is still writing. */
static inline void execute_prefetch(const operation *ahead, size_t block_size) {
    const size_t line = 64, most = 256;
    for (size_t at = 0; at < sizeof *ahead + block_size && at < most; at += line)
        __builtin_prefetch((const char *)ahead + at, 0, 0);
}

/* Whether it may run a function of the caller's. */
static inline bool execute_calls_back(const operation *of) {
    if (of->kind == OPERATION_LAUNCH) return ((const cpu_kernel *)of->launch.kernel)->function;
    return of->kind == OPERATION_TASK || of->kind == OPERATION_WORK;
}

size_t execute_unit_count(const operation *of);
slc_status execute_units(cpu_device *device, const operation *of, size_t first, size_t end, scratch *room);
slc_status execute_all_units(cpu_device *device, const operation *of, scratch *room);

static inline lang_cpu_range execute_range(const operation *launch) {
    const size_t *size = launch->launch.size, *offset = launch->launch.offset;
    const uint32_t *group = launch->launch.group;
    return (lang_cpu_range){launch->launch.dimensions,
                            {size[0], size[1], size[2]},
                            {group[0], group[1], group[2]},
                            {offset[0], offset[1], offset[2]},
                            NULL};
}

static inline slc_status execute_whole(cpu_device *device, const operation *of, scratch *room) {
    const cpu_kernel *kernel = of->kind == OPERATION_LAUNCH ? (const cpu_kernel *)of->launch.kernel : NULL;
    if (!kernel || !kernel->is_bare || of->launch.local_size) return execute_all_units(device, of, room);
    static const size_t origin[3];
    lang_cpu_range range = execute_range(of);
    kernel->compiled.entry(of->data, &range, origin, of->launch.size, NULL, NULL);
    return SLC_OK;
}
/* Whether it has too few work-items to give each thread a gang. Threads then gain more than gangs do, so it is split
 * anywhere, and may round otherwise than it would whole. */
bool execute_may_cut_gangs(const cpu_device *device, const operation *of);

#endif
