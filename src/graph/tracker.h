/* Follows nodes' uses of their buffers, with the interval maps that order eager commands. It gives
 * the edges that the buffers imply, and the *footprint*: what the nodes need and do, taken as one command. */
#ifndef SLUICE_GRAPH_TRACKER_H
#define SLUICE_GRAPH_TRACKER_H

#include "base/table.h"
#include "graph/node.h"

typedef VECTOR(uint32_t) index_vector;
typedef VECTOR(use) use_vector;

typedef struct shadow {
    slc_buffer *buffer;
    interval_map intervals; /* whose `valid` holds the footprint's use_flags */
    uint32_t flags;         /* of all its uses, the empty ones too */
} shadow;

typedef struct tracker { /* zero is empty */
    index_table numbers;
    VECTOR(shadow) shadows; /* in the order that their buffers were met */
    interval_vector pieces;
    index_vector edge_end, edges; /* node i follows those from edge_end[i - 1] up to edge_end[i] */
    index_vector met_by;          /* for each node, the latest that was found to follow it, plus one */
} tracker;

/* Functions that give false have run out of memory, and leave it empty. */

/* Derives edges for the slots that it has not seen, and adds them to the footprint. */
bool tracker_catch_up(tracker *of, outline *nodes);
/* Adds to the footprint alone. Nodes must come in an order that they could run in. */
bool tracker_add_footprint(tracker *of, const node *next);
bool tracker_footprint(tracker *of, use_vector *uses);
/* Buffers count from zero. */
uint32_t tracker_buffer_number(tracker *of, const slc_buffer *known);
void tracker_free(tracker *unused);

static inline uint32_t tracker_edge_begin(const tracker *of, size_t index) {
    return index ? of->edge_end.items[index - 1] : 0;
}

#endif
