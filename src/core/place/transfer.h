/* Transfers: the copies that keep buffers coherent. One follows the bytes' writer, and is never
 * skipped, since failed bytes may lie among good ones. */
#ifndef SLUICE_CORE_PLACE_TRANSFER_H
#define SLUICE_CORE_PLACE_TRANSFER_H

#include "core/objects/buffer.h"

/* Copies, in as few commands as their layout allows, the bytes of a region that `from` holds and none
 * of the memories in `unless` does. One end is the host, and the buffer has room in both. */
slc_status transfer_stale(domain *held, slc_buffer *buffer, region where, uint32_t from, uint32_t to, uint64_t unless,
                          slc_queue *queue);

#endif
