#include "core/sched/issue.h"

#include "core/replay/turn.h"
#include "core/replay/work.h"
#include "core/sched/batch.h"
#include "core/sched/retire.h"
#include "core/trace/ranges.h"
#include "core/trace/trace.h"

#include <string.h>
#include <time.h>

typedef struct issuing {
    batch *batch;
    lane *lane;
    backend_device *device;
    const lane_table *table;
    command *whole;   /* the command whose nested work is being issued, or NULL */
    slc_times *times; /* of those nodes, if they are timed */
    prepared *turn;   /* of the loop that the batch is, or NULL */
    bool is_traced, names_ranges;
} issuing;

static bool is_skipped(const operation *next) { return atomic_load_explicit(&next->skipped, memory_order_relaxed); }

static void fail_command(const issuing *run, command *failed, slc_status status) {
    domain *held = flush_deferred(lock_domain(run->lane->domain));
    command_fail(failed, status);
    held->holder = HOLDER_SENDER;
    dispatch_and_unlock(held);
}

static slc_status open_list(const issuing *run, size_t index) {
    if (run->lane->lists[index]) return SLC_OK;
    backend_lane *made;
    slc_status status = run->table->lane_create(run->device, &made);
    if (!status) run->lane->lists[index] = made;
    return status;
}

/* The batch keeps the mark until it retires. `time` and `mark` may be NULL. */
static slc_status add_mark(const issuing *run, size_t on, mark_kind kind, uint64_t *time, backend_mark **mark) {
    if (!vector_reserve(&run->batch->stamps, 1)) return fail_no_memory();
    backend_mark *made;
    slc_status status = run->table->mark(run->lane->lists[on], kind, &made);
    if (status) return status;
    backend_count(run->device, SLC_NATIVE_EVENTS, 1);
    vector_put(&run->batch->stamps, (stamp){made, time});
    if (mark) *mark = made;
    return SLC_OK;
}

static void issue_nodes(const issuing *run, const work *nodes, uint32_t most_lists);

static void issue_partition(const issuing *run, command *replay) {
    partition *part = partition_of(&replay->operation);
    prepared *form = part->prepared;
    if (form && prepared_state_of(form) == PREPARED_UNBUILT) prepared_build(form, &part->nodes);
    if (form && prepared_state_of(form) == PREPARED_READY &&
        prepared_launch(form, run->lane->lists[0], &part->nodes, part->serial)) {
        if (run->is_traced) fused_form_explain(run->device, form->fused, &part->nodes, &replay->operation);
        return;
    }
    issuing inner = *run;
    inner.whole = replay;
    inner.times = part->times;
    issue_nodes(&inner, &part->nodes, part->lists);
}

static void issue_node(const issuing *run, const work *nodes, uint32_t index, size_t on) {
    operation *next = nodes->nodes[index];
    command *owner = run->whole ? run->whole : command_of(next);
    /* A link is opened whatever happened, or the other library's stream would wait for ever. */
    if (is_skipped(&owner->operation) && next->kind != OPERATION_STREAM) return;
    uint64_t *started = run->times ? &run->times[index].started : run->whole ? NULL : owner->started;
    uint64_t *ended = run->times ? &run->times[index].ended : run->whole ? NULL : owner->ended;
    if (run->is_traced && !run->whole && next->kind != OPERATION_NONE) {
        if (!started) started = &run->batch->times[index].started;
        if (!ended) ended = &run->batch->times[index].ended;
    }

    if (run->names_ranges && !run->whole) range_push_command(owner);
    slc_status status = started ? add_mark(run, on, MARK_TIME, started, NULL) : SLC_OK;
    if (!status && next->kind == OPERATION_WORK)
        issue_partition(run, owner);
    else if (!status && next->kind != OPERATION_NONE)
        status = run->table->enqueue(run->lane->lists[on], next);
    if (!status && ended) status = add_mark(run, on, MARK_TIME, ended, NULL);
    if (run->names_ranges && !run->whole) range_pop();
    if (status) fail_command(run, owner, status);
}

typedef struct spread {
    uint8_t *list_of;
    backend_mark **marks; /* after each node that another list follows */
    uint32_t lists;
} spread;

static slc_status fork_lists(const issuing *run, uint32_t lists) {
    backend_mark *start = NULL;
    slc_status status = add_mark(run, 0, MARK_ORDER, NULL, &start);
    for (size_t i = 1; !status && i < lists; i++) {
        status = open_list(run, i);
        if (!status) status = run->table->await(run->lane->lists[i], start);
    }
    return status;
}

/* Waits on the host for a list that the driver would not join to the first one. A failure loses the device. */
static slc_status drain_list(const issuing *run, size_t index) {
    backend_mark *fence;
    slc_status status = run->table->mark(run->lane->lists[index], MARK_FENCE, &fence);
    if (status) return status;
    for (bool has_ended = false; !(status = run->table->poll(fence, &has_ended)) && !has_ended;)
        nanosleep(&(struct timespec){0, DRAIN_POLL_INTERVAL}, NULL);
    run->table->mark_free(fence);
    return status;
}

/* Makes the first list, which gets the batch's fence, follow all that the others have been given. */
static slc_status join_lists(const issuing *run, uint32_t lists) {
    slc_status lost = SLC_OK;
    for (size_t i = 1; i < lists; i++) {
        backend_mark *end = NULL;
        slc_status status = add_mark(run, i, MARK_ORDER, NULL, &end);
        if (!status) status = run->table->await(run->lane->lists[0], end);
        if (status) status = drain_list(run, i);
        if (status) lost = status;
    }
    return lost;
}

/* Returns how many nodes it has issued, which is fewer than all if the driver refused a mark or an await. */
static uint32_t issue_across(const issuing *run, const work *nodes, const spread *over) {
    static char wanted; /* stands for a mark that is still to be made */
    for (uint32_t i = 0; i < nodes->count; i++)
        for (uint32_t e = nodes->edge_start[i]; e < nodes->edge_start[i + 1]; e++)
            if (over->list_of[nodes->edges[e]] != over->list_of[i])
                over->marks[nodes->edges[e]] = (backend_mark *)(void *)&wanted;

    for (uint32_t i = 0; i < nodes->count; i++) {
        size_t on = over->list_of[i];
        for (uint32_t e = nodes->edge_start[i]; e < nodes->edge_start[i + 1]; e++)
            if (over->list_of[nodes->edges[e]] != on &&
                run->table->await(run->lane->lists[on], over->marks[nodes->edges[e]]))
                return i;
        issue_node(run, nodes, i, on);
        if (over->marks[i] && add_mark(run, on, MARK_ORDER, NULL, &over->marks[i])) return i + 1;
    }
    return nodes->count;
}

/* Launches the turn's form in place of the nodes from `first` on, if it can. Gives how many that was. */
static uint32_t issue_turn(const issuing *run, const work *nodes, uint32_t first) {
    if (!run->turn || prepared_state_of(run->turn) != PREPARED_READY) return 0;
    work turn = turn_at(run->turn, nodes, first);
    uint32_t counted = 0;
    for (uint32_t i = 0; i < turn.count; i++) {
        const command *owner = run->whole ? run->whole : command_of(turn.nodes[i]);
        if (is_skipped(&owner->operation)) return 0;
        counted += owner->is_counted;
    }
    if (!turn.count || !prepared_launch(run->turn, run->lane->lists[0], &turn, 0)) return 0;
    backend_count(run->device, SLC_REPLAYED_COMMANDS, counted);
    return turn.count;
}

/* One list is always right, so whatever stands in the way of more leaves it at that. */
static void issue_nodes(const issuing *run, const work *nodes, uint32_t most_lists) {
    spread over = {0};
    if (most_lists > 1 && !nodes->single_path)
        over.marks = calloc(nodes->count, sizeof *over.marks + sizeof *over.list_of);
    if (over.marks) {
        over.list_of = (uint8_t *)(over.marks + nodes->count);
        over.lists = work_spread(nodes, most_lists < LANE_WIDTH ? most_lists : LANE_WIDTH, over.list_of);
    }
    slc_status status = SLC_OK;
    uint32_t issued = 0;
    if (over.lists > 1 && !fork_lists(run, over.lists)) {
        issued = issue_across(run, nodes, &over);
        status = join_lists(run, over.lists);
    }
    while (!status && issued < nodes->count) {
        uint32_t together = issue_turn(run, nodes, issued);
        if (!together) issue_node(run, nodes, issued++, 0);
        issued += together;
    }
    if (status) retire_lose_device(run->batch, status);
    free(over.marks);
}

/* Retiring passes the times on to the commands. */
static void collect_stamps(const issuing *run, const prepared *form) {
    batch *next = run->batch;
    uint32_t count = next->job.work.count;
    next->job.times = memset(next->times, 0, count * sizeof *next->times);
    backend_mark *made;
    slc_status status = vector_reserve(&next->stamps, 1)
                            ? run->table->mark_nodes(run->lane->lists[0], form->native, next->times, &made)
                            : fail_no_memory();
    for (uint32_t i = 0; status && i < count; i++) fail_command(run, batch_command(next, i), status);
    if (status) return;
    backend_count(run->device, SLC_NATIVE_EVENTS, 1);
    vector_put(&next->stamps, (stamp){made, &next->times[count - 1].ended});
}

/* A trace gets the times of the whole, since marks between its nodes would take the replay away. */
static bool issue_form(const issuing *run, prepared *form) {
    batch *next = run->batch;
    const work *nodes = &next->job.work;
    bool marks_ends = run->is_traced && !nodes->stamped;
    if (marks_ends) add_mark(run, 0, MARK_TIME, &next->times[0].started, NULL);
    if (run->names_ranges) range_push_replay(next);
    bool is_launched = prepared_launch(form, run->lane->lists[0], nodes, 0);
    if (run->names_ranges) range_pop();
    if (marks_ends && is_launched) add_mark(run, 0, MARK_TIME, &next->times[nodes->count - 1].ended, NULL);
    if (run->is_traced && is_launched && nodes->count == next->length)
        fused_form_explain(run->device, form->fused, nodes, NULL);
    if (nodes->stamped && is_launched) collect_stamps(run, form);
    if (!is_launched) next->obstacle = OBSTACLE_REFUSED;
    return is_launched;
}

void issue_batch(batch *next) {
    ASSERT(holds_no_lock());
    lane *of = next->lane;
    const slc_context *context = of->device->handle.context;
    issuing run = {next,
                   of,
                   of->device->native,
                   of->device->table->lanes,
                   .is_traced = context->trace != NULL,
                   .names_ranges = context->names_ranges};
    const work *nodes = &next->job.work;
    uint64_t began = run.is_traced ? clock_now() : 0;
    if (run.is_traced) memset(next->times, 0, nodes->count * sizeof *next->times);
    if (atomic_load(&of->device->lost)) return;
    slc_status status = open_list(&run, 0);
    for (uint32_t i = 0; status && i < nodes->count; i++) fail_command(&run, batch_command(next, i), status);
    if (status) return;

    replay_forms found = replay_find(&of->replays, next);
    run.turn = found.turn;
    if (found.whole && issue_form(&run, found.whole))
        backend_count(run.device, SLC_REPLAYED_COMMANDS, next->counted);
    else /* Events between lists cost more than small kernels gain by them, but less than library calls do. */
        issue_nodes(&run, nodes, next->has_tasks ? LANE_WIDTH : 1);
    backend_mark *fence = NULL;
    status = run.table->mark(of->lists[0], next->is_visible ? MARK_VISIBLE : MARK_FENCE, &fence);
    if (status)
        retire_lose_device(next, status);
    else
        next->fence = fence;
    if (run.is_traced) trace_batch(context->trace, next, began);
}
