/* What a graph and its plans are made of: nodes, which are requests that are kept, and the edges that
 * the caller gave them. Edges that buffers imply are derived from these (core/deps/tracker.h). */
#ifndef SLUICE_GRAPH_NODE_H
#define SLUICE_GRAPH_NODE_H

#include "core/objects/command.h"

/* It never changes, so graphs and plans share it. It keeps its buffers and its kernel. */
typedef struct node {
    _Atomic size_t references; /* the last drop pairs with every earlier one */
    request request;
    slc_range range;
    const char *label;
    bool mismatches; /* an update has left its launch at odds with its ranges, so it must not run */
    kept *cleanup;   /* calls the caller's when the last node, plan and replay that could use it has gone */
} node;

/* NULL for want of memory. */
node *node_create(const request *from, const char *label);
/* With no lock held, unless the caller holds all that it keeps. */
void node_release(node *shared);
static inline node *node_retain(node *shared) {
    atomic_fetch_add_explicit(&shared->references, 1, memory_order_relaxed);
    return shared;
}
/* Puts a copy in the node's place if `replacement` gives a buffer for any of its own. With no lock held. */
bool node_replace_buffers(node **place, slc_buffer *(*replacement)(void *data, slc_buffer *buffer), void *data);
/* The last step of making one, since from then on the callback will be called. */
bool node_take_cleanup(node *made, slc_cleanup callback);

/* Host tasks, and native tasks that cannot be captured, cut a plan into partitions. */
static inline bool node_is_task(const node *of) {
    return of->request.kind == COMMAND_HOST_TASK ||
           (of->request.kind == COMMAND_NATIVE_TASK && !of->request.operation->capturable);
}

/* A nested plan's nodes stand between two that run nothing, and use what those use. */
typedef enum nesting { NESTING_NONE, NESTING_HEAD, NESTING_TAIL } nesting;

/* A node's place in one graph. A call may have made several: `first` to `last`, of which the last is named by its
 * event. */
typedef struct slot {
    node *node;
    uint32_t first, last;
    uint32_t latest_link; /* into it, plus one */
    uint8_t nesting;
    bool is_named;   /* one of the nodes that the caller made here */
    bool is_counted; /* one of SLC_COMMANDS in each replay */
    bool has_successor;
} slot;

/* An edge that the caller gave, by `after`, a queue's order or slc_graph_add_edge. */
typedef struct given_edge {
    uint32_t from, to;
    uint32_t earlier_link; /* into the same node, plus one */
} given_edge;

typedef struct outline {
    VECTOR(slot) slots; /* in recording order; each has a reference to its node */
    VECTOR(given_edge) links;
    bool has_tasks, has_cleanups, has_nesting;
    bool has_backward_link; /* so recording order is not an order that they can run in */
} outline;

enum { MAX_NODES = 1 << 26 };

bool outline_link(outline *of, uint32_t from, uint32_t to);
bool outline_copy(outline *to, const outline *from);
/* Drops the latest slots and links, down to these counts. */
void outline_truncate(outline *of, size_t slot_count, size_t link_count);
void outline_free(outline *unused);

#endif
