/* A chain of grid-stride loops with a work-item for each turn (fusion/proof.h), so that a tile is one stretch of each
 * array and can hold temporaries. A job's operations may be shared, so such a chain runs copies of them. */
#ifndef SLUICE_BACKENDS_CPU_SPREAD_H
#define SLUICE_BACKENDS_CPU_SPREAD_H

#include "backends/fusion/fuser.h"

/* `count` and `why` hold what fusion_find_chain gave for the same arguments. If spreading loops gives a chain too, they
 * are set to that one's, and this gives its launches in one block for free(). Otherwise it gives NULL. */
operation **spread_find_chain(const fuser *of, const work *nodes, uint32_t first, uint32_t most, uint32_t *count,
                              fusion_verdict *why);

#endif
