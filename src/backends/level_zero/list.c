#include "backends/level_zero/list.h"

#include <stdlib.h>

/* ZE_COMMAND_LIST_FLAG_IN_ORDER, which headers before 1.7 lack. */
enum { FLAG_IN_ORDER = 1 << 3 };

typedef struct staged {
    struct staged *earlier;
    unsigned char bytes[];
} staged;

slc_status zero_list_create(zero_device *device, engine_kind engine, bool in_order, zero_list **list) {
    zero_list *made = calloc(1, sizeof *made);
    if (!made) return fail_no_memory();
    ze_command_list_desc_t wanted = {ZE_STRUCTURE_TYPE_COMMAND_LIST_DESC, NULL, device->engines[engine].ordinal,
                                     in_order ? FLAG_IN_ORDER : 0};
    slc_status status = ZE(zeCommandListCreate, device->context->handle, device->handle, &wanted, &made->handle);
    if (status) {
        free(made);
        return status;
    }
    made->device = device;
    made->in_order = in_order;
    made->is_blank = true;
    made->references = 1;
    *list = made;
    return SLC_OK;
}

void zero_list_let_go(zero_list *list, bool has_run) {
    event_pool *pool = &list->device->events;
    while (list->held_count) zero_event_release(pool, list->held[--list->held_count]);
    event_pool_give_back(pool, list->resetting, has_run);
    list->resetting = NULL;
    for (staged *block; (block = list->staged); free(block)) list->staged = block->earlier;
}

void zero_list_release(zero_list *list) {
    if (atomic_fetch_sub(&list->references, 1) != 1) return;
    ZE_CALL(zeCommandListDestroy, list->handle);
    zero_list_let_go(list, false);
    free(list->held);
    free(list);
}

slc_status zero_list_start(zero_list *list) {
    slc_status status = list->is_blank ? SLC_OK : ZE(zeCommandListReset, list->handle);
    zero_list_let_go(list, false);
    list->signalled = NULL;
    list->unordered = true; /* not even an in-order list follows the list before it */
    list->is_blank = list->prints = false;
    list->signals = 0;
    return status;
}

slc_status zero_list_close(zero_list *list) {
    slc_status status = zero_list_barrier(list, NULL);
    return status ? status : ZE(zeCommandListClose, list->handle);
}

slc_status zero_list_hold(zero_list *list, zero_event *event) {
    if (list->held_count == list->held_capacity) {
        size_t capacity = list->held_capacity ? 2 * list->held_capacity : 8;
        zero_event **held = realloc(list->held, capacity * sizeof *held);
        if (!held) return fail_no_memory();
        list->held = held;
        list->held_capacity = capacity;
    }
    atomic_fetch_add(&event->references, 1);
    list->held[list->held_count++] = event;
    return SLC_OK;
}

void *zero_list_stage(zero_list *list, size_t size) {
    staged *block = malloc(sizeof *block + size);
    if (!block) return NULL;
    block->earlier = list->staged;
    list->staged = block;
    return block->bytes;
}

slc_status zero_list_reset_stale(zero_list *list) {
    slc_status status = SLC_OK;
    list->resetting = event_pool_take_stale(&list->device->events);
    for (zero_event *event = list->resetting; event && !status; event = event->next)
        status = ZE(zeCommandListAppendEventReset, list->handle, event->handle);
    return status;
}

/* The latest command has waited for the event of the one before, so that event is free for the next. */
static slc_status pass_turn(zero_list *list, zero_event *signalled) {
    zero_event *used = list->signalled;
    list->signalled = signalled;
    return used ? ZE(zeCommandListAppendEventReset, list->handle, used->handle) : SLC_OK;
}

slc_status zero_list_barrier(zero_list *list, zero_event *event) {
    if (!event && !list->unordered && !list->signalled) return SLC_OK;
    slc_status status = event ? zero_list_hold(list, event) : SLC_OK;
    /* With events to wait for, a barrier would wait for nothing else. */
    if (!status) status = ZE(zeCommandListAppendBarrier, list->handle, event ? event->handle : NULL, 0, NULL);
    if (status) return status;
    list->unordered = false;
    return pass_turn(list, NULL);
}

slc_status zero_list_wait(zero_list *list, zero_event *event) {
    slc_status status = zero_list_hold(list, event);
    return status ? status : ZE(zeCommandListAppendWaitOnEvents, list->handle, 1, &event->handle);
}

static zero_event *next_of_pair(const zero_list *list) { return list->pair[list->signalled == list->pair[0]]; }

slc_status zero_list_step_begin(zero_list *list, bool follows, zero_list_step *step) {
    *step = (zero_list_step){.waits = list->waits, .wait_count = list->wait_count};
    list->wait_count = 0;
    slc_status status = follows && list->unordered ? zero_list_barrier(list, NULL) : SLC_OK;
    if (status) return status;
    if (list->pair) {
        step->signal = next_of_pair(list)->handle;
        step->waits = list->signalled ? &list->signalled->handle : NULL;
        step->wait_count = list->signalled != NULL;
    } else if (list->timed || list->signalling) {
        zero_event *event;
        status = zero_event_take(&list->device->events, list->timed ? EVENT_TIMING : EVENT_EDGE, &event);
        if (status) return status;
        step->signal = event->handle;
        status = zero_list_hold(list, event);
        zero_event_release(&list->device->events, event);
    }
    return status;
}

slc_status zero_list_step_end(zero_list *list, const zero_list_step *step, slc_status appended) {
    if (appended) return appended;
    if (step->signal) list->signals++;
    if (list->pair) return pass_turn(list, next_of_pair(list));
    if (!list->in_order) list->unordered = true;
    return SLC_OK;
}
