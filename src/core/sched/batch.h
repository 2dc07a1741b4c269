/* Building a batch: commands go in one at a time, and sealing turns their edges into the flat form
 * that back ends take. Room is reserved as it grows, so that sealing cannot fail. */
#ifndef SLUICE_CORE_SCHED_BATCH_H
#define SLUICE_CORE_SCHED_BATCH_H

#include "core/sched/lane.h"

batch *batch_create(lane *of);
void batch_free(batch *unused);
void batch_reset(batch *next);

bool batch_grow(batch *open, const command *next);
static inline bool batch_reserve(batch *open, const command *next) {
    return (open->job.work.count < open->capacity && open->edge_bound + next->edge_count <= open->edge_capacity) ||
           batch_grow(open, next);
}
void batch_add(batch *open, command *next);
void batch_seal(batch *closing);

/* For a buffer that can get no more commands. Its life ends in its latest batch, unless a use may be elsewhere. */
void batch_end_life(const domain *held, slc_buffer *released);
/* For slc_temporary_end, on an in-order queue with no deferred launch. */
void batch_end_pointer_life(const slc_queue *queue, uint64_t address);

#endif
