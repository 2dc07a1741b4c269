/* Step 5, hand over: a closed batch goes to its back end, as a prepared form or command by command.
 *
 * A pool takes it at once. A driver is called with no lock held, by one thread at a time for each
 * lane: the one that closed the batch if it can afford to, and otherwise a runtime thread. */
#ifndef SLUICE_CORE_SCHED_HANDOVER_H
#define SLUICE_CORE_SCHED_HANDOVER_H

#include "core/sched/lane.h"

void handover_to_pool(domain *held, batch *closed);
/* Finds a thread for a lane that has a batch to send and nobody sending. */
void handover_start(domain *held, lane *of);
/* For the holder that it chose, once that has left the domain. */
void handover_claimed(lane *of);

#endif
