/* Recycles buffers whole. One that is released waits in its domain with its handle, memory and intervals, and the
 * next new buffer of its size is that same object. So a loop that makes and releases temporaries looks like one that
 * keeps them: its calls are the same in each turn, and a release need not end a recorded sequence.
 *
 * Its past must not show. So its first command either *resumes* it, which is to discard all of it behind its last
 * users, or makes it *forget* those, and its memory then goes through the pool like any other. */
#ifndef SLUICE_CORE_MEMORY_RECYCLE_H
#define SLUICE_CORE_MEMORY_RECYCLE_H

#include "core/objects/buffer.h"

/* For a buffer whose last reference is being released. If this gives true, the domain has taken it over. */
bool recycle_add(domain *held, slc_buffer *released);
/* A buffer whose handle is still to be opened, or NULL. */
slc_buffer *recycle_take(domain *held, size_t size);
/* Submits the deferred launches, and gives the pool the memory of the buffers that are waiting. `keeps_handles` lets
 * those of a loop wait on, so that its calls are the same if it goes on. */
void recycle_clear(domain *held, bool keeps_handles);
/* Before a large buffer is given new memory, the pool gets that of the large ones. Gives false if there was none. No
 * launch may be deferred. */
bool recycle_make_way(domain *held, const slc_buffer *needy);
static inline bool recycle_holds_memory(const domain *held) {
    return held->recycled_bytes[0] || held->recycled_bytes[1];
}
/* Gives false for want of memory. No deferred launch may name the buffer. */
bool recycle_forget(domain *held, slc_buffer *buffer);

#endif
