/* One turn of a loop, within a batch. Its prepared form is small, and so is ready long before the batch's could be. It
 * is a single path, as the batch is when it goes node by node, so it can stand for any stretch of nodes that it fits,
 * whatever their edges. Work with a count of zero stands for none. */
#ifndef SLUICE_CORE_REPLAY_TURN_H
#define SLUICE_CORE_REPLAY_TURN_H

#include "core/replay/prepared.h"

/* The first turn, if the work begins with two. A short one is unrolled. */
work turn_find(const work *nodes);
/* A hash that is the same wherever in the loop a turn starts. */
uint64_t turn_key(const work *turn);
/* The nodes from `first` on, if the form fits them. Even a patch of each costs less than launching them. */
work turn_at(const prepared *form, const work *nodes, uint32_t first);

#endif
