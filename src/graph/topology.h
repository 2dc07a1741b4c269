/* Edges in flat form, and an order that respects them. No walk here recurses. */
#ifndef SLUICE_GRAPH_TOPOLOGY_H
#define SLUICE_GRAPH_TOPOLOGY_H

#include "core/deps/tracker.h"
#include "graph/node.h"

typedef struct topology { /* zero is empty */
    uint32_t count;
    index_vector edge_start, edges; /* as in `work`, but in any direction */
    index_vector order;             /* after topology_sort */
} topology;

/* Gives the tracker the slots that it has not seen. False is want of memory, and leaves it empty. */
bool outline_derive_edges(outline *nodes, tracker *derived);
/* Whether each slot has an edge from the one before it: a linear check, which stops at the first that has none. */
bool outline_is_single_path(const outline *nodes, const tracker *derived);
/* Whether a path leads from one slot to another. False from the function is want of memory. */
bool outline_has_path(const outline *nodes, const tracker *derived, uint32_t from, uint32_t to, bool *found);

/* The given and the derived edges together, each once. */
bool topology_of_outline(topology *made, const outline *nodes, const tracker *derived);
/* Keeps the nodes' own order where the edges allow. A cycle is SLC_INVALID. */
slc_status topology_sort(topology *of);
void topology_free(topology *unused);

/* Numbers each slot's partition, in an order in which they could run, and gives the edges among
 * the partitions. `edges` is sorted. */
slc_status split_at_tasks(const outline *nodes, const topology *edges, uint32_t *partition_of, topology *partitions);

#endif
