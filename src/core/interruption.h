/* For language bindings. A map has no form with a time limit, since it takes its place in the order before it waits.
 * This lets one end early all the same, for Ctrl-C. */
#ifndef SLUICE_CORE_INTERRUPTION_H
#define SLUICE_CORE_INTERRUPTION_H

#include <sluice.h>

typedef struct interruption {
    bool (*is_wanted)(void *data); /* asked with no lock held, once in each period */
    void *data;
    uint64_t period; /* ns */
} interruption;

/* slc_map, or with a device slc_map_on. If it is interrupted it gives SLC_SKIPPED, and the mapping ends as soon as it
 * would have begun. `unless` may be NULL. */
slc_status mapping_open(slc_device *device, slc_buffer *buffer, slc_access access, size_t offset, size_t size,
                        const interruption *unless, void **pointer);

#endif
