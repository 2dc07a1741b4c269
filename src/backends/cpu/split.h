/* Runs one large operation on many threads.
 *
 * Its units are cut into a *part* for each slot, always the same way, so that a thread meets the data that
 * it had last time. Parts are cut into *chunks*: the slot's holder takes them from the front, and threads
 * with nothing to do from the back. Whoever finishes the last chunk ends the task, unless the thread that
 * started a short split is still waiting to, which it does for some microseconds at most. */
#ifndef SLUICE_BACKENDS_CPU_SPLIT_H
#define SLUICE_BACKENDS_CPU_SPLIT_H

#include "backends/cpu/run.h"

/* POOL_SPLITS of them, in one block for free(). */
split *split_create_all(uint32_t slot_count);

/* Gives false if `next`, which is what the task is to do, is better run whole. Otherwise it has done this slot's part.
 */
bool split_start(worker_slot *self, task *ready, const operation *next, const load *forecast);
/* Runs chunks of some open split, and gives whether it did. Only if `impatient` does it take them
 * from a short part whose holder may be about to come. */
bool split_join(worker_slot *self, bool impatient);
bool split_any_unclaimed(pool *shared);

#endif
