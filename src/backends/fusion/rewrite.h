/* Rewrites work for a driver, with one launch of a fused kernel in place of each chain. */
#ifndef SLUICE_BACKENDS_FUSION_REWRITE_H
#define SLUICE_BACKENDS_FUSION_REWRITE_H

#include "backends/fusion/proof.h"

/* A node of the rewritten work. */
typedef struct fused_step {
    uint32_t first, count; /* of the original's nodes */
    fused_kernel *kernel;  /* counted among its users; NULL if the step is one node as it was */
    operation *launch;     /* of that */
    /* The latest proofs, by their keys. FUSION_UNRELATED is none. */
    uint64_t keys[FUSION_PROOFS];
    uint8_t verdicts[FUSION_PROOFS], next_proof;
} fused_step;

/* Zero is empty. */
typedef struct rewriting {
    VECTOR(fused_step) steps;
    uint32_t fused_count;     /* of the original's nodes */
    backend_prepared *native; /* or NULL */
    bool is_unfinished;       /* it has compiled a kernel, and needs more */
} rewriting;

/* Finds the chains and prepares the rewritten work, unless that takes more than one compilation. It sets a verdict for
 * each node. Whatever fails leaves launches unfused. */
void rewriting_build(fuser *of, const work *nodes, rewriting *made, uint8_t *verdicts);
/* Once no launch of it is in flight. It is then empty. */
void rewriting_free(const fuser *of, rewriting *unused);

/* Whether a step's launches are still a chain. */
fusion_verdict rewriting_check(const fuser *of, fused_step *step, const work *nodes);
/* The step's operation, made from the nodes as they are now. */
operation *rewriting_pack(fused_step *step, const work *nodes);

#endif
