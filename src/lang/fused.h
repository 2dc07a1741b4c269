/* Several kernels as one entry in CUDA C. They are its *members*, and each rounds as it would in an entry of its own.
 *
 * In a *chain*, each work-item runs the members in turn. They share the entry's range, and of those only the last may
 * cooperate. A *tail* of further members may follow, whose work-item g is run by the first work-item of group g.
 *
 * In a *run*, the entry is one group. Each member has a range of its own that fits in that, and starts when the member
 * before it has ended. */
#ifndef SLUICE_LANG_FUSED_H
#define SLUICE_LANG_FUSED_H

#include "lang/lang.h"

#define LANG_FUSED_SYMBOL "slc_fused"
enum {
    LANG_MOST_MEMBERS = 32,
    LANG_MOST_REGISTER_USES = 96,
    LANG_MOST_REPEATS = 64,
    LANG_MOST_REGISTER_BYTES = 64,
    LANG_MOST_PREFETCHES = 6,
    LANG_PREFETCH_ROUND = 32,
    LANG_RUN_ITEMS = 1024
};

/* None has a required group. */
typedef struct lang_member {
    const lang_module *module;
    const lang_kernel *kernel;
} lang_member;

/* A pointer parameter whose array is in registers: work-item i has the i-th `size` bytes, and touches no others. Its
 * argument is ignored. If a member writes the array, it has only one parameter for it. */
typedef struct lang_register_use {
    uint8_t member, parameter, size;
    uint8_t first; /* the array's first use, before which it holds nothing */
} lang_register_use;

/* A pointer or an integer that equals an earlier one of its size, which is then used in its place. So guards that are
 * alike become one, and so do loads. */
typedef struct lang_repeat {
    uint8_t member, parameter, first_member, first_parameter;
} lang_repeat;

/* All but the kernels that the code depends on. What is unused is zero, so it can be compared as bytes. */
typedef struct lang_fusion {
    uint8_t count;
    uint8_t tail; /* the first member of that, or `count` */
    bool is_run;
    /* Only for a chain over one dimension. In a round, each work-item asks for LANG_PREFETCH_ROUND bytes. */
    uint8_t prefetch_count, prefetch_rounds[LANG_MOST_PREFETCHES];
    /* Only ahead of the tail of a chain over one dimension, with no offset and fewer than 2^31 work-items. An array's
     * uses are together, by rising member. */
    uint8_t use_count;
    lang_register_use uses[LANG_MOST_REGISTER_USES];
    uint8_t repeat_count;
    lang_repeat repeats[LANG_MOST_REPEATS];
} lang_fusion;

/* Memory that group g is about to read, from start + g * step. While the kernel ahead still runs, `size` bytes are
 * fetched to the shared cache; they need not be valid. Then `near_size`, which must be, are fetched to the group's. */
typedef struct lang_prefetch {
    uint64_t start;
    int64_t step;
    uint32_t size, near_size;
} lang_prefetch;

/* The range of a member of a run. */
typedef struct lang_run_range {
    uint32_t reciprocal[2]; /* lang_reciprocal of the first two sizes */
    uint16_t size[3], offset[3], group[3], dimensions, items, padding;
} lang_run_range;

/* Multiplying by it and shifting right by 20 divides exactly, up to LANG_RUN_ITEMS. */
static inline uint32_t lang_reciprocal(size_t size) { return (uint32_t)(((1U << 20) + size - 1) / size); }

/* The entry takes its members' parameters, then a struct of this size, and then its range. The struct has the
 * prefetches, and then either a run's ranges or, for a chain, eight bytes that are zero. */
static inline size_t lang_fusion_extra_size(const lang_fusion *of) {
    return of->prefetch_count * sizeof(lang_prefetch) +
           (of->is_run ? of->count * sizeof(lang_run_range) : sizeof(uint64_t));
}

/* Whether all work-items plainly make every call of a group function. Only then may the kernel be in a run, where one
 * that has returned would leave its warp waiting for it. The time that this takes is linear in the kernel's weight. */
bool lang_calls_group_functions_evenly(const lang_kernel *kernel);

slc_status lang_emit_fused(const lang_member *members, const lang_fusion *fusion, text *code);

#endif
