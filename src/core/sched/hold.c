#include "core/sched/hold.h"

#include "core/objects/queue.h"
#include "core/sched/lane.h"
#include "core/sched/retire.h"
#include "core/sched/task.h"
#include "core/trace/trace.h"

/* ---- The ready commands: a pairing heap, which needs no memory of its own ---- */

static command *heap_join(command *a, command *b) {
    if (!a || !b) return a ? a : b;
    command *top = a->user.order < b->user.order ? a : b, *under = top == a ? b : a;
    under->sibling = top->child;
    top->child = under;
    return top;
}

static command *heap_take(command **heap) {
    command *top = *heap, *pairs = NULL;
    for (command *a = top->child, *rest; a; a = rest) {
        rest = a->sibling ? a->sibling->sibling : NULL;
        command *pair = heap_join(a, a->sibling);
        pair->sibling = pairs;
        pairs = pair;
    }
    *heap = NULL;
    for (command *rest; pairs; pairs = rest) {
        rest = pairs->sibling;
        *heap = heap_join(*heap, pairs);
    }
    return top;
}

static void make_ready(domain *held, command *next) {
    next->child = next->sibling = NULL;
    held->ready = heap_join(held->ready, next);
    held->needs_dispatch = true;
}

void hold_unblock(domain *held, edge *cleared) {
    ASSERT_HELD(held);
    ASSERT(cleared->block != BLOCK_NONE && cleared->to->blockers);
    cleared->block = BLOCK_NONE;
    if (!--cleared->to->blockers) make_ready(held, cleared->to);
}

/* ---- Choosing ---- */

static void hold_behind(domain *held, edge *earlier, edge_block until) {
    ASSERT(earlier->block == BLOCK_NONE && earlier->from->user.order < earlier->to->user.order);
    earlier->block = until;
    earlier->to->blockers++;
    bool by_waiter = earlier->to->kind == COMMAND_MAPPING && !earlier->to->is_abandoned;
    if (until == BLOCK_UNTIL_ENDED) retire_watch(held, earlier->from, by_waiter);
}

static bool is_bulky(const command *of) {
    return of->operation.kind == OPERATION_COPY && of->operation.copy.row_size * of->operation.copy.rows >= BULK_BYTES;
}

/* `latest` is the last of its outstanding predecessors, all of which are placed on its device. */
static lane *choose_lane(domain *held, const command *next, const command *latest) {
    slc_queue *queue = next->queue;
    lane *near = latest ? latest->batch->lane : NULL;
    if (near && queue && (near == queue->home || near == queue->current)) return near;
    if (near && lane_ends_with(near, latest->batch) && (!queue || (!is_bulky(next) && !is_bulky(latest)))) return near;
    if (queue && queue->home) return queue->home;
    lane *unowned = lane_acquire(held, next->device, queue != NULL);
    if (queue) queue->home = unowned;
    return unowned;
}

static bool follows_unplaced(const command *next) {
    for (const edge *each = next->in; each; each = each->next_in)
        if (each->from && !each->from->batch) return true;
    return false;
}

/* Gives false for want of memory. */
static bool try_device(domain *held, command *next) {
    const command *latest = NULL;
    for (edge *each = next->in; each; each = each->next_in) {
        const command *earlier = each->from;
        if (!earlier) continue;
        if (earlier->device != next->device)
            hold_behind(held, each, BLOCK_UNTIL_ENDED);
        else if (!earlier->batch)
            hold_behind(held, each, BLOCK_UNTIL_PLACED);
        else if (!latest || earlier->user.order > latest->user.order)
            latest = earlier;
    }
    if (next->blockers) return true;

    lane *chosen = choose_lane(held, next, latest);
    if (!chosen) return false;
    bool has_closed = next->stands_alone;
    if (has_closed) lane_close(held, chosen, CLOSE_WAITED);
    for (edge *each = next->in; each; each = each->next_in) {
        batch *other = each->from ? each->from->batch : NULL;
        if (!other || other->lane == chosen) continue;
        if (device_has_lanes(next->device)) {
            hold_behind(held, each, BLOCK_UNTIL_ENDED);
        } else if (other == other->lane->open) { /* a pool follows edges between batches itself */
            lane_close(held, other->lane, CLOSE_WAITED);
            has_closed = true;
        }
    }
    if (next->blockers) return true;
    if (has_closed && follows_unplaced(next)) return try_device(held, next); /* the pool refused that batch */
    if (!lane_append(held, chosen, next)) return false;

    if (next->queue) next->queue->current = chosen;
    for (edge *each = next->out; each; each = each->next_out)
        if (each->block == BLOCK_UNTIL_PLACED) hold_unblock(held, each);
    return true;
}

/* A host task, a mapping, or a command that could not be placed and now only keeps order. */
static void try_host(domain *held, command *next, bool may_end) {
    for (edge *each = next->in; each; each = each->next_in)
        if (each->from) hold_behind(held, each, BLOCK_UNTIL_ENDED);
    if (next->blockers) return;
    if (next->kind == COMMAND_MAPPING && !next->is_abandoned) {
        next->is_ready = held->needs_dispatch = held->has_news = true;
    } else if (!next->outcome.status && !next->is_abandoned) {
        task_start(held, next);
    } else if (may_end) {
        command_retire(held, next);
    } else {
        make_ready(held, next);
    }
}

static void advance(domain *held, command *next, bool may_end) {
    if (next->device && try_device(held, next)) return;
    if (next->device) {
        command_fail(next, fail_no_memory());
        next->device = NULL;
    }
    try_host(held, next, may_end);
}

/* The usual case, in which try_device would come to the lane that the queue last used. */
static bool stays_on_lane(const command *next) {
    const lane *current = next->queue && next->device ? next->queue->current : NULL;
    if (!current || (!next->in && current != next->queue->home) || current->device != next->device) return false;
    if (current->open && next->stands_alone) return false;
    for (const edge *each = next->in; each; each = each->next_in)
        if (!each->from || !each->from->batch || each->from->batch->lane != current) return false;
    return !next->out;
}

/* No command ends in here, since the submitter may be holding on to others. */
void hold_or_place(domain *held, command *next) {
    ASSERT_HELD(held);
    if (held->context->trace) trace_accept(held->context->trace, next);
    if (!stays_on_lane(next) || !lane_append(held, next->queue->current, next)) advance(held, next, false);
}

void hold_release_ready(domain *held) {
    ASSERT_HELD(held);
    while (held->ready) advance(held, heap_take(&held->ready), true);
}
