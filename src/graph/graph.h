/* A graph is the sink of its recording queues. */
#ifndef SLUICE_GRAPH_GRAPH_H
#define SLUICE_GRAPH_GRAPH_H

#include "core/api/submission.h"
#include "graph/topology.h"

/* A queue that records, or did: its order carries on if it starts again. Slots count from one. */
typedef struct recorder {
    uint64_t queue_id;
    slc_queue *queue;     /* NULL while stopped */
    uint32_t gate;        /* what its next node follows */
    index_vector ungated; /* out of order: its nodes since the last barrier */
} recorder;

typedef struct nested_plan {
    uint64_t id;
    uint32_t tail; /* the slot at which its latest nesting ends */
} nested_plan;

struct slc_graph {
    handle handle;
    slc_device *device;
    uint64_t id; /* never reused */
    sink sink;
    domain_slot domain;   /* of all of its queues, so that the nodes of one call stand together */
    pthread_mutex_t lock; /* owns the rest */
    outline outline;
    tracker tracker;
    VECTOR(recorder) recorders;
    VECTOR(nested_plan) nested;
};

/* Records a copy of a plan's nodes as one command, with the recording queue's domain held. */
slc_status graph_nest(slc_graph *graph, submission *next, const outline *inner, uint64_t plan_id);
/* The slot that an event names in the graph with this id, or in a plan of it that has `count`. */
slc_status graph_find_node(const slc_event *event, const char *name, uint64_t id, size_t count, uint32_t *index);

#endif
