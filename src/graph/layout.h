/* How a plan runs: its nodes in *stages*, which are the partitions of the API, each a task or a
 * stretch of device work with its own edges and footprint. It depends on which ranges the nodes use,
 * but not on their values or addresses. */
#ifndef SLUICE_GRAPH_LAYOUT_H
#define SLUICE_GRAPH_LAYOUT_H

#include "core/replay/prepared.h"
#include "graph/topology.h"

typedef struct stage {
    const uint32_t *members; /* slots, in an order that they can run in */
    uint32_t count;
    bool is_task, single_path;
    index_vector edge_start, edges; /* among its members, as in `work` */
    use_vector footprint;
    /* The plan's: */
    partition *snapshot; /* what it last ran as */
    char **addresses;    /* of the footprint's buffers then */
    bool has_changed;    /* since */
} stage;

static inline work stage_edges(const stage *of) {
    return (work){.count = of->count, .edge_start = of->edge_start.items, .edges = of->edges.items};
}

typedef struct layout {                         /* zero is empty */
    VECTOR(stage) stages;                       /* in an order that they can run in */
    topology among;                             /* the edges among them, if there are several */
    uint32_t *members, *stage_of, *position_of; /* the last two by slot: its stage, and its place among the members */
    use_vector footprint;                       /* of the whole, unless that is one stretch of device work */
    size_t commands;                            /* what a replay adds to SLC_COMMANDS */
} layout;

/* `derived` has caught up with `nodes`. A cycle is SLC_INVALID. Whatever it returns, call layout_free. */
slc_status layout_make(layout *made, const outline *nodes, tracker *derived, const slc_plan_options *options);
/* Under any lock: snapshots are released on another thread. */
void layout_free(layout *unused, slc_context *context);

static inline bool layout_is_one_stretch(const layout *of) {
    return of->stages.count == 1 && !of->stages.items->is_task;
}

#endif
