/* What can be said at a glance, without the launches' arguments, of fusing one with those before it. lang/fused.h has
 * the ways. A pool has only chains, without tails. */
#ifndef SLUICE_BACKENDS_FUSION_SCREEN_H
#define SLUICE_BACKENDS_FUSION_SCREEN_H

#include "backends/fusion/fuser.h"

static inline const lang_kernel *fusion_kernel_of(const operation *launch) { return launch->launch.kernel->checked; }

static inline size_t fusion_items_of(const operation *launch) {
    return launch->launch.size[0] * launch->launch.size[1] * launch->launch.size[2];
}

/* Whether a parameter of one launch is of the same kind as one of another, and is given the same bytes. */
static inline bool fusion_arguments_equal(const operation *one, size_t its, const operation *other, size_t others) {
    const lang_parameter *a = &fusion_kernel_of(one)->parameters[its],
                         *b = &fusion_kernel_of(other)->parameters[others];
    return a->kind == b->kind && a->size == b->size && !memcmp(one->data + a->offset, other->data + b->offset, a->size);
}

/* Whether it is a launch of a kernel that can be one. */
bool fusion_may_be_member(const operation *of);
/* Whether the node is that, and follows one from `first` on. */
bool fusion_may_follow(const work *nodes, uint32_t first, uint32_t node);

/* Of joining `node` to the chain from `first` up to it. FUSION_JOINED is only "perhaps". */
fusion_verdict fusion_screen(const fuser *of, const work *nodes, uint32_t first, uint32_t node);
/* Whether the two ranges let `next` come straight after `before` in a chain. */
bool fusion_ranges_join(const operation *before, const operation *next);
/* The first of a chain's launches that is in its tail, or `count`. */
uint32_t fusion_tail(operation *const *launches, uint32_t count);
/* The launch whose group suits the whole chain. */
const operation *fusion_grouping(operation *const *launches, uint32_t count);

/* Whether a launch can be a member of a run with so many work-items. */
bool fusion_fits_run(const operation *launch, size_t items);
/* Gives the length of the run from `first`, which is from 1 to `most`. `is_cut` says whether a limit ended it. */
uint32_t fusion_find_run(const work *nodes, uint32_t first, uint32_t most, bool *is_cut);

/* Where to end launches from `first` on that could go on past `length`, but for a limit. */
uint32_t fusion_cut(const work *nodes, uint32_t first, uint32_t length);

#endif
