/* A lane is an in-order command queue, and a mark is a marker's event. No other command has an event. */
#ifndef SLUICE_BACKENDS_OPENCL_LANE_H
#define SLUICE_BACKENDS_OPENCL_LANE_H

#include "backends/opencl/pace.h"
#include "base/list.h"
#include "base/spares.h"

struct backend_lane {
    opencl_device *device;
    list link;              /* among the process's lanes */
    cl_command_queue queue; /* replaced under the lock of that list */
    bool may_write_host;    /* something that it was given since it was last finished */
    bool is_timed;          /* profiling slows every command, so a queue has it only from the lane's first MARK_TIME */
    gated_queue gated;
    cl_event exit_marker; /* what exit is waiting for, or NULL */
    opencl_strides strides;
    spares marks;
    /* Why prepared work failed part of the way, after which its nodes can be neither run again nor left out. */
    text tear;
    /* The host's clock less the device's, as near as this lane's marks have shown it. Relaxed. */
    _Atomic int64_t clock_offset;
};

/* transfer.c */
slc_status opencl_copy(backend_lane *lane, const operation *copy);
slc_status opencl_fill(backend_lane *lane, const operation *fill);

/* lane.c */

/* Before a failure that loses the device: the core then frees what any of its lanes may be using. */
void opencl_finish_lanes(const opencl_device *device);
/* Gives the lane another queue, and releases its old one. */
void opencl_lane_move(backend_lane *lane, cl_command_queue queue);

slc_status opencl_lane_create(backend_device *base, backend_lane **lane);
void opencl_lane_free(backend_lane *lane);
slc_status opencl_enqueue(backend_lane *lane, const operation *next);
bool opencl_blocks(const operation *next);

/* mark.c */
slc_status opencl_mark(backend_lane *lane, mark_kind kind, backend_mark **mark);
slc_status opencl_await(backend_lane *lane, backend_mark *mark);
slc_status opencl_poll(backend_mark *mark, bool *ended);
bool opencl_alarm(backend_mark *mark, void (*ring)(void *data), void *data);
slc_status opencl_mark_time(backend_mark *mark, uint64_t *nanoseconds);
void opencl_mark_free(backend_mark *mark);

#endif
