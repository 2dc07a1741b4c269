/* The progress thread, one for each context, sees that nothing depends on another call. It closes
 * batches that have lingered, looks at lanes that nobody is waiting on, and frees spare memory.
 * It ticks once a linger while commands are being submitted, spins briefly when something is held
 * behind a driver's work, and sleeps when nothing is outstanding. */
#include "core/api/context.h"
#include "core/memory/pool.h"
#include "core/memory/recycle.h"
#include "core/sched/dispatch.h"
#include "core/sched/retire.h"
#include "core/submit/sequencer.h"

#include <sched.h>

typedef struct survey {
    bool is_tick, is_quiet; /* given */
    bool was_active, has_news, has_open, has_running, has_spares, is_watching, may_spin, has_waiter, has_driver;
} survey;

static uint32_t stalls_to_tolerate(const lane *of) {
    return of->cutter.is_known && of->open->has_tasks && of->open->length >= TASK_BATCH_WORTH_HOLDING &&
                   device_has_lanes(of->device)
               ? TASK_BATCH_STALLS
               : 0;
}

static void linger(domain *held, lane *of) {
    uint32_t count = of->open->length;
    bool is_growing_fast = count - of->count_at_tick >= FAST_GROWTH;
    bool is_tolerated = of->ticks && !is_growing_fast && of->stalls++ < stalls_to_tolerate(of);
    if (is_growing_fast) of->stalls = 0;
    if (of->ticks && !is_tolerated && count == of->count_at_tick)
        lane_close(held, of, CLOSE_STALLED);
    else if (!is_tolerated && lane_has_room(of) && of->ticks &&
             !(of->cutter.is_known && lane_holds_known(of->ticks, count - of->count_at_tick)))
        lane_close(held, of, CLOSE_EARLY);
    of->ticks++;
    of->count_at_tick = count;
}

static void visit(domain *held, survey *seen) {
    size_t outstanding = held->outstanding;
    bool is_watching = held->watched && !domain_is_polled(held);
    held->holder = HOLDER_RUNTIME;
    LIST_EACH(link, &held->busy_lanes) {
        lane *each = CONTAINER(link, lane, busy_link);
        /* A caller that is closing batches, or waiting, does its own looking. */
        bool is_polled = device_has_lanes(each->device) ? domain_is_polled(held) : held->pollers != 0;
        if (is_watching || (seen->is_tick && !each->has_closed_since_tick && !is_polled)) retire_look(held, each);
        seen->may_spin |= each->device->native->info.is_gpu;
        seen->has_waiter |= held->pollers != 0;
        seen->has_driver |= device_has_lanes(each->device) && !all_waiters_sleep(held);
        if (!seen->is_tick) continue;
        each->has_closed_since_tick = false;
        if (each->open) linger(held, each);
    }
    if (seen->is_tick) sequencer_tick(held);
    if (seen->is_quiet) recycle_clear(held, true);
    dispatch(held);
    seen->has_open |= sequencer_is_deferring(held);
    LIST_EACH(link, &held->busy_lanes) seen->has_open |= CONTAINER(link, lane, busy_link)->open != NULL;
    if (seen->is_quiet) pool_free_unused(held);
    seen->was_active |= held->order_at_tick != held->next_order;
    held->order_at_tick = held->next_order;
    seen->has_news |= held->outstanding != outstanding;
    seen->has_running |= !list_is_empty(&held->busy_lanes);
    seen->has_spares |= held->spare_count || recycle_holds_memory(held);
    seen->is_watching |= held->watched && !domain_is_polled(held);
}

static uint64_t clamp(uint64_t value, uint64_t least, uint64_t most) {
    return value > most && most > least ? most : value > least ? value : least;
}

/* While a caller waits for a pool or sleeps, every core may be computing, and each tick holds up all of them. */
static bool is_crowded(const survey *seen) { return seen->has_waiter && !seen->has_driver && !seen->has_open; }

/* A batch is closed by the second tick that sees it. In a crowd the first comes late and the second soon
 * after, which makes the longest wait little longer and the ticks fewer than half. */
static uint64_t next_gap(const survey *seen, uint64_t gap, uint64_t period) {
    if (is_crowded(seen)) return 2 * period + period / 4;
    return gap > period && seen->has_open ? period / 4 : period;
}

/* Gives true when the thread is to end. */
static bool is_finished(slc_context *context, bool *is_adopted) {
    progress *state = &context->progress;
    pthread_mutex_lock(&state->lock);
    bool is_stopping = state->is_stopping;
    *is_adopted = state->is_adopted;
    pthread_mutex_unlock(&state->lock);
    if (!*is_adopted || !context_is_drained(context)) return is_stopping;
    pthread_detach(pthread_self());
    pthread_mutex_destroy(&state->lock);
    context_destroy(context);
    return true;
}

static void *run(void *data) {
    slc_context *context = data;
    progress *state = &context->progress;
    uint64_t period = context->linger > PROGRESS_SHORTEST_TICK ? context->linger : PROGRESS_SHORTEST_TICK;
    uint64_t last_tick = clock_now(), last_activity = 0, last_news = 0, gap = period;
    bool is_adopted = false;
    for (int pace = PROGRESS_IDLE, published = pace;;) {
        uint32_t calls = atomic_load(&state->calls);
        if (is_finished(context, &is_adopted)) return NULL;
        uint64_t now = clock_now();
        if (atomic_exchange(&state->pace, pace) > published) last_activity = last_news = now; /* a caller raised it */
        published = pace;
        survey seen = {.is_tick = now - last_tick >= (is_adopted && gap > PROGRESS_ALERT ? PROGRESS_ALERT : gap),
                       .is_quiet = now - last_activity >= PROGRESS_QUIET};
        domain *held;
        for (size_t i = 0; (held = lock_next_domain(context, &i)); dispatch_and_unlock(held)) visit(held, &seen);
        if (seen.is_tick) {
            last_tick = now;
            gap = next_gap(&seen, gap, period);
        }
        if (seen.was_active || seen.has_open) last_activity = now;
        if (seen.has_news || seen.was_active) last_news = now;

        bool is_alert = now - last_activity < (is_crowded(&seen) ? PROGRESS_CROWDED_ALERT : PROGRESS_ALERT);
        int needed = seen.is_watching ? PROGRESS_WATCHING : is_alert ? PROGRESS_TICKING : PROGRESS_IDLE;
        bool must_look_again = needed < pace; /* having first said that it needs waking */
        if (needed > pace) {
            atomic_store(&state->pace, needed);
            published = needed;
        }
        pace = needed;
        if (must_look_again) continue;

        uint64_t deadline = last_tick + gap;
        if (pace == PROGRESS_WATCHING && seen.may_spin && now - last_news < PROGRESS_SPIN) {
            sched_yield();
            continue;
        }
        if (pace == PROGRESS_WATCHING) {
            uint64_t soon = now + clamp((now - last_news) / 8, PROGRESS_SHORTEST_TICK, PROGRESS_LONGEST_NAP);
            if (soon < deadline) deadline = soon;
        } else if (pace == PROGRESS_IDLE) {
            uint64_t rest =
                is_crowded(&seen) ? PROGRESS_LONGEST_IDLE : clamp((now - last_news) / 4, period, PROGRESS_LONGEST_IDLE);
            deadline = seen.has_running ? now + rest : seen.has_spares ? now + PROGRESS_QUIET : FOREVER;
        }
        word_wait(&state->calls, calls,
                  is_adopted && deadline > now + PROGRESS_ALERT ? now + PROGRESS_ALERT : deadline);
    }
}

slc_status progress_start(slc_context *context) {
    pthread_mutex_init(&context->progress.lock, NULL);
    return thread_start(&context->progress.thread, "sluice progress", run, context);
}

static void tell(progress *state, bool *flag) {
    pthread_mutex_lock(&state->lock);
    *flag = true;
    progress_wake(state);
    pthread_mutex_unlock(&state->lock);
}

void progress_stop(slc_context *context) {
    tell(&context->progress, &context->progress.is_stopping);
    pthread_join(context->progress.thread, NULL);
    pthread_mutex_destroy(&context->progress.lock);
}

void progress_adopt(slc_context *context) { tell(&context->progress, &context->progress.is_adopted); }
