/* The memory behind buffers. A block that a buffer gives up becomes *spare*: it waits in its domain, with a list of the
 * commands that still use it. A new buffer of about that size may take it at once, and its commands then follow those.
 * So a loop that makes and releases temporaries needs one block for each, however far ahead of the device it runs. */
#ifndef SLUICE_CORE_MEMORY_POOL_H
#define SLUICE_CORE_MEMORY_POOL_H

#include "core/objects/buffer.h"

size_t pool_block_size(const slc_buffer *buffer);

/* Gives a replica a new block. Past the context's limit it gives SLC_NO_MEMORY, unless `may_exceed`. */
slc_status pool_allocate(slc_context *context, replica *place, uint32_t memory, bool may_exceed);

/* What a new owner accepts in a spare block. */
typedef enum reuse {
    REUSE_IF_FREE,           /* only users that its queue would follow anyway; with no queue, none */
    REUSE_RATHER_THAN_PAUSE, /* any users that wait only for devices, and up to twice the size */
    REUSE_RATHER_THAN_EVICT  /* the same users, and the exact size, however long the search */
} reuse;

/* Gives a replica a spare block, if there is one that will do. */
bool pool_reuse(domain *held, replica *place, uint32_t memory, const slc_queue *queue, reuse terms);
/* Makes a replica's block spare. With no memory to list the buffer's users, it gives false and leaves it. */
bool pool_take_back(domain *held, replica *place, uint32_t memory);
/* No command can be added to the buffer. Its blocks become spare now, unless a device aliases them. */
void pool_take_all(domain *held, slc_buffer *buffer);

/* These free spare blocks that no command uses, oldest first: surplus ones, and others while the domain has too many;
 * those of one memory, until its account is settled; and all. */
void pool_trim(domain *held);
void pool_settle(domain *held, uint32_t memory);
void pool_free_unused(domain *held);

/* For eviction. The bytes in a memory's spare blocks that will come free with no help from the host. It frees the idle
 * blocks, and sets aside those that need the host, which it and pool_reuse see again only after pool_unpin. */
size_t pool_coming_free(domain *held, uint32_t memory);
void pool_unpin(domain *held);

/* Frees a device's view of the host's replica, if it has one. No command may be using it. */
void pool_drop_alias(slc_buffer *buffer, uint32_t memory);

#endif
