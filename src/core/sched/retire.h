/* Step 6, retire: seeing that commands have ended, and what follows from it.
 *
 * One look at a driver's lane asks about its oldest batch, and goes on only while batches have ended,
 * so its cost does not grow with the backlog. A pool brings its own news. Looking never closes a batch. */
#ifndef SLUICE_CORE_SCHED_RETIRE_H
#define SLUICE_CORE_SCHED_RETIRE_H

#include "core/sched/lane.h"
#include "core/sched/propagate.h"

void retire_look(domain *held, lane *of);
/* The caller asks about one command: closes its batch if that is open, and looks at its lane. */
void retire_query(domain *held, command *asked);

/* Something needs to hear of the command's end with no further call. Its batch will not stay open. If that is
 * only a waiting caller, a pool leaves it to retire the batch, since the commands are in that caller's cache. */
void retire_watch(domain *held, command *of, bool by_waiter);
/* The rest of that, for a command that was watched while held; and for a pool's batch, as it closes. */
void retire_watch_placed(domain *held, command *of);
void retire_watch_sealed(batch *closed);

/* A job's `report`. */
void retire_report(job *ended, bool last);
/* A pool has refused the batch, for the reason in the error message. */
void retire_refused(domain *held, batch *closed, slc_status status);
/* For the reason in the error message, nothing more can be known of the batch's device. With or without its domain. */
void retire_lose_device(const batch *suspect, slc_status status);

/* Ends a command that is in no batch, and recycles it. */
void command_retire(domain *held, command *ending);

#endif
