#include "backends/level_zero/channel.h"

#include <stdlib.h>

/* A list keeps its command memory, so those left over from a long backlog are not all worth keeping. */
enum { MAX_SPARE_LISTS = 256 };

typedef struct submission {
    ze_fence_handle_t fence;
    bool fence_is_used, prints;
    uint64_t number;
    zero_list *lists;
    struct submission *next;
} submission;

slc_status channel_open(channel *made, zero_device *device, engine_kind engine, uint32_t index,
                        const _Atomic uint64_t *ended) {
    const engine_group *group = &device->engines[engine];
    ze_command_queue_desc_t wanted = {.stype = ZE_STRUCTURE_TYPE_COMMAND_QUEUE_DESC,
                                      .ordinal = group->ordinal,
                                      .index = index % group->count,
                                      .mode = ZE_COMMAND_QUEUE_MODE_ASYNCHRONOUS};
    if (wanted.index) wanted.flags = ZE_COMMAND_QUEUE_FLAG_EXPLICIT_ONLY;
    ze_command_queue_handle_t queue;
    slc_status status = ZE(zeCommandQueueCreate, device->context->handle, device->handle, &wanted, &queue);
    if (status) return status;
    *made = (channel){.device = device, .engine = engine, .ended = ended, .queue = queue};
    pthread_mutex_init(&made->lock, NULL);
    made->gated = (gated_queue){.gate = &zero_gate, .is_busy = zero_queue_is_busy, .owner = queue};
    gate_add_queue(&made->gated);
    pthread_mutex_lock(&device->channels_lock);
    made->next = device->channels;
    device->channels = made;
    pthread_mutex_unlock(&device->channels_lock);
    return SLC_OK;
}

void channels_drain(zero_device *device) {
    pthread_mutex_lock(&device->channels_lock);
    for (const channel *each = device->channels; each; each = each->next)
        ZE_CALL(zeCommandQueueSynchronize, each->queue, UINT64_MAX);
    pthread_mutex_unlock(&device->channels_lock);
}

/* ---- Recycling. Both need the lock. ---- */

static void recycle(channel *of, submission *done, bool has_run) {
    for (zero_list *list; (list = done->lists);) {
        done->lists = list->next;
        if (!list->is_prepared) zero_list_let_go(list, has_run);
        if (list->is_prepared || of->spare_list_count == MAX_SPARE_LISTS) {
            zero_list_release(list);
            continue;
        }
        list->next = of->spare_lists;
        of->spare_lists = list;
        of->spare_list_count++;
    }
    done->next = of->spare_submissions;
    of->spare_submissions = done;
}

/* Each list follows those before it, so one fence speaks for all earlier submissions. */
static void retire_through(channel *of, uint64_t number) {
    while (of->oldest && of->oldest->number <= number) {
        submission *done = of->oldest;
        of->oldest = done->next;
        /* Drivers write out what kernels printed in a wait, not in a query. This one returns at once. */
        if (done->prints) ZE_CALL(zeFenceHostSynchronize, done->fence, UINT64_MAX);
        recycle(of, done, true);
    }
}

void channel_close(channel *closing) {
    if (!closing->queue) return;
    gate_remove_queue(&closing->gated);
    pthread_mutex_lock(&closing->device->channels_lock);
    channel **link = &closing->device->channels;
    while (*link != closing) link = &(*link)->next;
    *link = closing->next;
    pthread_mutex_unlock(&closing->device->channels_lock);
    if (closing->oldest) ZE_CALL(zeCommandQueueSynchronize, closing->queue, UINT64_MAX);
    retire_through(closing, UINT64_MAX);
    if (closing->gathering) recycle(closing, closing->gathering, false);
    for (zero_list *list; (list = closing->spare_lists); zero_list_release(list)) closing->spare_lists = list->next;
    for (submission *spare; (spare = closing->spare_submissions); free(spare)) {
        closing->spare_submissions = spare->next;
        ZE_CALL(zeFenceDestroy, spare->fence);
    }
    for (int i = 0; i < 2; i++) zero_event_release(&closing->device->events, closing->pair[i]);
    ZE_CALL(zeCommandQueueDestroy, closing->queue);
    pthread_mutex_destroy(&closing->lock);
    free(closing->handles);
}

slc_status channel_poll(channel *of, uint64_t number, bool *ended) {
    pthread_mutex_lock(&of->lock);
    const submission *asked = of->oldest;
    while (asked && asked->number < number) asked = asked->next;
    ze_result_t result =
        asked && asked->number == number ? ZE_CALL(zeFenceQueryStatus, asked->fence) : ZE_RESULT_SUCCESS;
    *ended = result == ZE_RESULT_SUCCESS;
    if (*ended) retire_through(of, number);
    pthread_mutex_unlock(&of->lock);
    return result == ZE_RESULT_NOT_READY ? SLC_OK : zero_check("zeFenceQueryStatus", result);
}

void channel_reclaim(channel *of) {
    uint64_t latest = 0, seen = atomic_load(of->ended);
    pthread_mutex_lock(&of->lock);
    for (const submission *at = of->oldest; at && at->number <= seen; at = at->next) latest = at->number;
    pthread_mutex_unlock(&of->lock);
    if (!latest) return;
    bool ended;
    backend_count(&of->device->base, SLC_EVENT_QUERIES, 1);
    channel_poll(of, latest, &ended); /* the core's own poll reports a lost device */
}

/* ---- Gathering ---- */

static slc_status start_gathering(channel *of) {
    pthread_mutex_lock(&of->lock);
    submission *next = of->spare_submissions;
    if (next) of->spare_submissions = next->next;
    pthread_mutex_unlock(&of->lock);
    if (!next) {
        next = calloc(1, sizeof *next);
        if (!next) return fail_no_memory();
        slc_status status =
            ZE(zeFenceCreate, of->queue, &(ze_fence_desc_t){.stype = ZE_STRUCTURE_TYPE_FENCE_DESC}, &next->fence);
        if (status) {
            free(next);
            return status;
        }
    }
    of->gathering = next;
    return SLC_OK;
}

static slc_status close_open_list(channel *of) {
    zero_list *list = of->open;
    of->open = NULL;
    return list ? zero_list_close(list) : SLC_OK;
}

/* Makes room for one more list, after those that are there. */
static slc_status make_room(channel *of) {
    slc_status status = of->gathering ? close_open_list(of) : start_gathering(of);
    if (status || of->handle_count < of->handle_capacity) return status;
    uint32_t capacity = of->handle_capacity ? 2 * of->handle_capacity : 8;
    ze_command_list_handle_t *handles = realloc(of->handles, capacity * sizeof *handles);
    if (!handles) return fail_no_memory();
    of->handles = handles;
    of->handle_capacity = capacity;
    return SLC_OK;
}

static void gather(channel *of, zero_list *list) {
    list->next = of->gathering->lists;
    of->gathering->lists = list;
    of->handles[of->handle_count++] = list->handle;
}

slc_status channel_add(channel *to, zero_list *prepared) {
    slc_status status = make_room(to);
    if (status) return status;
    atomic_fetch_add(&prepared->references, 1);
    gather(to, prepared);
    return SLC_OK;
}

static zero_list *take_spare_list(channel *of) {
    pthread_mutex_lock(&of->lock);
    zero_list *list = of->spare_lists;
    if (list) {
        of->spare_lists = list->next;
        of->spare_list_count--;
    }
    pthread_mutex_unlock(&of->lock);
    return list;
}

static slc_status open_list(channel *of) {
    bool in_order = of->device->has_in_order_lists;
    slc_status status = make_room(of);
    for (int i = 0; i < 2 && !in_order && !status; i++)
        if (!of->pair[i]) status = zero_event_take(&of->device->events, EVENT_DEVICE, &of->pair[i]);
    if (status) return status;

    zero_list *list = take_spare_list(of);
    if (!list) {
        channel_reclaim(of);
        list = take_spare_list(of);
    }
    if (!list) status = zero_list_create(of->device, of->engine, in_order, &list);
    if (status) return status;
    list->pair = in_order ? NULL : of->pair;
    status = zero_list_start(list);
    if (!status) status = zero_list_reset_stale(list);
    if (status) {
        zero_list_release(list);
        return status;
    }
    gather(of, list);
    of->open = list;
    return SLC_OK;
}

slc_status channel_list(channel *of, zero_list **list) {
    slc_status status = of->open ? SLC_OK : open_list(of);
    *list = of->open;
    return status;
}

slc_status channel_submit(channel *from, uint64_t number, bool *prints) {
    slc_status status = from->handle_count ? SLC_OK : open_list(from);
    if (!status) status = close_open_list(from);
    if (status) return status;
    submission *next = from->gathering;
    uint64_t signals = 0;
    next->prints = false;
    for (const zero_list *list = next->lists; list; list = list->next) {
        signals += list->signals;
        next->prints |= list->prints;
    }
    *prints |= next->prints;
    if (next->fence_is_used) status = ZE(zeFenceReset, next->fence);
    next->fence_is_used = true;
    if (!status)
        status = ZE(zeCommandQueueExecuteCommandLists, from->queue, from->handle_count, from->handles, next->fence);
    if (status) return status;
    backend_count(&from->device->base, SLC_NATIVE_EVENTS, signals);
    from->gathering = NULL;
    from->handle_count = 0;

    next->number = number;
    next->next = NULL;
    pthread_mutex_lock(&from->lock);
    *(from->oldest ? &from->newest->next : &from->oldest) = next;
    from->newest = next;
    pthread_mutex_unlock(&from->lock);
    return SLC_OK;
}
