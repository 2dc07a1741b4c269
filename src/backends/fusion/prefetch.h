/* Chooses the memory that a fused kernel's groups fetch before they start.
 *
 * A loop whose length the compiler does not know waits for one load after another. In
 * a grid that the device holds at once, no other group hides those waits. But the launch's arguments tell which bytes
 * each group will read, so it can ask for them all together, and most of them while the kernel ahead still runs. */
#ifndef SLUICE_BACKENDS_FUSION_PREFETCH_H
#define SLUICE_BACKENDS_FUSION_PREFETCH_H

#include "backends/fusion/proof.h"

/* Group g is to fetch `size` bytes from start + g * step, past an argument's address. It is only a hint, so patches do
 * not change it. */
typedef struct prefetch {
    int64_t start, step;
    uint32_t size;
    uint16_t member, parameter;
} prefetch;

/* Whether a launch has a loop that reads, in a grid that could gain. */
bool prefetch_may_help(const fuser *of, const operation *launch);
/* Sets the prefetches of a chain that is otherwise described. */
void prefetch_choose(const fuser *of, operation *const *launches, lang_fusion *chain,
                     prefetch chosen[LANG_MOST_PREFETCHES]);
/* For the launches as they are now. */
lang_prefetch prefetch_place(const prefetch *of, operation *const *launches, size_t groups);

#endif
