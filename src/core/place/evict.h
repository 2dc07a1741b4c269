/* Room on a device that is short of it: least recently used buffers go first, and bytes that another
 * memory holds too are dropped without a transfer. A submit may wait for devices to finish with what
 * was evicted, but never for a host task or a mapping: rather than that, it goes past `memory_limit`. */
#ifndef SLUICE_CORE_PLACE_EVICT_H
#define SLUICE_CORE_PLACE_EVICT_H

#include "core/objects/buffer.h"

/* Refuses a request whose buffers could not fit under the limit even alone. */
slc_status evict_check_need(domain *held, const request *next, const slc_device *device);
/* Gives `place`, a replica that the request needs, its room. It may leave the domain. */
slc_status evict_for(domain **held, const request *next, replica *place, slc_device *device);
/* On a device that has been short. */
void evict_note_use(slc_device *device, replica *place);
/* From now on the replica stays where it is. With its buffer's domain held. */
void evict_exempt(slc_device *device, replica *place);

#endif
