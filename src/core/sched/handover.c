#include "core/sched/handover.h"

#include "base/float_mode.h"
#include "core/objects/queue.h"
#include "core/sched/issue.h"
#include "core/sched/retire.h"
#include "core/trace/trace.h"

#include <string.h>

static void count_handover(const batch *closed) {
    backend_device *device = closed->device->native;
    backend_count(device, SLC_SUBMISSIONS, 1);
    if (!closed->is_visible) return;
    backend_count(device, SLC_NATIVE_EVENTS, 1);
    backend_count(device, SLC_HOST_VISIBLE_EVENTS, 1);
}

/* ---- Pools ---- */

static void fail_node(job *failed, uint32_t node, slc_status status) {
    batch *of = CONTAINER(failed, batch, job);
    domain *held = flush_deferred(lock_domain(of->lane->domain));
    command_fail(batch_command(of, node), status);
    dispatch_and_unlock(held);
}

/* A command with an event ends on its own, and one that is timed also starts on its own. */
static void note_observers(batch *closed) {
    for (uint32_t i = 0; i < closed->job.work.count; i++) {
        command *each = batch_command(closed, i);
        bool is_timed = each->started || each->ended,
             may_end_later = each->queue && each->queue->flags & SLC_BATCH_EVENTS;
        each->operation.is_observed = is_timed || (each->ends_event && !may_end_later);
        if (i && is_timed) closed->job.work.nodes[i - 1]->is_observed = true;
    }
}

void handover_to_pool(domain *held, batch *closed) {
    ASSERT_HELD(held);
    slc_device *device = closed->device;
    job *next = &closed->job;
    const prepared *form = replay_find(&closed->lane->replays, closed).whole;
    next->prepared = form ? form->native : NULL;
    next->outside = closed->outside.items;
    next->outside_count = closed->outside.count;
    next->caller_helps =
        held->holder == HOLDER_WAITER &&
        atomic_load_explicit(&next->work.nodes[next->work.count - 1]->wanted, memory_order_relaxed) == this_thread();
    next->times = closed->has_times || held->context->trace
                      ? memset(closed->times, 0, next->work.count * sizeof *closed->times)
                      : NULL;
    next->report = retire_report;
    next->fail = fail_node;
    memset((void *)next->ended, 0, next->work.count * sizeof *next->ended);
    if (closed->is_visible || closed->has_times) note_observers(closed);
    retire_watch_sealed(closed);

    closed->is_handed_over = true;
    count_handover(closed);
    if (form || next->work.nodes[0]->kind == OPERATION_WORK)
        backend_count(device->native, SLC_REPLAYED_COMMANDS, closed->counted);
    for (uint32_t i = 0; closed->has_times && i < next->work.count; i++) {
        const command *each = batch_command(closed, i);
        backend_count(device->native, SLC_NATIVE_EVENTS, (each->started != NULL) + (each->ended != NULL));
    }
    const operation *first = next->work.nodes[0];
    if (first->kind == OPERATION_WORK && first->work.nodes->timed)
        backend_count(device->native, SLC_NATIVE_EVENTS, 2 * (uint64_t)first->work.nodes->count);
    if (held->context->trace) trace_batch(held->context->trace, closed, clock_now());
    slc_status status = device->table->pool->schedule(device->native, next);
    if (status) retire_refused(held, closed, status);
}

/* ---- Drivers ---- */

/* Sends the lane's `sending`. A background thread goes on to what has closed meanwhile; any other passes that on. */
static void send(lane *of, bool goes_on) {
    for (batch *next = of->sending; next;) {
        if (goes_on && of->device->table->lanes->pace && of->lists[0]) of->device->table->lanes->pace(of->lists[0]);
        count_handover(next);
        issue_batch(next);
        domain *held = lock_domain(of->domain);
        next->is_handed_over = true;
        of->is_direct = next->obstacle != OBSTACLE_NONE;
        of->unsent = next->link.next == &of->batches ? NULL : CONTAINER(next->link.next, batch, link);
        of->must_look |= !next->fence;
        held->needs_dispatch = true;
        /* A waiter may be asleep, and nobody else looks for it. */
        held->has_news |= all_waiters_sleep(held) ? next->wakes_sleepers : goes_on || held->pollers;
        next = goes_on ? of->unsent : NULL;
        of->is_handing_over = next != NULL;
        if (of->unsent || of->must_look) lane_urge(held, of);
        held->holder = HOLDER_SENDER;
        dispatch_and_unlock(held);
    }
}

/* A driver may run kernels on this thread, or in this thread's floating-point mode. */
void handover_claimed(lane *of) {
    float_mode callers_mode;
    float_mode_enter(&callers_mode);
    send(of, false);
    float_mode_leave(&callers_mode);
}

static void send_in_background(runnable *self) { send(CONTAINER(self, lane, handover), true); }

static bool holder_can_send(const domain *held, const lane *of) {
    const batch *next = of->unsent;
    if (next->may_block || of->batch_count > SHALLOW_LANE || held->holder == HOLDER_SENDER) return false;
    if (next->has_tasks && held->holder != HOLDER_WAITER) return false;
    /* Launches one by one are bound by the driver's time on the host, so the caller's submits should overlap it. */
    if (held->holder == HOLDER_CALLER && next->length >= LONG_BATCH && of->is_direct) return false;
    size_t count = 0;
    LIST_EACH(link, &of->batches) {
        const batch *each = CONTAINER(link, batch, link);
        const command *first = batch_command(each, 0);
        bool is_loose_plan = first->stands_alone && !first->operation.work.prepared;
        count += is_loose_plan ? first->operation.work.nodes->count : each->length;
    }
    return held->holder == HOLDER_RUNTIME && !next->is_known ? count <= SHORT_BATCH : count <= SHALLOW_NODES;
}

void handover_start(domain *held, lane *of) {
    ASSERT_HELD(held);
    ASSERT(!of->is_handing_over && of->unsent && !of->unsent->is_handed_over);
    of->is_handing_over = true;
    of->sending = of->unsent;
    if (holder_can_send(held, of)) {
        of->next_claimed = held->claimed;
        held->claimed = of;
    } else {
        of->handover.run = send_in_background;
        workers_post(&held->context->background, &of->handover);
    }
}
