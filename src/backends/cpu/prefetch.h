/* Finds what a chain's next tile will need from memory. Most of a chain's launches work in the cache, and meanwhile the
 * processor fetches nothing, so the thread asks for a share of the next tile before each. It changes only the time. */
#ifndef SLUICE_BACKENDS_CPU_PREFETCH_H
#define SLUICE_BACKENDS_CPU_PREFETCH_H

#include "backends/cpu/execute.h"

/* Sets the `sweeps` of an OPERATION_CHAIN whose redirections are known. They are kept in `room`, of FUSION_MOST_SWEEPS.
 * It has none if fetching ahead would not pay. */
void prefetch_plan(operation *chain, sweep *room);

#endif
