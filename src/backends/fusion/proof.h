/* Finds *chains*: consecutive launches over one range that give the same bytes if each work-item runs them all in turn,
 * whatever the order of the work-items. That is so if, wherever two of the launches touch the same byte and one writes
 * it, the same work-item does both. It is proved for the launches' own addresses, ranges and integer arguments. */
#ifndef SLUICE_BACKENDS_FUSION_PROOF_H
#define SLUICE_BACKENDS_FUSION_PROOF_H

#include "backends/fusion/screen.h"
#include "lang/access.h"

static inline lang_launch fusion_bind(const operation *of) {
    return (lang_launch){fusion_kernel_of(of), of->data,          of->launch.dimensions,
                         of->launch.size,      of->launch.offset, of->launch.group};
}

/* Gives the length of the chain from `first`, which is from 1 to `most`. `why` receives the verdict on the node after
 * it, which is FUSION_JOINED if only `most` stood in the way. */
uint32_t fusion_find_chain(const fuser *of, const work *nodes, uint32_t first, uint32_t most, fusion_verdict *why);

/* Whether launches that were a chain still are, now that their arguments or ranges have changed. */
fusion_verdict fusion_prove(const fuser *of, operation *const *launches, uint32_t count);

/* If it is a grid-stride loop whose turns do not meet, it gives the launch a work-item for each turn, and changes only
 * `size[0]`. Otherwise a work-item of a chain would pass through all of its elements for one member after another. */
void fusion_spread_turns(const fuser *of, operation *launch);

/* For launches of a chain, and bytes of one buffer. If work-item i touches them only within the i-th stretch of some
 * size, it gives that size. Otherwise zero. */
size_t fusion_bytes_owned(const fuser *of, operation *const *launches, uint32_t count, uint64_t address, size_t size);

#endif
