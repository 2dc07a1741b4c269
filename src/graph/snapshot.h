/* A stage's snapshot is the partition that the core runs: its nodes' operations with their addresses.
 * Replays share one until a value or an address changes. The next snapshot takes over the prepared form
 * if that fits, and the replay that runs it patches the difference. */
#ifndef SLUICE_GRAPH_SNAPSHOT_H
#define SLUICE_GRAPH_SNAPSHOT_H

#include "graph/plan.h"

/* With the domain held, and room made for the stage's buffers. It sets `has_changed` if any has moved. */
slc_status snapshot_note_addresses(const slc_plan *plan, stage *stretch);
/* From the addresses last noted, if the stage has changed. */
slc_status snapshot_renew(const slc_plan *plan, stage *stretch);

#endif
