/* The memory behind buffers. A block that a buffer gives up waits in its domain with the commands that
 * still use it, and a new buffer of that size may take it at once: its commands then follow those.
 * So a loop that makes and releases temporaries needs one block for each, however far ahead it runs. */
#ifndef SLUICE_CORE_MEMORY_POOL_H
#define SLUICE_CORE_MEMORY_POOL_H

#include "core/objects/buffer.h"

size_t pool_block_size(const slc_buffer *buffer);

/* Gives a replica a new block. Past the context's limit it gives SLC_NO_MEMORY, unless `may_exceed`. */
slc_status pool_allocate(slc_context *context, replica *place, uint32_t memory, bool may_exceed);
/* Gives it a spare one, if that will not make `queue` wait for anything new; or, when `is_short`, for a host. */
bool pool_reuse(domain *held, replica *place, uint32_t memory, const slc_queue *queue, bool is_short);
/* Takes a replica's block. With no memory to list the buffer's users, it gives false and leaves it. */
bool pool_take_back(domain *held, replica *place, uint32_t memory);

/* Frees spare blocks that nothing uses: all, or the oldest while there are too many. */
void pool_trim(domain *held, bool all);
/* The bytes in a memory's spare blocks that will come free with no help from the host. It sets aside those
 * that need some, and the functions above see them again only after pool_unpin. */
size_t pool_coming_free(domain *held, uint32_t memory);
void pool_unpin(domain *held);
/* Frees every spare block that nothing uses, set aside or not. */
void pool_free_unused(domain *held);

/* Frees a device's view of the host's replica, if it has one. No command may be using it. */
void pool_drop_alias(slc_buffer *buffer, uint32_t memory);

#endif
