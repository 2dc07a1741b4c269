#include "core/order.h"

#include "base/mix.h"
#include "core/pool.h"

void order_fail(ordering *found, outcome why) {
    if (outcome_outranks(why, found->next->outcome)) outcome_assign(&found->next->outcome, why);
}

void order_after(ordering *found, command *earlier, edge_kind kind) {
    if (!earlier) return;
    command *next = found->next;
    if (earlier->outcome.status && kind >= EDGE_NEEDS)
        order_fail(found,
                   (outcome){earlier->outcome.cause, kind == EDGE_PART_OF ? earlier->outcome.status : SLC_SKIPPED});
    if (earlier->mark == found->mark) {
        if (earlier->met_by->kind < kind) earlier->met_by->kind = kind;
        return;
    }
    edge *made = edge_create(found->domain);
    if (!made) {
        found->has_no_memory = true;
        return;
    }
    *made = (edge){.from = earlier, .to = next, .next_in = next->in, .kind = kind};
    next->in = made;
    next->edge_count++;
    next->is_behind_host |= earlier->is_behind_host && !earlier->batch;
    earlier->mark = found->mark;
    earlier->met_by = made;
}

static void order_after_all(ordering *found, const ref_vector *refs) {
    for (size_t i = 0; i < refs->count; i++) order_after(found, ref_command(refs->items[i]), EDGE_ORDER);
}

void order_after_block(ordering *found, replica *place) {
    if (!place->block || !place->block->users.count) return;
    refs_drop_ended(&place->block->users);
    order_after_all(found, &place->block->users);
}

void order_after_arrivals(ordering *found, interval *state, uint32_t memory) {
    refs_drop_ended(&state->arrivals);
    for (size_t i = 0; i < state->arrivals.count; i++) {
        command *arrival = (command *)state->arrivals.items[i].who;
        if (arrival->kind != COMMAND_TRANSFER)
            order_after(found, arrival, EDGE_ORDER);
        else if (arrival->memory == memory)
            order_after(found, arrival, EDGE_PART_OF);
    }
}

slc_status order_select(domain *held, const request *next) {
    /* One use may cut what an earlier one has listed; the second time round nothing is left to cut. */
    for (bool has_changed = true, is_first = true; has_changed; is_first = false) {
        has_changed = false;
        held->pieces.count = 0;
        for (const use *each = next->uses; each < next->uses + next->use_count; each++) {
            interval_map *map = &each->buffer->intervals;
            if (is_first && intervals_want_sweep(map)) {
                intervals_sweep(map, held->next_order > SHAPE_REACH ? held->next_order - SHAPE_REACH : 0);
                has_changed = true;
            }
            if (!intervals_select(map, &each->region, &held->pieces, &has_changed) || !vector_push(&held->pieces, NULL))
                return fail_no_memory();
        }
    }
    return SLC_OK;
}

static void find_in_interval(ordering *found, interval *state, uint32_t flags) {
    if (state->writer.order > found->nearest_writer) found->nearest_writer = state->writer.order;
    order_after(found, ref_command(state->writer), flags & USE_NEEDS ? EDGE_NEEDS : EDGE_ORDER);
    if (state->failure && flags & USE_NEEDS) order_fail(found, (outcome){state->failure, SLC_SKIPPED});
    if (state->arrivals.count)
        order_after_arrivals(found, state, flags & USE_FETCHES ? found->next->memory : EVERY_MEMORY);
    if (flags & USE_EXCLUDES) {
        order_after_all(found, &state->readers);
        order_after_all(found, &state->arrivals);
    }
    if (flags & (USE_PASSES | USE_PRODUCES)) return;
    found->has_no_memory |= !refs_reserve(flags & USE_EXCLUDES ? &state->arrivals : &state->readers);
}

void order_find(ordering *found) {
    command *next = found->next;
    interval **piece = found->domain->pieces.items;
    for (const use *each = command_uses(next), *end = each + next->use_count; each < end; each++, piece++) {
        if (*piece && each->flags & USE_ADDRESS) order_after_block(found, &each->buffer->replicas[next->memory]);
        for (; *piece; piece++) find_in_interval(found, *piece, each->flags);
    }
}

void order_abandon(ordering *found) {
    command *next = found->next;
    for (edge *each = next->in, *following; each; each = following) {
        following = each->next_in;
        edge_recycle(found->domain, each);
    }
    failure_release(next->outcome.cause);
    command_recycle(found->domain, next);
}

slc_status order_accept(ordering *found) {
    if (found->has_no_memory) {
        order_abandon(found);
        return fail_no_memory();
    }
    domain *held = found->domain;
    command *next = found->next;
    next->user.order = held->next_order++;
    held->outstanding++;
    uint64_t distance = next->user.order - found->nearest_writer;
    next->shape = mix(next->shape, found->nearest_writer && distance <= SHAPE_REACH ? distance : 0);
    if (next->outcome.status) atomic_store_explicit(&next->operation.skipped, true, memory_order_relaxed);
    for (edge *each = next->in; each; each = each->next_in) {
        each->previous_out = &each->from->out;
        each->next_out = each->from->out;
        if (each->next_out) each->next_out->previous_out = &each->next_out;
        each->from->out = each;
    }
    return SLC_OK;
}

static void record_in_interval(const ordering *found, interval *state, uint32_t flags) {
    command *next = found->next;
    user_ref self = command_ref(next);
    if (flags & USE_CLAIMS) state->valid = UINT64_C(1) << next->memory;
    if (flags & USE_EXCLUDES) state->readers.count = state->arrivals.count = 0;
    if (flags & USE_PRODUCES) {
        state->writer = self;
        failure_assign(&state->failure, next->outcome.cause);
    } else if (flags & USE_EXCLUDES) {
        vector_put(&state->arrivals, self);
    } else {
        /* It stands in for an earlier reader that it follows. */
        const command *last = state->readers.count ? ref_command(vector_last(&state->readers)) : NULL;
        state->readers.count -= state->readers.count && (!last || last == next || last->mark == found->mark);
        vector_put(&state->readers, self);
    }
}

void order_record(ordering *found) {
    command *next = found->next;
    interval **piece = found->domain->pieces.items;
    for (const use *each = command_uses(next), *end = each + next->use_count; each < end; each++, piece++) {
        each->buffer->users++;
        if (*piece && each->flags & USE_ADDRESS) each->buffer->replicas[next->memory].is_used = true;
        for (; *piece; piece++)
            if (!(each->flags & USE_PASSES)) record_in_interval(found, *piece, each->flags);
    }
}
