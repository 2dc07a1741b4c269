/* A *step* is one node of the work that a driver is given in place of the original: a launch of a fused kernel, or one
 * of the original's nodes as it was. A fused kernel may have only one member, for the sake of its prefetches. */
#ifndef SLUICE_BACKENDS_FUSION_STEP_H
#define SLUICE_BACKENDS_FUSION_STEP_H

#include "backends/fusion/prefetch.h"
#include "backends/fusion/proof_cache.h"

typedef struct fused_step {
    uint32_t first, count; /* of the original's nodes */
    fused_kernel *kernel;  /* counted among its users; NULL if the step is one node as it was */
    operation *launch;     /* of that */
    prefetch prefetches[LANG_MOST_PREFETCHES];
    proof_cache proofs; /* whose mask follows `launch` in one block */
} fused_step;

/* What can be said at a glance of a node and the one before it. FUSION_JOINED is only "perhaps". */
fusion_verdict step_screen(const fuser *of, const work *nodes, uint32_t node);
/* Likewise, whether a step of that node alone could gain by prefetching. */
bool step_may_prefetch(const fuser *of, const work *nodes, uint32_t node);

/* Finds the step that begins at a node, and gives whether it needs a fused kernel. If so, `wanted` describes that.
 * `why` receives the verdict on the node after the step. */
bool step_find(const fuser *of, const work *nodes, uint32_t first, fused_step *found, lang_fusion *wanted,
               fusion_verdict *why);
/* Gives it that kernel, unless the launch would be too much for it, or for want of memory. */
bool step_take_kernel(fused_step *step, const work *nodes, fused_kernel *kernel);
void step_free(fused_step *unused);

/* Whether its kernel still suits its nodes. */
fusion_verdict step_check(const fuser *of, fused_step *step, const work *nodes);
/* Its operation, made from the nodes as they are now. */
operation *step_pack(fused_step *step, const work *nodes);

#endif
