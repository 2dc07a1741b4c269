#include "core/sched/deferred_free.h"

#include "core/objects/queue.h"
#include "core/sched/dispatch.h"

static void run(runnable *self) {
    deferred *due = CONTAINER(self, deferred, runnable);
    wait_group_wait(&due->context->builds);
    due->action(due);
}

void defer(slc_context *context, deferred *later, void (*action)(deferred *due)) {
    ASSERT(holds_no_lock());
    later->runnable.run = run;
    later->context = context;
    later->action = action;
    atomic_init(&later->parts_left, 1);
    domain *held;
    for (size_t i = 0; (held = lock_next_and_flush(context, &i)); dispatch_and_unlock(held)) {
        if (queues_oldest_order(held, UINT64_MAX) == UINT64_MAX) continue;
        deferred_part *part = &later->parts[i - 1];
        *part = (deferred_part){.order = held->next_order, .whole = later};
        list_append(&held->deferred, &part->link);
        atomic_fetch_add(&later->parts_left, 1);
    }
    if (atomic_fetch_sub(&later->parts_left, 1) != 1) return;
    if (wait_group_is_idle(&context->builds))
        action(later);
    else
        workers_post(&context->background, &later->runnable);
}

void deferred_review(domain *held) {
    ASSERT_HELD(held);
    uint64_t oldest = queues_oldest_order(held, CONTAINER(held->deferred.next, deferred_part, link)->order);
    LIST_EACH(link, &held->deferred) {
        deferred_part *part = CONTAINER(link, deferred_part, link);
        if (part->order > oldest) break;
        list_remove(link);
        if (atomic_fetch_sub(&part->whole->parts_left, 1) == 1)
            workers_post(&held->context->background, &part->whole->runnable);
    }
}
