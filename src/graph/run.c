/* Replays a plan. One stretch of device work is one command. Anything else is a command for each stage,
 * between a head that waits as the whole must and a tail that ends as the whole does. */
#include "core/objects/event.h"
#include "core/sched/dispatch.h"
#include "core/sched/merge.h"
#include "core/sched/wait.h"
#include "graph/graph.h"
#include "graph/snapshot.h"

#include <string.h>

typedef struct binding {
    const slc_plan *plan;
    stage *stretch; /* NULL for a command that runs nothing */
} binding;

static slc_status bind(void *data, request *next, uint32_t memory) {
    (void)memory;
    const binding *to = data;
    slc_status status = snapshot_note_addresses(to->plan, to->stretch);
    if (!status) status = snapshot_renew(to->plan, to->stretch);
    if (status) return status;
    partition *snapshot = to->stretch->snapshot;
    next->operation->work.nodes = &snapshot->nodes;
    next->operation->work.prepared = snapshot->prepared && prepared_state_of(snapshot->prepared) == PREPARED_READY
                                         ? snapshot->prepared->native
                                         : NULL;
    next->kept = &snapshot->kept;
    return SLC_OK;
}

static slc_status submit_work(submission *next, binding to, const use_vector *uses, unsigned role) {
    operation own;
    memset(&own, 0, sizeof own);
    own.kind = to.stretch ? OPERATION_WORK : OPERATION_NONE;
    own.size = sizeof own;
    request made = {.kind = COMMAND_REPLAY, .operation = &own, .uses = uses->items, .use_count = (uint32_t)uses->count};
    next->bind = to.stretch ? bind : NULL;
    next->bind_data = &to;
    slc_status status = submit_request(next, &made, role);
    next->bind_data = NULL;
    return status;
}

static slc_status submit_stage(submission *next, slc_plan *plan, stage *its) {
    if (!its->is_task) return submit_work(next, (binding){plan, its}, &its->footprint, ROLE_MIDDLE);
    const node *task = plan->outline.slots.items[its->members[0]].node;
    request made = task->request;
    made.kept = &plan->loan->kept;
    next->label = task->label;
    next->times = plan->loan->times ? &plan->loan->times[its->members[0]] : NULL;
    return submit_request(next, &made, ROLE_MIDDLE);
}

/* While a stage waits for room the domain is left, and an earlier part may fail and end. So until the tail has been
 * accepted and follows them all, each part leaves its failure with the submission. `to` is that, or NULL to stop. */
static step direct_failure(user_ref part, outcome *to) {
    if (ref_is_live(part)) ref_command(part)->fails_into = to;
    return (step){part, EDGE_PART_OF};
}

static void take_footprint(use_vector *uses, const layout *whole, bool is_tail) {
    uses->count = 0;
    for (const use *each = whole->footprint.items; each < whole->footprint.items + whole->footprint.count; each++) {
        vector_put(uses, *each);
        vector_last(uses).flags =
            is_tail ? each->flags & (USE_EXCLUDES | USE_PRODUCES) : (each->flags & USE_ORDER_ONLY) | USE_PASSES;
    }
}

static slc_status submit_stages(submission *next, slc_plan *plan) {
    layout *whole = &plan->layout;
    size_t count = whole->stages.count, most_edges = count ? whole->among.edge_start.items[count] : 0;
    use_vector uses = {0};
    step *parts = malloc((count + 1 + most_edges + 1) * sizeof *parts), *follows = parts ? parts + count + 1 : NULL;
    binding nothing = {plan, NULL};
    slc_status status = parts && vector_reserve(&uses, whole->footprint.count) ? SLC_OK : fail_no_memory();
    if (!status) {
        take_footprint(&uses, whole, false);
        status = submit_work(next, nothing, &uses, ROLE_FIRST);
        parts[count] = direct_failure(next->previous, &next->failed);
    }
    bool has_begun = !status;
    size_t done = 0;
    for (; !status && done < count; done += !status) {
        next->follows = follows;
        next->follows_count = 0;
        follows[next->follows_count++] = (step){parts[count].ref, EDGE_NEEDS};
        for (uint32_t e = whole->among.edge_start.items[done]; e < whole->among.edge_start.items[done + 1]; e++)
            follows[next->follows_count++] = (step){parts[whole->among.edges.items[e]].ref, EDGE_NEEDS};
        status = submit_stage(next, plan, &whole->stages.items[done]);
        parts[done] = direct_failure(next->previous, &next->failed);
    }
    if (has_begun) {
        /* Once a part has been accepted it is too late to refuse, so the replay fails instead. */
        if (status && !next->failed.status) next->failed = (outcome){failure_create(status), status};
        parts[done] = parts[count];
        next->follows = parts;
        next->follows_count = done + 1;
        take_footprint(&uses, whole, true);
        status = submit_work(next, nothing, &uses, ROLE_LAST);
        for (size_t i = 0; i <= done; i++) direct_failure(parts[i].ref, NULL);
    }
    vector_free(&uses);
    free(parts);
    return status;
}

/* A profiling plan keeps the event of its latest replay, because a replay that failed has no times to give.
 * If the caller asked for no event, this makes one that is not a handle. */
static slc_event *own_event(submission *next) {
    if (next->event)
        event_own(next->event);
    else
        next->event = event_allocate("it is the plan's own");
    return next->event;
}

static slc_status run(submission *next, slc_plan *plan) {
    slc_status status = plan_check_updates(plan);
    if (!status) status = plan_refresh(plan);
    if (status) return status;
    submit_enter(next);
    domain_join(&next->domain, &plan->domain);
    if (next->queue->sink)
        return graph_nest(CONTAINER(next->queue->sink, slc_graph, sink), next, &plan->outline, plan->id);

    if (next->event && !next->event->untimed && !plan->options.profiling)
        next->event->untimed = "its plan was finalized without `profiling`";
    slc_event *event = plan->options.profiling ? own_event(next) : NULL;
    if (plan->options.profiling && !event) return fail_no_memory();
    step earlier = {plan->last_replay, EDGE_ORDER};
    next->follows = &earlier;
    next->follows_count = 1;
    next->weight = plan->layout.commands;
    uint64_t submitted = plan->options.profiling ? clock_now() : 0;
    stage *only = plan->layout.stages.items;
    status = layout_is_one_stretch(&plan->layout)
                 ? submit_work(next, (binding){plan, only}, &only->footprint, ROLE_WHOLE)
                 : submit_stages(next, plan);
    next->follows = NULL;
    if (!next->options->event) next->event = NULL;
    slc_event *unused = status ? event : plan->last_event;
    if (unused) event_disown(unused);
    if (status) return status;
    plan->last_event = event;
    plan->last_replay = next->previous;
    plan->last_submitted = submitted;
    backend_count(plan->device->native, SLC_REPLAYED_COMMANDS, next->weight);
    for (size_t i = 0; i < plan->layout.stages.count; i++)
        backend_count(plan->device->native, SLC_SINGLE_PATHS, plan->layout.stages.items[i].single_path);
    return SLC_OK;
}

slc_status slc_replay(slc_queue *queue, slc_plan *plan, const slc_submit *submit) {
    submission next;
    slc_status status = submit_begin(&next, queue, submit, 0);
    if (!status) status = handle_check(plan, HANDLE_PLAN, "plan", queue->handle.context);
    if (!status && plan->device != queue->device)
        status = fail(SLC_INVALID, "the queue is on another device than the plan");
    if (!status) {
        pthread_mutex_lock(&plan->lock);
        status = run(&next, plan);
        pthread_mutex_unlock(&plan->lock);
    }
    return answer(__func__, submit_end(&next, status));
}

/* ---- Times ---- */

static slc_status read_times(const slc_plan *plan, uint32_t index, slc_times *times) {
    const stage *its = &plan->layout.stages.items[plan->layout.stage_of[index]];
    if (its->is_task) {
        *times = plan->loan->times[index];
        return SLC_OK;
    }
    uint32_t position = plan->layout.position_of[index];
    const prepared *form = its->snapshot ? its->snapshot->prepared : NULL;
    if (form && prepared_state_of(form) == PREPARED_READY)
        return plan->device->table->node_times(form->native, position, times);
    *times = its->snapshot ? its->snapshot->times[position] : (slc_times){0};
    return SLC_OK;
}

/* With the plan locked, which it gives up while it waits. */
static slc_status wait_for_replays(slc_plan *plan) {
    for (;;) {
        domain *held = flush_deferred(lock_domain_of(plan->handle.context, &plan->domain));
        command *last = ref_command(plan->last_replay);
        if (last) pthread_mutex_unlock(&plan->lock);
        slc_status status = last ? wait_for_command(&held, last, FOREVER, NULL) : SLC_OK;
        dispatch_and_unlock(held);
        if (last) pthread_mutex_lock(&plan->lock);
        if (!last || status) return status;
    }
}

slc_status slc_plan_node_times(slc_plan *plan, slc_event *named, slc_times *times) {
    slc_status status = handle_check(plan, HANDLE_PLAN, "plan", NULL);
    if (!status && !times) status = fail(SLC_INVALID, "times is NULL");
    if (!status && !plan->options.profiling) status = fail(SLC_INVALID, "the plan was finalized without `profiling`");
    if (status) return answer(__func__, status);
    uint32_t index;
    slc_times first, last;
    pthread_mutex_lock(&plan->lock);
    status = graph_find_node(named, "node", plan->graph_id, plan->outline.slots.count, &index);
    if (!status) status = wait_for_replays(plan);
    if (!status && !plan->last_submitted) status = fail(SLC_INVALID, "the plan has not been replayed as it is now");
    if (!status) status = outcome_report(plan->last_event->outcome);
    if (!status) status = read_times(plan, plan->outline.slots.items[index].first, &first);
    if (!status) status = read_times(plan, index, &last);
    if (!status) *times = times_in_order((slc_times){plan->last_submitted, first.started, last.ended});
    pthread_mutex_unlock(&plan->lock);
    return answer(__func__, status);
}
