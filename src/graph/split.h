/* Cuts a graph at its tasks without adding an edge. Device nodes share a partition when the same
 * tasks come before them and the same tasks after. So nothing waits for a task that it does not depend
 * on, and no task waits for a node that it does not depend on. Each task is a partition of its own. */
#ifndef SLUICE_GRAPH_SPLIT_H
#define SLUICE_GRAPH_SPLIT_H

#include "graph/topology.h"

/* Numbers each slot's partition, in an order in which they could run, and gives the edges among
 * the partitions. `edges` is sorted. */
slc_status split_at_tasks(const outline *nodes, const topology *edges, uint32_t *partition_of, topology *partitions);

#endif
