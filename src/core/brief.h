/* The short way of a wait. If all that a queue has outstanding is one brief launch on a pool, which has not been handed
 * over yet, the waiter runs it on the spot: scheduling it and hearing of its end would cost many times more. */
#ifndef SLUICE_CORE_BRIEF_H
#define SLUICE_CORE_BRIEF_H

#include "core/queue.h"

/* Gives true if it has run that launch, for which it leaves the domain. Otherwise nothing has changed. */
bool brief_run(domain **held, slc_queue *queue);

#endif
