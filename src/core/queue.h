/* A queue: its outstanding commands, its own order, and the failures that it has to pass on.
 * Its domain owns all but the first four fields, which never change. */
#ifndef SLUICE_CORE_QUEUE_H
#define SLUICE_CORE_QUEUE_H

#include "core/command.h"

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
    bool *pause_is_due;        /* NULL, unless a binding makes the pauses: see interruption.h */
    obstacle obstacles[2];     /* the first and the latest */
    outcome first_failure;     /* since the last wait */
    uint64_t first_failure_order;
    uint64_t awaited_before; /* a wait has closed the batches of its commands before this order, or will */
    sink *sink;              /* while it records */
    bool is_released;
};

domain *queue_enter(slc_queue *queue);
/* Frees it if the caller has released it and nothing else needs it. */
void queue_review(domain *held, slc_queue *queue);

/* One of its commands is going to fail or be skipped. */
void queue_obstruct(slc_queue *queue, failure *cause);
/* Why its next command must be skipped, or NULL. */
failure *queue_obstacle(slc_queue *queue);
/* Its command of that order has ended so. */
void queue_note_failure(slc_queue *queue, outcome ended, uint64_t order);

/* The order of the oldest outstanding command of any queue, or UINT64_MAX; or that of the first found to be below
 * `enough`. It drops idle queues from the domain's list. */
uint64_t queues_oldest_order(domain *held, uint64_t enough);

#endif
