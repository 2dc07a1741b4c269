/* A chain's latest proofs, so that a patch seldom needs a new one.
 *
 * A proof is known by a hash of the launches' ranges and addresses, and of the integer arguments that it depends on. A
 * step number that only indexes a table is not among those, so a loop may change it in each turn at no cost. */
#ifndef SLUICE_BACKENDS_FUSION_PROOF_CACHE_H
#define SLUICE_BACKENDS_FUSION_PROOF_CACHE_H

#include "backends/fusion/screen.h"

typedef struct proof_cache { /* zero but for `mask` is empty */
    /* Zeroed room for the launches' argument blocks, one after another. It marks the integers that any proof so far has
     * depended on. */
    unsigned char *mask;
    uint64_t keys[FUSION_PROOFS];
    uint8_t verdicts[FUSION_PROOFS], next;
} proof_cache;

/* The place of the fusion_verdict on these launches of the chain. If that is FUSION_UNRELATED, the caller is to prove
 * them, and set it. */
uint8_t *proof_cache_find(proof_cache *known, operation *const *launches, const lang_fusion *chain);

#endif
