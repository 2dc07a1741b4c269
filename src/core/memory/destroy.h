/* What a buffer gives up as its commands end: all of it once it has no keeper either, and before that its host copy. */
#ifndef SLUICE_CORE_MEMORY_DESTROY_H
#define SLUICE_CORE_MEMORY_DESTROY_H

#include "core/objects/buffer.h"

/* No keeper is left: its memory goes to the pool, and it is freed once it has no users. Gives true if that is now, and
 * buffer_call_cleanup is to do it. */
bool buffer_finish(domain *held, slc_buffer *buffer);
/* With no lock held. Frees the buffer and calls the caller's clean-up. */
void buffer_call_cleanup(slc_buffer *buffer);
/* When a finished buffer's last user has ended. Its clean-up is called on a task thread. */
void buffer_destroy(domain *held, slc_buffer *buffer);

/* Frees the host's replica if devices hold all of its bytes. This happens once at most, and never after the host has
 * fetched anything: a buffer that goes back and forth keeps both copies. */
void buffer_drop_host_copy(domain *held, slc_buffer *buffer);

/* The memory no longer holds any interval that has bytes in the region. */
void buffer_invalidate(slc_buffer *buffer, region where, uint32_t memory);

/* One of its commands has ended. */
static inline void buffer_unuse(domain *held, slc_buffer *buffer, const command *ended) {
    ASSERT(buffer->users);
    buffer->users--;
    if (buffer->is_finished) {
        if (!buffer->users) buffer_destroy(held, buffer);
    } else if (buffer->may_drop_host_copy && (!buffer->users || ended->kind == COMMAND_TRANSFER)) {
        buffer_drop_host_copy(held, buffer);
    }
}

#endif
