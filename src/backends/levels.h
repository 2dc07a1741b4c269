/* Sorts work into *levels*, for back ends that lay it out breadth first. A node's level is the number of nodes on the
 * longest path to it. So no two nodes of a level have a path between them. */
#ifndef SLUICE_BACKENDS_LEVELS_H
#define SLUICE_BACKENDS_LEVELS_H

#include "backends/operation.h"

typedef struct levels {
    uint32_t *order; /* the nodes by level, and within a level as in the work */
    uint32_t *ends;  /* of each level, in `order` */
    uint32_t count;
} levels;

/* Whether the node runs nothing, joins nothing and has no times to keep. */
static inline bool work_only_passes_order(const work *of, uint32_t node) {
    return of->nodes[node]->kind == OPERATION_NONE && work_count_before(of, node) <= 1 && !of->timed && !of->stamped;
}

/* With `drops_passing`, for a caller that leaves such nodes out, they are not counted and may share a level with their
 * successors. Gives false for want of memory. Either way, call levels_free. */
bool levels_make(levels *made, const work *nodes, bool drops_passing);
void levels_free(levels *unused);

#endif
