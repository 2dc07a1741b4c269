/* Step 3, place: gives a command's buffers room in its memory, and turns the bytes that are stale
 * there into transfers, which are commands like any other. Between devices, bytes go by the host. */
#ifndef SLUICE_CORE_PLACE_PLACE_H
#define SLUICE_CORE_PLACE_PLACE_H

#include "core/objects/buffer.h"

/* Makes room for the uses that need an address. It may leave the domain, to evict or to pause (reclaim.h). */
slc_status place_make_room(domain **held, const request *next, uint32_t memory, slc_queue *queue);
/* Whether a recycled buffer's first use may resume it (memory/recycle.h). `queue` may be NULL. */
bool place_may_resume(const domain *held, const request *next, const use *first, const slc_queue *queue);
/* Brings what the uses read, given their intervals in the domain's `pieces`. `queue` may be NULL. */
slc_status place_bring(domain *held, const request *next, uint32_t memory, slc_queue *queue);
/* Writes each range's address into its slot in the operation. */
void place_addresses(operation *into, const use *uses, size_t count, uint32_t memory);

/* Brings a region's stale bytes to a memory in which the buffer has room, or to the host's. */
slc_status place_fetch(domain *held, slc_buffer *buffer, region where, uint32_t memory, slc_queue *queue);
/* Copies to the host those bytes that only `memory` holds. */
slc_status place_save(domain *held, slc_buffer *buffer, uint32_t memory);

#endif
