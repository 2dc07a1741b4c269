/* A queue: its outstanding commands, its own order, and the failures that it has to pass on.
 * Its domain owns all but the first four fields, which never change. */
#ifndef SLUICE_CORE_OBJECTS_QUEUE_H
#define SLUICE_CORE_OBJECTS_QUEUE_H

#include "core/objects/command.h"

typedef struct sink sink;

/* A failure that makes the queue skip, until its count of reports is no longer this one. */
typedef struct obstacle {
    failure *cause;
    uint64_t reports;
} obstacle;

struct slc_queue {
    handle handle;
    slc_device *device;
    uint32_t flags;
    uint64_t id; /* never reused */
    domain_slot domain;
    list link;     /* in its domain's queues, at least while it has commands or clean-ups */
    list commands; /* outstanding, in order */
    list cleanups; /* of commands that have ended, and not yet returned */
    user_ref gate; /* what its next command follows: the last one if it is in order, else the last barrier */
    lane *home;    /* its own lane */
    lane *current; /* the one it last used: another queue's, while edges join them */
    size_t backlog, allowance; /* commands that wait only for devices, and how many a submit puts up with */
    bool *pause_is_due;        /* NULL, unless a binding makes the pauses: see api/binding.h */
    obstacle obstacles[2];     /* the first and the latest */
    outcome first_failure;     /* since the last wait */
    uint64_t first_failure_order;
    uint64_t awaited_before; /* a wait has closed the batches of its commands before this order, or will */
    sink *sink;              /* while it records */
    bool is_released;
};

static inline domain *lock_queue(slc_queue *queue) { return lock_domain_of(queue->handle.context, &queue->domain); }

/* One of its commands is going to fail or be skipped. */
void queue_obstruct(slc_queue *queue, failure *cause);
/* Why its next command must be skipped, or NULL. */
failure *queue_obstacle(slc_queue *queue);
void queue_clear_obstacles(slc_queue *queue);
/* Its command of that order has ended so. */
void queue_note_failure(slc_queue *queue, outcome ended, uint64_t order);

/* The order of the oldest outstanding command of any queue, or UINT64_MAX; or that of the first found to be below
 * `enough`. It drops idle queues from the domain's list. */
uint64_t queues_oldest_order(domain *held, uint64_t enough);

/* Counts an accepted command among a queue's. */
static inline void queue_enlist(domain *held, slc_queue *queue, command *next) {
    next->queue = queue;
    list_append(&queue->commands, &next->link);
    if (list_is_empty(&queue->link)) list_append(&held->queues, &queue->link);
    next->is_backlog = !next->is_behind_host;
    queue->backlog += next->is_backlog ? next->length : 0;
    next->may_fail = next->device && (next->kind == COMMAND_LAUNCH && next->operation.kind == OPERATION_LAUNCH
                                          ? !next->operation.launch.kernel->checked && !device_has_lanes(next->device)
                                          : next->kind == COMMAND_NATIVE_TASK || next->kind == COMMAND_REPLAY);
    held->fallible += next->may_fail;
}

#endif
