/* Step 4, first half: a command goes onto a lane if that keeps its order, and is otherwise held aside,
 * where it holds up nothing else, until its predecessors have been placed or have ended.
 *
 * Lanes never wait for one another. A command joins the lane of what it follows if it can come straight
 * after it; otherwise the host sees the predecessor end, and then the command goes to its own queue's. */
#ifndef SLUICE_CORE_SCHED_HOLD_H
#define SLUICE_CORE_SCHED_HOLD_H

#include "core/objects/command.h"

/* For a command that has just been accepted. */
void hold_or_place(domain *held, command *next);
/* An edge no longer blocks its command. */
void hold_unblock(domain *held, edge *cleared);
/* Lets every unblocked command go on, in program order, so that a loop keeps its shape. */
void hold_release_ready(domain *held);

#endif
