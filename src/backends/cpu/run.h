/* A run is one pass through a job, or through a plan's partition inside one.
 *
 * One thread at a time *walks* a run's nodes in order. A light node whose edges are met it runs on the
 * spot, with no bookkeeping but a store. Any other it sets aside as a *task*, linked to the nodes that it
 * waits for, and walks on; so a walk is always short. The thread that ends a task's last predecessor has
 * the task. Linking and ending take no lock.
 *
 * A node that may yet be run on the spot cannot be linked to. So a job's walk starts once the jobs that
 * it has edges to are *open*: each of their nodes has ended or is a task. */
#ifndef SLUICE_BACKENDS_CPU_RUN_H
#define SLUICE_BACKENDS_CPU_RUN_H

#include "backends/cpu/pool.h"

typedef struct task_link {
    struct task_link *next;
    task *successor;
} task_link;

/* A node that was set aside, or with no operation the rest of a walk. */
struct task {
    alignas(CACHE_LINE) run *run;
    const operation *operation;
    task *next;                      /* in a slot's list or queue */
    _Atomic(task_link *) successors; /* closed as it ends, which releases what it wrote */
    task_link first_link;            /* of its own edges: most have one, and it shares this line */
    atomic_uint waiting;             /* for predecessors, and for the walk to pass */
    uint32_t node;
    struct chain *chain; /* that it leads, if its role is ROLE_FIRST: see chain.h */
};

/* A stretch of a job's outside edges that all lead to one earlier job. */
typedef struct follower {
    struct follower *next;
    run *later;
    size_t first, end;
} follower;

struct run {
    /* Fixed while it lasts. */
    cpu_device *device;
    job *job;    /* or NULL for a partition... */
    task *outer; /* ...which is this node of a job */
    work work;
    atomic_bool *ended;
    _Atomic uint8_t *roles; /* by node: a chain_role, set before the node's edges are met; relaxed */
    slc_times *times;
    task *tasks;                      /* by node; touched only for those set aside */
    task_link *links, *outside_links; /* by edge */
    follower *stretches;
    size_t capacity;    /* bytes after this struct */
    float light_cost;   /* below it a node is light */
    atomic_bool failed; /* a partition's: the rest of it is not run */

    /* The walker's. */
    task walk;
    uint32_t set_aside;
    uint32_t settled; /* all nodes before it have ended */
    size_t next_outside;
    bool is_heavy;
    atomic_bool has_outside_links; /* set before `closed_before` falls */

    alignas(CACHE_LINE) atomic_uint closed_before; /* stretches whose jobs are not open, and one while scheduling */
    _Atomic(follower *) followers;                 /* waiting for it to open */
    atomic_uint unfinished;                        /* tasks that are not known to have ended; biased while walking */
};

slc_status run_schedule(backend_device *device, job *next);
void run_free(void *state);

void run_task(worker_slot *self, task *ready);
/* For a task that was split: reports a failure, and ends it. */
void run_fail(run *owner, uint32_t node, slc_status status);
void run_end_task(worker_slot *self, task *done);
/* Tells a run of the tasks that this slot has ended, which may finish it. Gives false if there were none. */
bool run_settle(worker_slot *self);

static inline pool *task_pool(const task *of) { return of->run->device->pool; }

/* The operation whose `wanted` says which caller may run the task. */
static inline const operation *task_purpose(const task *of) {
    if (of->run->outer) return of->run->outer->operation;
    static const operation nothing;
    if (of->operation) return of->operation;
    return of->node < of->run->work.count ? of->run->work.nodes[of->node] : &nothing;
}

#endif
