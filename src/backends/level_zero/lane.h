/* A lane: a compute queue and, for large transfers, a queue on a copy engine, kept in one order.
 * These are the table's entries for lanes and marks, and what prepared work needs of a lane. */
#ifndef SLUICE_BACKENDS_LEVEL_ZERO_LANE_H
#define SLUICE_BACKENDS_LEVEL_ZERO_LANE_H

#include "backends/level_zero/list.h"

slc_status zero_lane_create(backend_device *device, backend_lane **lane);
void zero_lane_free(backend_lane *lane);
slc_status zero_enqueue(backend_lane *lane, const operation *next);
slc_status zero_mark(backend_lane *lane, mark_kind kind, backend_mark **mark);
slc_status zero_await(backend_lane *lane, backend_mark *mark);
slc_status zero_poll(backend_mark *mark, bool *ended);
slc_status zero_mark_time(backend_mark *mark, uint64_t *nanoseconds);
void zero_mark_free(backend_mark *mark);

/* Runs a closed list that is not in flight, in the lane's order. */
slc_status zero_lane_add(backend_lane *lane, zero_list *prepared);
/* Lets go of lists whose work has been seen to end. */
void zero_lane_reclaim(backend_lane *lane);

#endif
