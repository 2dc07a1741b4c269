#include "core/sched/merge.h"

#include "core/memory/recycle.h"

static void absorb(domain *to, domain *from) {
    flush_deferred(to);
    recycle_clear(from, false);
    from->holder = HOLDER_SENDER; /* it will not be left in the usual way, so it must claim no lane */
    dispatch(flush_deferred(from));
    ASSERT(!to->flush && !from->flush && !from->ready && !from->urgent && !from->claimed);
    to->fallible += from->fallible;
    if (to->next_order < from->next_order) to->next_order = from->next_order;
    if (to->next_mark < from->next_mark) to->next_mark = from->next_mark;
    to->outstanding += from->outstanding;
    to->watched += from->watched;
    to->pollers += from->pollers;
    to->sleepers += from->sleepers;
    to->helpers += from->helpers;
    if (to->pollers) to->needs_dispatch = to->has_news = true; /* one that is asleep now has more lanes to look at */
    to->spare_bytes += from->spare_bytes;
    to->spare_count += from->spare_count;
    list_move_all(&to->queues, &from->queues);
    list_move_all(&to->lanes, &from->lanes);
    for (size_t i = 0; i < BACKEND_MAX_DEVICES; i++) list_move_all(&to->unowned_lanes[i], &from->unowned_lanes[i]);
    list_move_all(&to->busy_lanes, &from->busy_lanes);
    list_move_all(&to->spare_blocks, &from->spare_blocks);
    list_move_all(&to->deferred, &from->deferred);
    list_move_all(&to->transfers, &from->transfers);
    commands_move_spares(to, from);
    atomic_store(&from->merged_into, to);
}

/* With no lock held. Returns the result, held. */
static domain *merge(domain *a, domain *b) {
    for (;;) {
        a = domain_root(a);
        b = domain_root(b);
        if (a == b) return flush_deferred(lock_domain(a));
        domain *low = a < b ? a : b, *high = a < b ? b : a;
        lock_take(&low->lock);
        lock_take(&high->lock);
        bool are_roots = !atomic_load(&low->merged_into) && !atomic_load(&high->merged_into);
        if (are_roots) absorb(high, low);
        lock_give(&low->lock);
        if (are_roots) return high;
        lock_give(&high->lock);
    }
}

static bool join(domain **held, domain *other) {
    domain *own = *held;
    if (domain_root(other) == own) return false;
    dispatch_and_unlock(own);
    *held = merge(own, other);
    return true;
}

void domain_merge_with(domain **held, domain_slot *other) {
    ASSERT_HELD(*held);
    domain *none = NULL;
    if (atomic_compare_exchange_strong(other, &none, *held)) return;
    while (!domain_owns(*held, other)) join(held, atomic_load(other));
    atomic_store(other, *held);
}

bool domain_unite(domain **held) {
    ASSERT_HELD(*held);
    slc_context *context = (*held)->context;
    bool has_merged = false;
    for (size_t i = 0; i < DOMAIN_COUNT; i++) {
        domain *other = &context->domains[i];
        if (!atomic_load(&other->is_used)) atomic_store(&other->is_used, true);
        has_merged |= join(held, other);
    }
    return has_merged;
}

/* If it can move, it is left with no reference to its domain's commands. */
static bool prepare_to_move(slc_buffer *buffer) {
    if (buffer->users || buffer->moves == MOST_MOVES || buffer->is_abandoned || buffer->handle.references == 0 ||
        atomic_load(&buffer->keepers) > 1)
        return false;
    for (size_t memory = 0; memory < buffer->handle.context->memory_count; memory++) {
        block *own = buffer->replicas[memory].block;
        if (own) refs_drop_ended(&own->users);
        if (own && own->users.count) return false;
    }
    if (!intervals_visit(&buffer->intervals, buffer_whole(buffer), false, interval_forget_users, NULL)) return false;
    buffer->mark = buffer->first_order = 0;
    buffer->life_from = (user_ref){0};
    buffer->moves++;
    return true;
}

static void join_buffer(domain **held, slc_buffer *buffer) {
    domain *own = *held;
    if (atomic_load(&buffer->domain) && !domain_owns(own, &buffer->domain)) {
        dispatch_and_unlock(own);
        domain *other = flush_deferred(lock_domain_of(own->context, &buffer->domain));
        if (prepare_to_move(buffer)) atomic_store(&buffer->domain, own);
        dispatch_and_unlock(other);
        *held = flush_deferred(lock_domain(own));
    }
    domain_join(held, &buffer->domain);
}

void buffers_join(domain **held, const request *users) {
    ASSERT_HELD(*held);
    for (bool is_settled = false; !is_settled;) { /* while the domain is left, another may take a buffer away */
        is_settled = true;
        for (size_t i = 0; i < users->use_count; i++) {
            slc_buffer *buffer = users->uses[i].buffer;
            if (atomic_load_explicit(&buffer->domain, memory_order_acquire) == *held) continue;
            join_buffer(held, buffer);
            is_settled = false;
        }
    }
}
