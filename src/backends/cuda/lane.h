/* A lane is a stream. A batch that ends in a read-back is seen to end by that one's flag in pinned memory, with no
 * call of the driver; only a flag that stays down for a while makes the host ask whether the device has failed.
 * Other batches end in a counter there, or in an event: see gpu_fences_by_counter. */
#ifndef SLUICE_BACKENDS_CUDA_LANE_H
#define SLUICE_BACKENDS_CUDA_LANE_H

#include "backends/cuda/stage.h"

struct backend_lane {
    gpu_device *device;
    void *stream;
    gated_queue gated;
    stage_queue stages;
    backend_mark *free_marks; /* under the lock of `stages` */

    /* The filling thread's. */
    stage *counter;  /* its flag counts fences */
    uint64_t fences; /* made so far */
    /* Until this fence has ended, others' code in the stream may yet write pageable memory. */
    uint64_t exposed_until;
    stage *last_stage; /* its flags become 1 when all that the lane was given has ended; or NULL */
    bool after_small;  /* the last thing given was a small grid: see gpu_is_small */
    bool after_graph;  /* or it was a graph */
    bool printed;      /* since the last fence */

    _Atomic uint64_t fences_ended; /* poll's release pairs with the acquire in gpu_lane_is_exposed */
};

static inline void gpu_lane_expose(backend_lane *lane) { lane->exposed_until = lane->fences + 1; }

static inline bool gpu_lane_is_exposed(backend_lane *lane) {
    return atomic_load_explicit(&lane->fences_ended, memory_order_acquire) < lane->exposed_until;
}

/* Before giving the stream anything. */
static inline void gpu_lane_extend(backend_lane *lane) {
    lane->last_stage = NULL;
    lane->after_small = lane->after_graph = false;
}

/* Before others' code follows the lane: it must find earlier downloads where they were sent. */
static inline slc_status gpu_lane_deliver(backend_lane *lane) {
    return gpu_stages_pending(&lane->stages) ? gpu_stages_flush(lane->device, &lane->stages, lane->stream) : SLC_OK;
}

slc_status gpu_lane_create(backend_device *base, backend_lane **lane);
void gpu_lane_free(backend_lane *lane);
slc_status gpu_mark(backend_lane *lane, mark_kind kind, backend_mark **mark);
/* A MARK_TIME that also fetches the `count` + 1 readings of the device's clock that lie between so many nodes. */
slc_status gpu_mark_stamps(backend_lane *lane, const uint64_t *stamps, uint32_t count, slc_times *times,
                           backend_mark **mark);
slc_status gpu_await(backend_lane *lane, backend_mark *mark);
slc_status gpu_poll(backend_mark *mark, bool *ended);
slc_status gpu_mark_time(backend_mark *mark, uint64_t *nanoseconds);
void gpu_mark_free(backend_mark *mark);

/* ---- enqueue.c ---- */

slc_status gpu_enqueue(backend_lane *lane, const operation *next);

/* ---- link.c ---- */

slc_status gpu_link_create(backend_device *base, bool from_stream, void *stream, backend_link **link);
slc_status gpu_link_follow(backend_link *link, void *stream);
void gpu_link_free(backend_link *link);
/* These need the context to be current. */
slc_status gpu_link_enqueue(backend_lane *lane, backend_link *link);
void gpu_links_close(gpu_device *device);

#endif
