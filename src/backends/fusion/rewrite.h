/* Rewrites work for a driver, as steps. */
#ifndef SLUICE_BACKENDS_FUSION_REWRITE_H
#define SLUICE_BACKENDS_FUSION_REWRITE_H

#include "backends/fusion/step.h"

/* Zero is empty. */
typedef struct rewriting {
    VECTOR(fused_step) steps;
    uint32_t fused_count; /* of the original's nodes, those that share a step */
    bool has_kernels;
    backend_prepared *native; /* or NULL */
    bool is_unfinished;       /* it has compiled a kernel, and needs more */
} rewriting;

/* Finds the steps and prepares the rewritten work, unless that takes more than one compilation. It sets a verdict for
 * each node. Whatever fails leaves launches unfused. */
void rewriting_build(fuser *of, const work *nodes, rewriting *made, uint8_t *verdicts);
/* Once no launch of it is in flight. It is then empty. */
void rewriting_free(const fuser *of, rewriting *unused);

#endif
