/* A plan: a graph's nodes as they were at finalize, or have been updated since, and their layout. */
#ifndef SLUICE_GRAPH_PLAN_H
#define SLUICE_GRAPH_PLAN_H

#include "graph/layout.h"

/* What replays in flight need of a plan that may have changed or gone since. */
typedef struct plan_loan {
    kept kept;
    VECTOR(kept *) cleanups;
    slc_times *times; /* of tasks, by slot, if it is profiled */
} plan_loan;

struct slc_plan {
    handle handle;
    slc_device *device;
    uint64_t id, graph_id;
    slc_plan_options options;
    pthread_mutex_t lock; /* owns the rest */
    outline outline;
    layout layout;
    bool is_stale;     /* ranges have changed since the layout was made */
    bool may_mismatch; /* some node may */
    plan_loan *loan;
    domain_slot domain;
    user_ref last_replay;
    uint64_t last_submitted; /* when that was, if it is profiled and has not been changed since */
    slc_event *last_event;   /* tells whether it failed, if it is profiled; the plan is one of its `owners` */
};

slc_status plan_loan_create(const slc_plan *plan, const outline *nodes, plan_loan **made);
/* Lays these nodes out in place of the plan's layout, keeping its prepared forms. A failure changes nothing. */
slc_status plan_lay_out(slc_plan *plan, outline *nodes);
/* Likewise with its own, if the layout is stale. */
slc_status plan_refresh(slc_plan *plan);
/* Before a replay. A range and its buffers are set one at a time, so only now must they agree. */
slc_status plan_check_updates(slc_plan *plan);

#endif
