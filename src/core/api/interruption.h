/* For language bindings, which must let other threads run and heed Ctrl-C wherever the runtime takes long. Waits have
 * forms with a time limit. A map has none, since it takes its place in the order before it waits; nor has the pause
 * of a submit behind a long backlog. */
#ifndef SLUICE_CORE_API_INTERRUPTION_H
#define SLUICE_CORE_API_INTERRUPTION_H

#include "core/objects/interruption.h"

#include <sluice.h>

/* slc_map, or with a device slc_map_on. If it is interrupted it gives SLC_SKIPPED, and the mapping ends as soon as it
 * would have begun. `unless` may be NULL. */
slc_status mapping_open(slc_device *device, slc_buffer *buffer, slc_access access, size_t offset, size_t size,
                        const interruption *unless, void **pointer);

/* Before the queue's first command. Its submits then set `*is_due` where they would pause, on the calling thread. */
void queue_put_off_pauses(slc_queue *queue, bool *is_due);
/* Makes part of such a pause, mostly 25 ms and never 2 s. Gives true once it is over. */
bool queue_pause_a_while(slc_queue *queue);

#endif
