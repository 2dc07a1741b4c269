#include "core/domain.h"

#include "core/deferred.h"
#include "core/handover.h"
#include "core/hold.h"
#include "core/pool.h"
#include "core/wait.h"

void domain_init(domain *made, slc_context *context) {
    made->context = context;
    made->next_order = made->next_mark = 1;
    list *lists[] = {&made->queues,   &made->lanes,     &made->busy_lanes,
                     &made->deferred, &made->transfers, &made->spare_blocks};
    for (size_t i = 0; i < sizeof lists / sizeof *lists; i++) list_init(lists[i]);
    list_init(&made->pinned_blocks);
    for (size_t i = 0; i < BACKEND_MAX_DEVICES; i++) list_init(&made->unowned_lanes[i]);
}

void domain_free(domain *unused) {
    commands_free_slabs(unused);
    vector_free(&unused->pieces);
    vector_free(&unused->rectangles);
}

static domain *claim(slc_context *context, domain_slot *slot) {
    domain *own = &context->domains[this_thread()->id % DOMAIN_COUNT], *other = NULL;
    if (!atomic_load(&own->is_used)) atomic_store(&own->is_used, true);
    return atomic_compare_exchange_strong(slot, &other, own) ? own : other;
}

domain *domain_enter_next_aside(slc_context *context, size_t *next) {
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

static domain *root_of(domain *start) {
    for (domain *next; (next = atomic_load(&start->merged_into));) start = next;
    return start;
}

bool domain_owns(const domain *held, domain_slot *slot) {
    domain *known = atomic_load(slot);
    return known && root_of(known) == held;
}

domain *domain_enter_slowly(slc_context *context, domain_slot *slot) {
    for (;;) {
        domain *known = atomic_load(slot), *held = domain_lock_aside(known ? known : claim(context, slot));
        if (domain_owns(held, slot)) {
            atomic_store(slot, held);
            return held;
        }
        lock_give(&held->lock); /* the object has moved */
    }
}

static void absorb(domain *to, domain *from) {
    domain_end_passage(to);
    from->holder = HOLDER_SENDER; /* it will not be left in the usual way, so it must claim no lane */
    domain_settle(domain_end_passage(from));
    passages_forget(from);
    to->fallible += from->fallible;
    if (to->next_order < from->next_order) to->next_order = from->next_order;
    if (to->next_mark < from->next_mark) to->next_mark = from->next_mark;
    to->outstanding += from->outstanding;
    to->watched += from->watched;
    to->pollers += from->pollers;
    to->dozers += from->dozers;
    to->helpers += from->helpers;
    if (to->pollers) to->is_unsettled = to->has_news = true; /* one that is asleep now has more lanes to look at */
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
        a = root_of(a);
        b = root_of(b);
        if (a == b) return domain_lock(a);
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
    if (root_of(other) == own) return false;
    domain_leave(own);
    *held = merge(own, other);
    return true;
}

void domain_merge_with(domain **held, domain_slot *slot) {
    domain *other = NULL;
    if (atomic_compare_exchange_strong(slot, &other, *held)) return;
    while (!domain_owns(*held, slot)) join(held, atomic_load(slot));
    atomic_store(slot, *held);
}

bool domain_unite(domain **held) {
    slc_context *context = (*held)->context;
    bool has_merged = false;
    for (size_t i = 0; i < DOMAIN_COUNT; i++) {
        domain *other = &context->domains[i];
        if (!atomic_load(&other->is_used)) atomic_store(&other->is_used, true);
        has_merged |= join(held, other);
    }
    return has_merged;
}

void domain_settle(domain *held) {
    if (!held->is_unsettled) return;
    while (held->ready || held->urgent) {
        hold_release_ready(held);
        if (held->urgent) lane_attend(held);
    }
    held->is_unsettled = false;
    if (held->watched && !domain_is_polled(held)) progress_hurry(held->context);
    if (!held->has_news) return;
    held->has_news = false;
    if (!list_is_empty(&held->deferred)) deferred_review(held);
    if (held->spare_count) pool_trim(held, false);
    wait_pulse(held->context, held->is_counted_waiter);
}

void domain_leave_unsettled(domain *held) {
    domain_settle(held);
    lane *claimed = held->claimed;
    held->claimed = NULL;
    held->holder = HOLDER_CALLER;
    lock_give(&held->lock);
    while (claimed) {
        lane *next = claimed->next_claimed;
        handover_claimed(claimed);
        claimed = next;
    }
}
