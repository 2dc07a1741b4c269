/* The end of a buffer, once it has neither a keeper nor an outstanding command. */
#ifndef SLUICE_CORE_MEMORY_DESTROY_H
#define SLUICE_CORE_MEMORY_DESTROY_H

#include "core/objects/buffer.h"

/* Gives its memory to the pool. Gives true if buffer_call_cleanup is still to be called; otherwise it is freed. */
bool buffer_empty_out(domain *held, slc_buffer *buffer);
/* With no lock held. Frees the buffer and calls the caller's clean-up. */
void buffer_call_cleanup(slc_buffer *buffer);
/* Both of those, the second on a task thread. */
void buffer_destroy(domain *held, slc_buffer *buffer);

static inline void buffer_unuse(domain *held, slc_buffer *buffer) {
    if (!--buffer->users && buffer->is_finished) buffer_destroy(held, buffer);
}

#endif
