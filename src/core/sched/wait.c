#include "core/sched/wait.h"

#include "core/objects/buffer.h"
#include "core/sched/retire.h"
#include "core/sched/task.h"
#include "core/trace/trace.h"

#include <sched.h>
#include <stdio.h>

/* ---- What a wait needs ---- */

static void push_unmet(command **stack, command *next, uint64_t mark) {
    if (!next || next->wait_mark == mark) return;
    next->wait_mark = mark;
    next->next = *stack;
    *stack = next;
}

static slc_status refuse(command *own) {
    if (own->kind != COMMAND_MAPPING) return fail(SLC_DEADLOCK, "it would wait for the host task that is calling it");
    const use *range = command_uses(own);
    char title[MAX_NAME_BYTES + 3];
    const char *name = buffer_name(range->buffer);
    if (name)
        snprintf(title, sizeof title, "\"%s\"", name);
    else
        snprintf(title, sizeof title, "%p", (void *)range->buffer);
    return fail(
        SLC_DEADLOCK,
        "it would wait for this thread's own mapping of buffer %s (%zu bytes), at offset %zu; call slc_unmap first",
        title, range->buffer->size, range->region.offset);
}

static slc_status check_deadlock(command *needed, const slc_buffer *ending, uint64_t mark) {
    uint64_t self = this_thread()->id;
    command *stack = NULL;
    push_unmet(&stack, needed, mark);
    while (stack) {
        command *top = stack;
        stack = top->next;
        if (top->batch) continue; /* nothing that is placed waits for the host */
        bool is_ending = top->kind == COMMAND_MAPPING && command_uses(top)->buffer == ending;
        if (atomic_load_explicit(&top->owner, memory_order_relaxed) == self && !is_ending) return refuse(top);
        for (const edge *each = top->in; each; each = each->next_in) push_unmet(&stack, each->from, mark);
    }
    return SLC_OK;
}

slc_status wait_check_deadlock(domain *held, command *needed, const slc_buffer *ending) {
    ASSERT_HELD(held);
    return this_thread()->owned ? check_deadlock(needed, ending, held->next_mark++) : SLC_OK;
}

/* Marks what this thread may help a pool with: nothing else, since that might keep it long after its wait is over. */
static inline void want(domain *held, waiting *until, command *needed) {
    if (!until->mark) {
        until->mark = held->next_mark++;
        until->token = this_thread();
    }
    command *stack = NULL;
    push_unmet(&stack, needed, until->mark);
    while (stack) {
        command *top = stack;
        stack = top->next;
        bool is_for_pool = top->device && !device_has_lanes(top->device);
        if (is_for_pool) {
            until->pool = top->device;
            atomic_store_explicit(&top->operation.wanted, until->token, memory_order_relaxed);
        }
        if (top->batch && !is_for_pool) {
            if (top->user.order > until->latest.order) until->latest = command_ref(top);
            continue;
        }
        for (const edge *each = top->in; each; each = each->next_in) push_unmet(&stack, each->from, until->mark);
    }
}

static inline void include(domain *held, waiting *until, command *needed, bool needs_own_end) {
    if (until->deadline == FOREVER) want(held, until, needed);
    batch *its = needed->batch;
    needed->is_awaited = true;
    if (its && !its->lane->must_close && lane_ends_with(its->lane, its)) lane_flush(held, its->lane);
    if (needs_own_end && needed->device && !device_has_lanes(needed->device)) retire_watch(held, needed, true);
}

void wait_include(domain *held, waiting *until, command *needed) { include(held, until, needed, true); }

/* ---- Waiting ---- */

typedef enum pace { PACE_SLEEP, PACE_POLL, PACE_SPIN } pace;

static pace look_at_lanes(domain *held) {
    pace needed = PACE_SLEEP;
    LIST_EACH(link, &held->busy_lanes) {
        lane *each = CONTAINER(link, lane, busy_link);
        retire_look(held, each);
    }
    dispatch(held);
    LIST_EACH(link, &held->busy_lanes) {
        const lane *each = CONTAINER(link, lane, busy_link);
        /* While batches still queue to be sent, questions would only get in the sender's way in the driver. */
        bool is_near_end = !each->unsent || each->unsent->link.next == &each->batches;
        pace its = !device_has_lanes(each->device)                    ? PACE_SLEEP
                   : each->device->native->info.is_gpu && is_near_end ? PACE_SPIN
                                                                      : PACE_POLL;
        if (its > needed) needed = its;
    }
    return needed;
}

static void ring(void *context) { wait_pulse(context, false); }

/* Lets a waiter sleep through work that a driver is slow to take or to run. Each look at a lane costs a wake-up and a
 * question, which take a core or a lock from the thread that is launching, and from a driver that computes on the host.
 * While the last batch that a wait needs cannot have ended, and nothing else is watched, no look can help.
 *
 * `needed` is on a driver's lane, or has ended. Gives true if the pulse will beat when it is worth looking again. */
static bool arrange_sleep(const domain *held, user_ref needed) {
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

static void sleep_on_pulse(slc_context *context, uint32_t seen, uint64_t deadline) {
    ASSERT(holds_no_lock());
    atomic_fetch_add(&context->sleepers, 1);
    word_wait(&context->pulse, seen, deadline);
    atomic_fetch_sub(&context->sleepers, 1);
}

/* With no lock held, until it is worth looking again. `idle_since` is zero until the clock has been read. */
static void pass_time(slc_context *context, const waiting *until, pace needed, uint32_t seen, uint64_t *idle_since) {
    int pauses = needed == PACE_SPIN ? 4 : 16; /* no pulse tells of a GPU's end, so only the next look does */
    const slc_device *pool = until->pool;
    if (pool && pool->table->pool->help(pool->native, until->token, &context->pulse, seen)) return;
    uint64_t now = clock_now();
    if (!*idle_since) *idle_since = now;
    uint64_t idle = now - *idle_since;
    if (idle < (needed == PACE_SPIN ? WAIT_GPU_SPIN : pool ? 0 : WAIT_HOST_SPIN)) {
        if (idle > WAIT_GPU_SPIN / 4) sched_yield(); /* not sooner: a system call delays seeing the end */
        for (int i = 0; i < pauses && atomic_load_explicit(&context->pulse, memory_order_relaxed) == seen; i++)
            spin_pause();
        return;
    }
    uint64_t nap = idle / 8 < WAIT_SHORTEST_NAP  ? WAIT_SHORTEST_NAP
                   : idle / 8 > WAIT_LONGEST_NAP ? WAIT_LONGEST_NAP
                                                 : idle / 8;
    sleep_on_pulse(context, seen, needed == PACE_SLEEP || now + nap > until->deadline ? until->deadline : now + nap);
}

bool wait_until(domain **held, waiting *until) {
    ASSERT_HELD(*held);
    slc_context *context = (*held)->context;
    atomic_fetch_add(&context->waiters, 1);
    (*held)->pollers++;
    uint64_t idle_since = 0, traced_since = context->trace && until->name ? clock_now() : 0;
    for (size_t outstanding = (*held)->outstanding;;) {
        uint32_t seen = atomic_load(&context->pulse);
        (*held)->holder = until->deadline == FOREVER ? HOLDER_WAITER : HOLDER_CALLER;
        (*held)->is_counted_waiter = true;
        pace needed = look_at_lanes(*held);
        (*held)->is_counted_waiter = false;
        until->has_ended = until->is_over(*held, until->data);
        if (until->has_ended || (until->deadline != FOREVER && clock_now() >= until->deadline)) break;
        if (outstanding != (*held)->outstanding) idle_since = 0;
        outstanding = (*held)->outstanding;

        /* Not at first, so that a short wait costs no more than its spin. */
        bool sleeps = idle_since && !until->pool && clock_now() - idle_since >= WAIT_HOST_SPIN &&
                      arrange_sleep(*held, until->latest);
        domain *left = *held;
        left->sleepers += sleeps;
        bool helps = until->pool != NULL;
        left->helpers += helps;
        left->needs_dispatch |= helps && left->watched; /* for the progress thread to take over */
        dispatch_and_unlock(left);
        if (sleeps)
            sleep_on_pulse(context, seen, deadline_after(WAIT_LONGEST_SLEEP));
        else
            pass_time(context, until, needed, seen, &idle_since);
        *held = lock_domain(left);
        (*held)->sleepers -= sleeps;
        (*held)->helpers -= helps;
    }
    atomic_fetch_sub(&context->waiters, 1);
    (*held)->pollers--;
    (*held)->holder = HOLDER_CALLER;
    if ((*held)->watched) (*held)->needs_dispatch = true; /* for the progress thread to take over */
    if (until->name) (*held)->order_at_wait = (*held)->next_order;
    if (traced_since) trace_wait(context->trace, until->name, traced_since);
    return until->has_ended;
}

slc_status wait_check_interruption(domain **held, const interruption *unless) {
    ASSERT_HELD(*held);
    if (!unless) return SLC_OK;
    domain *left = *held;
    dispatch_and_unlock(left);
    bool is_interrupted = unless->is_wanted(unless->data);
    *held = lock_domain(left);
    return is_interrupted ? fail(SLC_SKIPPED, "the wait was interrupted") : SLC_OK;
}

slc_status wait_in_periods(domain **held, waiting *until, const interruption *unless) {
    slc_status status = SLC_OK;
    while (!status && !wait_until(held, until) && unless) {
        status = wait_check_interruption(held, unless);
        until->deadline = deadline_for(unless);
    }
    return status;
}

static bool has_ended(domain *held, void *ref) {
    (void)held;
    return !ref_is_live(*(user_ref *)ref);
}

slc_status wait_for_command(domain **held, command *needed, uint64_t deadline, const interruption *unless) {
    ASSERT_HELD(*held);
    slc_status status = wait_check_deadlock(*held, needed, NULL);
    if (status) return status;
    user_ref ref = command_ref(needed);
    waiting until = {.is_over = has_ended, .data = &ref, .deadline = deadline, .name = "slc_event_wait"};
    wait_include(*held, &until, needed);
    return wait_in_periods(held, &until, unless);
}

typedef struct watermark {
    const slc_queue *queue;
    uint64_t order;
} watermark;

static bool begins_from(const list *commands, uint64_t order) {
    return list_is_empty(commands) || CONTAINER(commands->next, command, link)->user.order >= order;
}

static bool has_passed(domain *held, void *data) {
    const watermark *wanted = data;
    const slc_queue *queue = wanted->queue;
    if (!queue) {
        LIST_EACH(link, &held->queues)
        if (!has_passed(held, &(watermark){CONTAINER(link, slc_queue, link), wanted->order})) return false;
        return begins_from(&held->transfers, wanted->order);
    }
    return begins_from(&queue->commands, wanted->order) && !cleanup_is_pending(queue, wanted->order);
}

static slc_status include_all(domain *held, waiting *until, list *commands, uint64_t from_order) {
    uint64_t mark = this_thread()->owned ? held->next_mark++ : 0;
    for (list *link = commands->previous; mark && link != commands; link = link->previous) {
        slc_status status = check_deadlock(CONTAINER(link, command, link), NULL, mark);
        if (status) return status;
    }
    for (list *link = commands->previous; link != commands; link = link->previous) {
        command *each = CONTAINER(link, command, link);
        if (each->user.order < from_order) break;
        include(held, until, each, each->batch && each->batch->is_mixed);
    }
    return SLC_OK;
}

static slc_status include_queue(domain *held, waiting *until, slc_queue *queue) {
    /* A wait with a deadline marks nothing for its own thread, so what an earlier one has done will do. */
    slc_status status =
        include_all(held, until, &queue->commands, until->deadline == FOREVER ? 0 : queue->awaited_before);
    if (!status) queue->awaited_before = held->next_order;
    if (!status && queue->current && !queue->current->open) cutter_wait(&queue->current->cutter);
    return status;
}

slc_status wait_for_queues(domain **held, slc_queue *queue, uint64_t deadline, bool *ended) {
    ASSERT_HELD(*held);
    const interruption *unless = deadline == FOREVER ? (*held)->context->interruption : NULL;
    watermark wanted = {queue, (*held)->next_order};
    waiting until = {.is_over = has_passed,
                     .data = &wanted,
                     .deadline = unless ? deadline_for(unless) : deadline,
                     .name = queue ? "slc_queue_wait" : "slc_context_wait"};
    slc_status status =
        queue ? include_queue(*held, &until, queue) : include_all(*held, &until, &(*held)->transfers, 0);
    for (list *link = (*held)->queues.next; !queue && !status && link != &(*held)->queues; link = link->next)
        status = include_queue(*held, &until, CONTAINER(link, slc_queue, link));
    if (!status) status = wait_in_periods(held, &until, unless);
    if (ended) *ended = !status && until.has_ended;
    return status;
}
