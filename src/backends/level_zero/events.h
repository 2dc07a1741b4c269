/* A device's driver events, pooled. Whoever takes one finds it unsignalled.
 *
 * The host cannot reach a device-scope event, so one that is given back is stale until some list has
 * reset it and ended. Any thread may call these. */
#ifndef SLUICE_BACKENDS_LEVEL_ZERO_EVENTS_H
#define SLUICE_BACKENDS_LEVEL_ZERO_EVENTS_H

#include "backends/level_zero/driver.h"

#include <pthread.h>
#include <stdatomic.h>

typedef enum event_kind {
    EVENT_DEVICE,  /* orders commands */
    EVENT_EDGE,    /* likewise, within one prepared list, which resets it as it ends */
    EVENT_TIMING,  /* an EVENT_EDGE that keeps when its command started and ended */
    EVENT_VISIBLE, /* the host can query it */
    EVENT_KINDS
} event_kind;

typedef struct zero_event {
    ze_event_handle_t handle;
    event_kind kind;
    atomic_uint references;  /* marks, and lists that signal it or wait for it */
    uint64_t *tick;          /* EVENT_DEVICE: host memory for a timestamp that goes with it */
    struct zero_event *next; /* while nobody holds it */
} zero_event;

typedef struct event_pool {
    ze_context_handle_t context;
    ze_device_handle_t device;
    pthread_mutex_t lock; /* for the rest */
    struct event_block *blocks[EVENT_KINDS];
    zero_event *ready[EVENT_KINDS], *stale;
} event_pool;

void event_pool_open(event_pool *pool, ze_context_handle_t context, ze_device_handle_t device);
void event_pool_close(event_pool *pool);

/* With one reference. */
slc_status zero_event_take(event_pool *pool, event_kind kind, zero_event **event);
/* The last release comes once the device has done with it. NULL is ignored. */
void zero_event_release(event_pool *pool, zero_event *event);

/* Takes the chain of stale events, for a list to reset. */
zero_event *event_pool_take_stale(event_pool *pool);
void event_pool_give_back(event_pool *pool, zero_event *chain, bool were_reset);

#endif
