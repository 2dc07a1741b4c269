#include "backends/cuda/lane.h"

#include "base/threads.h"

#include <stdlib.h>

enum { FAULT_CHECK = 250000 /* ns that a flag may stay down before the driver is asked why */ };

struct backend_mark {
    backend_lane *lane;
    backend_mark *next;
    void *events[2]; /* plain and timed, made when first needed and kept for reuse */

    gpu_flag *flag;         /* has ended once this reaches `value`; or NULL, and the plain event tells */
    uint32_t value, tags;   /* the second: of the flag's stage */
    uint64_t fence, stages; /* the lane's counts, up to here */
    bool printed;
    bool exposes; /* a lane that awaits it follows writes to pageable memory */

    stage *stamps; /* or NULL: see gpu_mark_stamps */
    slc_times *times;
    uint32_t node_count;

    /* The polling thread's. */
    bool ended;
    uint64_t asked;
};

static bool is_busy(void *asked) {
    const backend_lane *lane = asked;
    return !gpu_attach_thread(lane->device) && lane->device->driver->stream_query(lane->stream) == GPU_NOT_READY;
}

static void wait_for_stream(backend_lane *lane) {
    gpu_caller previous;
    if (!gpu_enter_to_free(lane->device, &previous)) return;
    lane->device->driver->stream_wait(lane->stream);
    gpu_leave(lane->device, &previous);
}

slc_status gpu_lane_create(backend_device *base, backend_lane **lane) {
    gpu_device *device = (gpu_device *)base;
    gpu_caller previous;
    slc_status status = gpu_enter(device, &previous);
    if (status) return status;
    backend_lane *made = calloc(1, sizeof *made);
    status = made ? gpu_stage_take(device, 0, &made->counter) : fail_no_memory();
    if (!status) status = gpu_check(device, device->driver->stream_create(false, &made->stream), "create a stream");
    gpu_leave(device, &previous);
    if (status) {
        if (made) gpu_stage_drop(device, made->counter);
        free(made);
        return status;
    }
    made->device = device;
    pthread_mutex_init(&made->stages.lock, NULL);
    atomic_store_explicit(made->counter->flag, 0, memory_order_relaxed);
    made->gated = (gated_queue){.gate = device->driver->gate, .is_busy = is_busy, .owner = made};
    gate_add_queue(&made->gated);
    *lane = made;
    return SLC_OK;
}

void gpu_lane_free(backend_lane *lane) {
    gpu_device *device = lane->device;
    gpu_caller previous;
    gate_remove_queue(&lane->gated);
    /* At exit the stream may still call back into the lane, which is therefore left as it is. */
    if (!gpu_enter_to_free(device, &previous)) return;
    device->driver->stream_wait(lane->stream);
    device->driver->stream_destroy(lane->stream);
    gpu_stages_retire(device, &lane->stages, lane->stages.added, true);
    gpu_stage_drop(device, lane->counter);
    for (backend_mark *mark = lane->free_marks, *next; mark; mark = next) {
        next = mark->next;
        for (int i = 0; i < 2; i++)
            if (mark->events[i]) device->driver->event_destroy(mark->events[i]);
        free(mark);
    }
    gpu_leave(device, &previous);
    pthread_mutex_destroy(&lane->stages.lock);
    free(lane);
}

static slc_status record(backend_mark *mark, bool timed) {
    gpu_device *device = mark->lane->device;
    void **event = &mark->events[timed];
    gpu_result result = *event ? GPU_OK : device->driver->event_create(timed, event);
    return gpu_check(device, result ? result : device->driver->event_record(*event, mark->lane->stream),
                     "record an event");
}

static slc_status signal_mark(backend_mark *mark, mark_kind kind) {
    backend_lane *lane = mark->lane;
    gpu_device *device = lane->device;
    slc_status status = SLC_OK;
    if (kind == MARK_TIME) {
        status = gpu_clock_prepare(device);
    } else if (kind == MARK_ORDER) {
        mark->exposes = gpu_stages_pending(&lane->stages) || gpu_lane_is_exposed(lane);
        status = gpu_lane_deliver(lane);
    } else if (device->driver->word_write && !mark->printed &&
               gpu_fences_by_counter(&device->rules, lane->after_graph,
                                     mark->fence - 1 -
                                         atomic_load_explicit(&lane->fences_ended, memory_order_relaxed))) {
        mark->flag = lane->counter->flag;
        mark->value = (uint32_t)mark->fence;
        gpu_result result = device->driver->word_write(lane->stream, (void *)mark->flag, mark->value);
        if (result != GPU_NOT_SUPPORTED) return gpu_check(device, result, "end a batch");
        mark->flag = NULL;
    }
    return status ? status : record(mark, kind == MARK_TIME);
}

static slc_status make_mark(backend_lane *lane, mark_kind kind, backend_mark **mark) {
    gpu_device *device = lane->device;
    pthread_mutex_lock(&lane->stages.lock);
    backend_mark *made = lane->free_marks;
    if (made) lane->free_marks = made->next;
    pthread_mutex_unlock(&lane->stages.lock);
    if (!made && !(made = calloc(1, sizeof *made))) return fail_no_memory();
    atomic_fetch_add_explicit(&device->marks, 1, memory_order_relaxed);
    *made = (backend_mark){.lane = lane, .events = {made->events[0], made->events[1]}};

    slc_status status = SLC_OK;
    if (kind == MARK_FENCE || kind == MARK_VISIBLE) {
        made->fence = ++lane->fences;
        made->stages = lane->stages.added;
        made->printed = lane->printed;
        const stage *last = device->rules.flag_fences && !lane->printed ? lane->last_stage : NULL;
        made->flag = last ? last->flag : NULL;
        made->tags = last ? last->tags : 0;
        made->value = 1;
        lane->printed = false;
    }
    gpu_caller previous;
    if (!made->flag && !(status = gpu_enter(device, &previous))) {
        status = signal_mark(made, kind);
        gpu_leave(device, &previous);
    }
    gpu_lane_extend(lane);
    if (status)
        gpu_mark_free(made);
    else
        *mark = made;
    return status;
}

/* Buffers are freed under the core's locks, where nothing may wait. So without a pool, their limit is kept here. */
static void limit_deferred_frees(gpu_device *device) {
    gpu_caller previous;
    if (!gpu_has_deferred_too_much(device) || !gpu_enter_to_free(device, &previous)) return;
    gpu_free_deferred(device);
    gpu_leave(device, &previous);
}

slc_status gpu_mark(backend_lane *lane, mark_kind kind, backend_mark **mark) {
    slc_status status = make_mark(lane, kind, mark);
    if (kind != MARK_FENCE && kind != MARK_VISIBLE) return status;
    if (status) wait_for_stream(lane);
    limit_deferred_frees(lane->device);
    return status;
}

slc_status gpu_mark_stamps(backend_lane *lane, const uint64_t *stamps, uint32_t count, slc_times *times,
                           backend_mark **mark) {
    gpu_device *device = lane->device;
    backend_mark *made;
    slc_status status = make_mark(lane, MARK_TIME, &made);
    if (status) return status;
    made->times = times;
    made->node_count = count;
    gpu_box box = {.from = stamps, .row_size = (count + 1) * sizeof *stamps, .rows = 1};
    gpu_caller previous;
    if (!(status = gpu_enter(device, &previous))) {
        status = gpu_stage_take(device, box.row_size, &made->stamps);
        if (!status) {
            box.to = made->stamps->bytes;
            status =
                gpu_check(device, gpu_copy_known(device, lane->stream, &box, ADDRESS_PINNED, ADDRESS_DEVICE, false),
                          "fetch its kernels' times");
        }
        gpu_leave(device, &previous);
    }
    if (status)
        gpu_mark_free(made);
    else
        *mark = made;
    return status;
}

slc_status gpu_await(backend_lane *lane, backend_mark *mark) {
    gpu_device *device = lane->device;
    gpu_caller previous;
    slc_status status = gpu_enter(device, &previous);
    if (status) return status;
    gpu_lane_extend(lane);
    if (mark->exposes) gpu_lane_expose(lane);
    status = gpu_check(device, device->driver->stream_follow(lane->stream, mark->events[0]), "order two streams");
    gpu_leave(device, &previous);
    return status;
}

static bool flag_is_up(const backend_mark *mark) {
    for (size_t i = 0; !i || i < mark->tags; i++)
        if ((int32_t)(atomic_load_explicit(&mark->flag[2 * i], memory_order_acquire) - mark->value) < 0) return false;
    return true;
}

static bool time_to_ask(backend_mark *mark) {
    uint64_t now = clock_now();
    bool due = mark->asked && now - mark->asked > FAULT_CHECK;
    if (due || !mark->asked) mark->asked = now;
    return due;
}

static slc_status ask_driver(backend_mark *mark, bool *ended) {
    gpu_device *device = mark->lane->device;
    const gpu_driver *driver = device->driver;
    gpu_caller previous;
    slc_status status = gpu_enter(device, &previous);
    if (status) return status;
    /* A flag's stream may have more behind it, so only its failure counts. */
    gpu_result result = mark->flag ? driver->stream_query(mark->lane->stream) : driver->event_query(mark->events[0]);
    *ended = !mark->flag && !result;
    if (*ended && mark->printed) result = driver->event_wait(mark->events[0]);
    if (result != GPU_NOT_READY && result != GPU_CAPTURING) status = gpu_check(device, result, "finish its work");
    gpu_leave(device, &previous);
    return status ? SLC_DEVICE_FAILED : SLC_OK;
}

slc_status gpu_poll(backend_mark *mark, bool *ended) {
    *ended = mark->ended;
    if (mark->ended) return SLC_OK;
    *ended = mark->flag && flag_is_up(mark);
    slc_status status = *ended || (mark->flag && !time_to_ask(mark)) ? SLC_OK : ask_driver(mark, ended);
    if (status || !*ended) return status;
    backend_lane *lane = mark->lane;
    mark->ended = true;
    gpu_stages_retire(lane->device, &lane->stages, mark->stages, false);
    atomic_store_explicit(&lane->fences_ended, mark->fence, memory_order_release);
    return SLC_OK;
}

/* The last reading was taken just before the mark, which ties the device's clock to the host's. */
static void read_stamps(const backend_mark *mark, uint64_t reached) {
    const uint64_t *stamps = (const uint64_t *)(const void *)mark->stamps->bytes;
    uint64_t shift = reached - stamps[mark->node_count];
    for (uint32_t i = 0; i < mark->node_count; i++) {
        mark->times[i].started = stamps[i] + shift;
        mark->times[i].ended = stamps[i + 1] + shift;
    }
}

slc_status gpu_mark_time(backend_mark *mark, uint64_t *nanoseconds) {
    gpu_device *device = mark->lane->device;
    gpu_caller previous;
    slc_status status = gpu_enter(device, &previous);
    if (status) return status;
    status = gpu_clock_read(device, mark->events[1], nanoseconds);
    gpu_leave(device, &previous);
    if (!status && mark->stamps) read_stamps(mark, *nanoseconds);
    return status;
}

void gpu_mark_free(backend_mark *mark) {
    backend_lane *lane = mark->lane;
    gpu_stage_drop(lane->device, mark->stamps);
    atomic_fetch_sub_explicit(&lane->device->marks, 1, memory_order_relaxed);
    pthread_mutex_lock(&lane->stages.lock);
    mark->next = lane->free_marks;
    lane->free_marks = mark;
    pthread_mutex_unlock(&lane->stages.lock);
}
