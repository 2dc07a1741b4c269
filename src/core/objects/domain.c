#include "core/objects/domain.h"

#include "core/objects/command.h"

void domain_init(domain *made, slc_context *context) {
    made->context = context;
    made->next_order = made->next_mark = 1;
    list *lists[] = {&made->queues,    &made->lanes,        &made->busy_lanes,    &made->deferred,
                     &made->transfers, &made->spare_blocks, &made->pinned_blocks, &made->recycled};
    for (size_t i = 0; i < sizeof lists / sizeof *lists; i++) list_init(lists[i]);
    for (size_t i = 0; i < BACKEND_MAX_DEVICES; i++) list_init(&made->unowned_lanes[i]);
}

void domain_free(domain *unused) {
    commands_free_slabs(unused);
    vector_free(&unused->pieces);
    vector_free(&unused->regions);
}

static domain *claim(slc_context *context, domain_slot *slot) {
    domain *own = &context->domains[thread_domain_index()], *other = NULL;
    if (!atomic_load(&own->is_used)) atomic_store(&own->is_used, true);
    return atomic_compare_exchange_strong(slot, &other, own) ? own : other;
}

domain *lock_next_domain(slc_context *context, size_t *next) {
    /* A merge goes toward the higher index, so that a walk upward misses nothing. */
    while (*next < DOMAIN_COUNT) {
        domain *candidate = &context->domains[(*next)++];
        if (!atomic_load(&candidate->is_used) || atomic_load(&candidate->merged_into)) continue;
        lock_take(&candidate->lock);
        if (!atomic_load(&candidate->merged_into)) return candidate;
        lock_give(&candidate->lock);
    }
    return NULL;
}

domain *domain_root(domain *start) {
    for (domain *next; (next = atomic_load(&start->merged_into));) start = next;
    return start;
}

bool domain_owns(const domain *held, domain_slot *slot) {
    domain *known = atomic_load(slot);
    return known && domain_root(known) == held;
}

domain *lock_domain_slowly(slc_context *context, domain_slot *slot) {
    for (;;) {
        domain *known = atomic_load(slot), *held = lock_domain(known ? known : claim(context, slot));
        if (domain_owns(held, slot)) {
            atomic_store(slot, held);
            return held;
        }
        lock_give(&held->lock); /* the object has moved */
    }
}
