/* A command list, the order of its commands, and all that they borrow until it has ended.
 *
 * A driver only starts an ordinary list's commands in order. Each is made to follow the one before
 * in one of three ways: the list is an in-order one; or two events alternate; or, where no event is
 * wanted, a barrier stands between them. Prepared work may instead name the events that a command waits for.
 * Every list follows all that its queue was given earlier.
 * One thread at a time fills a list. */
#ifndef SLUICE_BACKENDS_LEVEL_ZERO_LIST_H
#define SLUICE_BACKENDS_LEVEL_ZERO_LIST_H

#include "backends/level_zero/device.h"

typedef struct zero_list {
    zero_device *device;
    ze_command_list_handle_t handle;
    bool in_order;
    bool timed;      /* each command signals an EVENT_TIMING of its own, which is added to `held` */
    bool signalling; /* for now, each signals an EVENT_EDGE likewise */
    /* The next command waits for these. */
    ze_event_handle_t *waits;
    uint32_t wait_count;
    zero_event **pair;     /* the two that alternate, or NULL */
    zero_event *signalled; /* of those, the latest command's */
    bool unordered;        /* the next command would not by itself wait for all before it */
    bool is_blank, prints;
    uint32_t signals; /* of events, in one run, that the core does not count */

    zero_event **held;
    size_t held_count, held_capacity;
    zero_event *resetting;  /* the pool's stale events */
    struct staged *staged;  /* host memory that its copies read */
    atomic_uint references; /* its owner's, and one while it is in flight */
    bool is_prepared;       /* its owner is prepared work, not a lane */
    struct zero_list *next; /* the lane's, which has it in flight or spare */
} zero_list;

/* What one command signals and waits for. */
typedef struct zero_list_step {
    ze_event_handle_t signal, *waits;
    uint32_t wait_count;
} zero_list_step;

/* The last three arguments of the driver's functions that append a command. */
#define STEP_EVENTS(step) (step).signal, (step).wait_count, (step).wait_count ? (step).waits : NULL

slc_status zero_list_create(zero_device *device, engine_kind engine, bool in_order, zero_list **list);
void zero_list_release(zero_list *list);

/* Empties a list that is not in flight, for new commands. */
slc_status zero_list_start(zero_list *list);
slc_status zero_list_close(zero_list *list);
/* Gives back what it borrowed. It has ended, or without `has_run` will never run. */
void zero_list_let_go(zero_list *list, bool has_run);

/* These two stand around each appended command. Unless it `follows`, it may run beside those since
 * the last barrier, if the list allows. The second takes the status of appending it. */
slc_status zero_list_step_begin(zero_list *list, bool follows, zero_list_step *step);
slc_status zero_list_step_end(zero_list *list, const zero_list_step *step, slc_status appended);

/* Makes later commands follow all earlier ones. Once those have ended it signals `event`, unless that is NULL. */
slc_status zero_list_barrier(zero_list *list, zero_event *event);
/* Makes later commands wait for the event. */
slc_status zero_list_wait(zero_list *list, zero_event *event);
/* Keeps a reference to the event for as long as the list has its commands. */
slc_status zero_list_hold(zero_list *list, zero_event *event);
/* Host memory that lasts as long, or NULL. */
void *zero_list_stage(zero_list *list, size_t size);
/* Has the list reset the pool's stale events. */
slc_status zero_list_reset_stale(zero_list *list);

/* Appends an operation as one command or several (commands.c). */
slc_status zero_list_add(zero_list *list, const operation *next, bool follows);

#endif
