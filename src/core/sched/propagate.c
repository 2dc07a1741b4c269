#include "core/sched/propagate.h"

#include "core/objects/buffer.h"
#include "core/objects/queue.h"

static bool has_arrival(const interval *state, const command *arrival) {
    for (size_t i = 0; i < state->arrivals.count; i++)
        if (ref_command(state->arrivals.items[i]) == arrival) return true;
    return false;
}

typedef struct spoiling {
    const command *failed;
    interval_map *map;
} spoiling;

static bool spoil(interval *state, region where, void *data) {
    (void)where;
    const spoiling *by = data;
    const command *failed = by->failed;
    bool is_lost = state->writer.who == &failed->user && state->writer.order == failed->user.order;
    if (failed->kind == COMMAND_TRANSFER && has_arrival(state, failed)) {
        state->valid &= ~(UINT64_C(1) << failed->memory);
        is_lost = !state->valid;
    } else if (failed->kind == COMMAND_MAPPING && failed->outcome.status != SLC_SKIPPED) {
        is_lost |= has_arrival(state, failed); /* it made the other copies stale, and its own never came */
    }
    if (is_lost) interval_set_failure(by->map, state, failed->outcome.cause);
    return true;
}

/* Gives false if the command had failed no less before. */
static bool mark(command *failed, outcome why) {
    if (!outcome_outranks(why, failed->outcome)) return false;
    outcome_assign(&failed->outcome, why);
    atomic_store_explicit(&failed->operation.skipped, true, memory_order_relaxed);
    if (failed->queue && failed->kind != COMMAND_TRANSFER) queue_obstruct(failed->queue, why.cause);
    for (const use *each = command_uses(failed), *end = each + failed->use_count; each < end; each++)
        if (each->flags & USE_EXCLUDES || failed->kind == COMMAND_TRANSFER)
            intervals_visit(&each->buffer->intervals, each->region, false, spoil,
                            &(spoiling){failed, &each->buffer->intervals});
    return true;
}

void propagate_failure(command *failed, outcome why) {
    if (!mark(failed, why)) return;
    failed->next = NULL;
    failed->is_stacked = true;
    for (command *stack = failed; stack;) {
        command *top = stack;
        stack = top->next;
        top->is_stacked = false;
        for (const edge *each = top->out; each; each = each->next_out) {
            command *later = each->to;
            outcome passed = {top->outcome.cause, each->kind == EDGE_PART_OF ? top->outcome.status : SLC_SKIPPED};
            if (each->kind == EDGE_ORDER || !mark(later, passed) || later->is_stacked) continue;
            later->is_stacked = true;
            later->next = stack;
            stack = later;
        }
    }
}

void command_fail(command *failed, slc_status status) {
    failure *reason = failure_create(status);
    text name = {0};
    command_describe(failed, &name);
    error_set("%s: %s", text_string(&name), reason->message);
    text_free(&name);
    failure *why = failure_create(status);
    propagate_failure(failed, (outcome){why, why->status});
    error_set("%s", reason->message);
    failure_release(why);
    failure_release(reason);
}
