#include "core/sched/sleep.h"

#include "core/sched/wait.h"

static void ring(void *context) { wait_pulse(context, false); }

bool sleep_arrange(const domain *held, user_ref needed) {
    const command *last = needed.who ? ref_command(needed) : NULL;
    batch *its = last ? last->batch : NULL;
    if (!its || its == its->lane->open || held->watched != its->watch_count) return false;
    const lane *of = its->lane;
    const lane_table *table = of->device->table->lanes;
    if (its->is_handed_over) return table->alarm && its->fence && table->alarm(its->fence, ring, held->context);
    /* With no alarm the waiter must be polling by the time that the batch ends, so it is woken a batch earlier. */
    if (!table->alarm && (its == of->unsent || !of->is_direct)) return false;
    batch *waking = table->alarm ? its : CONTAINER(its->link.previous, batch, link);
    waking->wakes_sleepers = true;
    return true;
}
