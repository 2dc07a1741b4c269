#include "core/sched/retire.h"

#include "core/memory/destroy.h"
#include "core/objects/buffer.h"
#include "core/objects/event.h"
#include "core/sched/hold.h"
#include "core/sched/propagate.h"
#include "core/sched/task.h"
#include "core/trace/trace.h"

/* ---- One command ---- */

static void count_watch(domain *held, const command *of, int change) {
    ASSERT(change > 0 || of->batch->watch_count);
    of->batch->watch_count += (uint32_t)change;
    if (device_has_lanes(of->device))
        held->watched += (size_t)change;
    else if (of->is_relied_on)
        atomic_fetch_add(&of->batch->lane->watched, (size_t)change);
}

static void cut_edges(domain *held, command *ending) {
    for (edge *each = ending->out; each; each = each->next_out) {
        each->from = NULL;
        if (each->block) hold_unblock(held, each);
    }
    for (edge *each = ending->in, *next; each; each = next) {
        next = each->next_in;
        if (each->from) edge_unlink(each); /* a pool's batches retire in any order */
        edge_recycle(held, each);
    }
    ending->in = ending->out = NULL;
}

/* Releases its successors, event, queue and buffers. Its memory is recycled apart from this. */
static void command_end(domain *held, command *ending) {
    ASSERT_HELD(held);
    ASSERT(!command_has_ended(ending) && held->outstanding && !ending->blockers);
    slc_queue *queue = ending->queue;
    if (ending->traced) trace_end(held->context->trace, ending);
    if (ending->is_watched && ending->batch) count_watch(held, ending, -1);
    if (ending->ends_event)
        events_end(ending->event, ending->outcome);
    else if (ending->event)
        event_disown(ending->event);
    if (ending->cleanup) cleanup_post(held, ending);
    if (ending->outcome.status) {
        if (queue && ending->kind != COMMAND_TRANSFER) queue_note_failure(queue, ending->outcome, ending->user.order);
        if (ending->fails_into && outcome_outranks(ending->outcome, *ending->fails_into))
            outcome_assign(ending->fails_into, ending->outcome);
        failure_assign(&ending->outcome.cause, NULL);
    }
    cut_edges(held, ending);
    ending->user.order = 0;
    list_remove(&ending->link);
    if (queue) {
        ASSERT(!ending->is_backlog || queue->backlog >= ending->length);
        queue->backlog -= ending->is_backlog ? ending->length : 0;
        if (queue->is_released) queue_review(held, queue);
    }
    for (const use *each = command_uses(ending), *end = each + ending->use_count; each < end; each++)
        buffer_unuse(held, each->buffer, ending);
    held->outstanding--;
    if (ending->batch) ending->batch->lane->outstanding--;
    held->fallible -= ending->may_fail;
    held->needs_dispatch = held->has_news = true;
}

void command_retire(domain *held, command *ending) {
    command_end(held, ending);
    command_recycle(held, ending);
}

/* ---- Batches ---- */

static void end_node(domain *held, batch *of, uint32_t index) {
    command *ending = batch_command(of, index);
    if (command_has_ended(ending)) return;
    if (of->job.times) {
        if (ending->started) *ending->started = of->times[index].started;
        if (ending->ended) *ending->ended = of->times[index].ended;
    }
    command_end(held, ending);
}

static void retire_batch(domain *held, batch *ended) {
    lane *of = ended->lane;
    ASSERT(of->batch_count && ended != of->open && ended != of->unsent);
    uint32_t count = ended->job.work.count;
    for (uint32_t i = 0; count > 1 && i < count && i < PREFETCH_COMMANDS; i++) { /* these are the first to be reused */
        const command *early = batch_command(ended, i);
        command_prefetch(early);
        operation_prefetch(&early->operation, early->operation.size);
    }
    for (uint32_t i = 0; i < count; i++) {
        if (i + PREFETCH_COMMANDS < count) command_prefetch(batch_command(ended, i + PREFETCH_COMMANDS));
        end_node(held, ended, i);
    }
    for (uint32_t i = count; i--;) command_recycle(held, batch_command(ended, i));
    if (ended->replay) replay_end(ended->replay);
    list_remove(&ended->link);
    if (!--of->batch_count && !of->open) list_remove(&of->busy_link);
    held->needs_dispatch = held->has_news = true;
    lane_recycle_batch(of, ended);
}

/* ---- Drivers ---- */

enum { MOST_SUSPECTS = 8 };

typedef struct suspects {
    text names;
    uint64_t named[MOST_SUSPECTS]; /* a kernel's id, or the complement of another operation's kind */
    size_t count;
} suspects;

/* `owner` is NULL for a node inside a command. */
static void add_suspect(suspects *found, const operation *each, const command *owner) {
    uint64_t identity = each->kind == OPERATION_LAUNCH ? each->launch.kernel->id : ~(uint64_t)each->kind;
    bool is_new =
        found->count < MOST_SUSPECTS && (owner ? each->kind != OPERATION_NONE : each->kind == OPERATION_LAUNCH);
    for (size_t i = 0; i < found->count; i++) is_new &= found->named[i] != identity;
    if (!is_new) return;
    text_add(&found->names, found->count ? ", " : "; the suspects are ");
    found->named[found->count++] = identity;
    if (owner)
        command_describe(owner, &found->names);
    else
        text_format(&found->names, "kernel %s", each->launch.kernel->name);
}

void retire_lose_device(const batch *suspect, slc_status status) {
    slc_device *device = suspect->device;
    if (atomic_load(&device->lost)) return;
    suspects found = {0};
    for (uint32_t i = 0; i < suspect->job.work.count; i++) {
        const command *each = batch_command(suspect, i);
        const work *inside = each->operation.kind == OPERATION_WORK ? each->operation.work.nodes : NULL;
        if (!inside) add_suspect(&found, &each->operation, each);
        for (uint32_t k = 0; inside && k < inside->count; k++) add_suspect(&found, inside->nodes[k], NULL);
    }
    error_set("%s has failed: %s%s", device->native->info.name, error_message(), text_string(&found.names));
    text_free(&found.names);
    failure *why = failure_create(status == SLC_NO_MEMORY ? status : SLC_DEVICE_FAILED);
    if (!atomic_compare_exchange_strong(&device->lost, &(failure *){NULL}, why)) failure_release(why);
}

static bool has_reached_fence(const batch *oldest) {
    slc_device *device = oldest->device;
    bool has_ended = true;
    /* Even a lost device is asked: one that only refused a fence on another lane is still running this one. */
    if (!oldest->fence) return true;
    backend_count(device->native, SLC_EVENT_QUERIES, 1);
    slc_status status = device->table->lanes->poll(oldest->fence, &has_ended);
    if (status) retire_lose_device(oldest, status);
    return status || has_ended;
}

static void look_at_driver(domain *held, lane *of) {
    const lane_table *table = of->device->table->lanes;
    for (batch *oldest; (oldest = lane_oldest(of)) && oldest->is_handed_over && has_reached_fence(oldest);) {
        failure *lost = atomic_load(&of->device->lost);
        for (uint32_t i = 0; lost && i < oldest->job.work.count; i++)
            propagate_failure(batch_command(oldest, i), (outcome){lost, lost->status});
        for (const stamp *each = oldest->stamps.items; each < oldest->stamps.items + oldest->stamps.count; each++) {
            if (each->time && (lost || table->mark_time(each->mark, each->time))) *each->time = clock_now();
            table->mark_free(each->mark);
        }
        if (oldest->fence) table->mark_free(oldest->fence);
        retire_batch(held, oldest);
    }
}

/* ---- Pools ---- */

static void scan(domain *held, batch *running) {
    uint32_t first_watched = NONE_WATCHED;
    for (uint32_t i = 0; i < running->job.work.count; i++) {
        if (atomic_load_explicit(&running->job.ended[i], memory_order_acquire))
            end_node(held, running, i);
        else if (batch_command(running, i)->is_watched && first_watched == NONE_WATCHED)
            first_watched = running->job.work.single_path || running->watch_count == 1 ? i : SEVERAL_WATCHED;
    }
    atomic_store_explicit(&running->first_watched, first_watched, memory_order_relaxed);
}

static void look_at_pool(domain *held, lane *of) {
    while (of->to_scan) {
        batch *running = of->to_scan;
        of->to_scan = running->next_to_scan;
        running->is_to_scan = false;
        scan(held, running);
    }
    batch *oldest_first = NULL;
    for (batch *each = atomic_load(&of->news) ? atomic_exchange(&of->news, NULL) : NULL, *next; each; each = next) {
        next = each->next_news;
        each->next_news = oldest_first;
        oldest_first = each;
    }
    for (batch *next; oldest_first; oldest_first = next) {
        next = oldest_first->next_news;
        retire_batch(held, oldest_first);
    }
}

static void push_news(lane *of, batch *ended) {
    ended->next_news = atomic_load_explicit(&of->news, memory_order_relaxed);
    while (!atomic_compare_exchange_weak(&of->news, &ended->next_news, ended)) continue;
}

void retire_report(job *ended, bool last) {
    batch *running = CONTAINER(ended, batch, job);
    lane *of = running->lane;
    if (last) {
        push_news(of, running); /* after which it may be retired and reused at any moment */
        if (!atomic_load(&of->watched)) {
            wait_pulse(of->device->handle.context, false);
            return;
        }
    } else {
        uint32_t first = atomic_load_explicit(&running->first_watched, memory_order_relaxed);
        if (first == NONE_WATCHED ||
            (first < ended->work.count && !atomic_load_explicit(&ended->ended[first], memory_order_relaxed)))
            return;
    }
    domain *held = lock_domain(of->domain);
    if (last)
        look_at_pool(held, of);
    else
        scan(held, running);
    held->holder = HOLDER_RUNTIME;
    dispatch_and_unlock(held);
}

static void scan_later(domain *held, batch *running) {
    if (running->is_to_scan) return;
    running->is_to_scan = true;
    running->next_to_scan = running->lane->to_scan;
    running->lane->to_scan = running;
    lane_urge(held, running->lane);
}

void retire_refused(domain *held, batch *closed, slc_status status) {
    ASSERT_HELD(held);
    /* Nothing of it runs, and the pool must never hear of it again: so its commands go back to being held. */
    for (uint32_t i = 0; i < closed->job.work.count; i++) {
        command *each = batch_command(closed, i);
        command_fail(each, status);
        if (each->is_watched) count_watch(held, each, -1);
        each->batch = NULL;
        each->device = NULL;
    }
    for (uint32_t i = 0; i < closed->job.work.count; i++) hold_or_place(held, batch_command(closed, i));
    closed->lane->outstanding -= closed->job.work.count;
    closed->job.work.count = 0;
    push_news(closed->lane, closed);
}

/* The batch's last report does as well for the end of a single path. */
static bool needs_own_report(const command *of) {
    const work *nodes = &of->batch->job.work;
    return !nodes->single_path || of->index + 1 < nodes->count;
}

void retire_watch_sealed(batch *closed) {
    if (!closed->watch_count) return;
    uint32_t first = 0;
    while (!batch_command(closed, first)->is_watched) first++;
    if (!needs_own_report(batch_command(closed, first))) return;
    atomic_store_explicit(&closed->first_watched,
                          closed->job.work.single_path || closed->watch_count == 1 ? first : SEVERAL_WATCHED,
                          memory_order_relaxed);
    atomic_store_explicit(&closed->job.watched, true, memory_order_relaxed);
}

void retire_watch_placed(domain *held, command *of) {
    ASSERT_HELD(held);
    batch *its = of->batch;
    count_watch(held, of, 1);
    held->has_news |= held->sleepers != 0;
    lane_urge(held, its->lane);
    if (its == its->lane->open) {
        lane_flush(held, its->lane);
    } else if (!device_has_lanes(of->device) && needs_own_report(of)) {
        atomic_store(&its->first_watched, SEVERAL_WATCHED);
        atomic_store(&its->job.watched, true);
        scan_later(held, its);
    }
}

void retire_watch(domain *held, command *of, bool by_waiter) {
    ASSERT_HELD(held);
    if (of->is_watched && (by_waiter || of->is_relied_on)) return;
    if (of->is_watched && of->batch) count_watch(held, of, -1);
    of->is_watched = true;
    of->is_relied_on = !by_waiter;
    if (of->batch) retire_watch_placed(held, of);
}

/* ---- Either ---- */

void retire_look(domain *held, lane *of) {
    ASSERT_HELD(held);
    if (device_has_lanes(of->device))
        look_at_driver(held, of);
    else
        look_at_pool(held, of);
}

void retire_query(domain *held, command *asked) {
    ASSERT_HELD(held);
    batch *its = asked->batch;
    if (!its) {
        asked->is_awaited = true;
    } else if (its == its->lane->open) {
        lane_flush(held, its->lane);
    } else {
        if (!device_has_lanes(asked->device)) scan_later(held, its);
        retire_look(held, its->lane);
    }
}
