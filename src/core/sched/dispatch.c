#include "core/sched/dispatch.h"

#include "core/memory/pool.h"
#include "core/sched/deferred_free.h"
#include "core/sched/handover.h"
#include "core/sched/hold.h"

void dispatch(domain *held) {
    ASSERT_HELD(held);
    if (!held->needs_dispatch) return;
    while (held->ready || held->urgent) {
        hold_release_ready(held);
        if (held->urgent) lane_attend(held);
    }
    held->needs_dispatch = false;
    if (held->watched && !domain_is_polled(held)) progress_quicken(held->context, PROGRESS_WATCHING);
    if (!held->has_news) return;
    held->has_news = false;
    if (!list_is_empty(&held->deferred)) deferred_review(held);
    if (held->spare_count) pool_trim(held);
    wait_pulse(held->context, held->is_counted_waiter);
}

void dispatch_and_unlock_slowly(domain *held) {
    ASSERT_HELD(held);
    dispatch(held);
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
