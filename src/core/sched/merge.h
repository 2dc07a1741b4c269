/* Brings objects of other domains into the held one. Merging two domains unlocks the held one for a moment, after
 * which *held may be another. */
#ifndef SLUICE_CORE_SCHED_MERGE_H
#define SLUICE_CORE_SCHED_MERGE_H

#include "core/objects/request.h"
#include "core/sched/dispatch.h"

void domain_merge_with(domain **held, domain_slot *other);

static inline void domain_join(domain **held, domain_slot *other) {
    if (atomic_load_explicit(other, memory_order_acquire) != *held) domain_merge_with(held, other);
}

/* Merges all of the context's domains. Gives false if they were one already. */
bool domain_unite(domain **held);

/* Brings a request's buffers into the held domain, which it may leave for a moment. One that is idle moves
 * over, the first few times, so that threads stay apart though one of them set up the others' data. */
void buffers_join(domain **held, const request *users);

#endif
