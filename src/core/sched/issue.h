/* Puts one batch on a driver's lane, and a fence behind it. */
#ifndef SLUICE_CORE_SCHED_ISSUE_H
#define SLUICE_CORE_SCHED_ISSUE_H

#include "core/sched/lane.h"

/* With no lock held. What the driver refuses fails as a command. The batch is left with no fence only
 * if nothing of it can be running any more. */
void issue_batch(batch *next);

#endif
