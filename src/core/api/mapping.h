/* A mapping is a command that runs on the host and lasts until the caller ends it. */
#ifndef SLUICE_CORE_API_MAPPING_H
#define SLUICE_CORE_API_MAPPING_H

#include "core/objects/buffer.h"

void mappings_end(domain *held, slc_buffer *buffer);
/* Ends a wrapped buffer's mappings, waits for its commands, and brings the caller's memory up to
 * date, after which no command may use it. Only SLC_DEADLOCK refuses, and changes nothing. */
slc_status mapping_give_back(domain **held, slc_buffer *buffer);

#endif
