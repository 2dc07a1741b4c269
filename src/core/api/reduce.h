/* slc_reduce: one launch for a short array, else one that leaves a result for each stretch in a scratch buffer and
 * one that combines those. How it is cut depends on the count and the device alone, so its bits repeat. */
#ifndef SLUICE_CORE_API_REDUCE_H
#define SLUICE_CORE_API_REDUCE_H

#include "core/objects/context.h"

/* Once no command is left, and before the devices close. */
void reducers_free(reducers *made);

#endif
