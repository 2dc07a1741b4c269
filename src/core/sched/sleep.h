/* Lets a waiter sleep through work that a driver is slow to take or to run. Each look at a lane costs a wake-up and a
 * question, which take a core or a lock from the thread that is launching, and from a driver that computes on the host.
 * While the last batch that a wait needs cannot have ended, and nothing else is watched, no look can help. */
#ifndef SLUICE_CORE_SCHED_SLEEP_H
#define SLUICE_CORE_SCHED_SLEEP_H

#include "core/sched/lane.h"

/* `needed` is on a driver's lane, or has ended. Gives true if the context's pulse will beat when it is worth looking
 * again; the caller then counts itself among the domain's sleepers while it sleeps. */
bool sleep_arrange(const domain *held, user_ref needed);

/* Whether every waiter of the domain is asleep. */
static inline bool all_waiters_sleep(const domain *held) { return held->sleepers && held->sleepers == held->pollers; }

#endif
