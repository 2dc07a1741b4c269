/* Lets a plan's temporaries share memory, as eager ones do through the pool.
 *
 * A *temporary* is a buffer that only the plan's nodes still refer to, and of which they read only bytes that they have
 * written first, so nothing can see what it holds between replays. Temporaries whose lives do not overlap are replaced
 * by one buffer. Ordering, placement and eviction then treat that like any other. */
#ifndef SLUICE_GRAPH_TEMPORARIES_H
#define SLUICE_GRAPH_TEMPORARIES_H

#include "graph/node.h"

/* With no lock held, on an outline that no other thread can see. Gives true if it has replaced nodes, so that a layout
 * made before is out of date. Sharing adds edges, but none that makes a node wait for a task. With no memory for it,
 * nothing changes. */
bool share_temporaries(outline *nodes, slc_context *context);

#endif
