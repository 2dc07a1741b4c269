/* Buffers that the runtime makes or keeps for itself. */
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

#endif
