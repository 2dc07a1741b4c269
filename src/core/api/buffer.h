/* Buffers that the runtime makes or keeps for itself, and what a buffer's last release does with its mappings. */
#ifndef SLUICE_CORE_API_BUFFER_H
#define SLUICE_CORE_API_BUFFER_H

#include "core/objects/buffer.h"

/* The caller may have released the context. */
slc_status buffer_create(slc_context *context, size_t size, slc_buffer **made);

static inline void buffer_keep(slc_buffer *buffer) {
    atomic_fetch_add_explicit(&buffer->keepers, 1, memory_order_relaxed);
}

/* With no lock held, unless another keeper is known to remain. */
void buffer_unkeep(slc_buffer *buffer);

void mappings_end(domain *held, slc_buffer *buffer);
/* Ends a wrapped buffer's mappings, waits for its commands, and brings the caller's memory up to
 * date, after which no command may use it. Only SLC_DEADLOCK refuses, and changes nothing. */
slc_status mapping_give_back(domain **held, slc_buffer *buffer);

#endif
