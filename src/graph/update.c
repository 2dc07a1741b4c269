/* Changes to a plan. Nodes are replaced, never altered, so replays in flight keep what they were given.
 * New values only call for a new snapshot. New ranges call for a new layout too, which waits for the next
 * replay unless they could close a cycle. */
#include "graph/graph.h"
#include "graph/plan.h"
#include "graph/temporaries.h"

#include "core/api/launch_check.h"

#include <string.h>

static bool same_uses(const request *a, const request *b) {
    return a->use_count == b->use_count && (!a->use_count || !memcmp(a->uses, b->uses, a->use_count * sizeof(use)));
}

static void note_new_values(slc_plan *plan, uint32_t index) {
    if (!plan->is_stale) plan->layout.stages.items[plan->layout.stage_of[index]].has_changed = true;
    plan->last_submitted = 0;
}

static slc_status note_new_ranges(slc_plan *plan, outline *nodes) {
    if (nodes->has_backward_link) return plan_lay_out(plan, nodes);
    plan->is_stale = true;
    return SLC_OK;
}

/* Gives the node that is to be released: the old one, or on failure the new. */
static slc_status remake(slc_plan *plan, uint32_t index, const slc_range *range, const slc_arg *args, node **unused) {
    slot *place = &plan->outline.slots.items[index];
    node *old = place->node;
    const request *was = &old->request;
    draft made;
    draft_init(&made);
    made.has_kept_buffers = true;
    bool mismatches = false;
    made.mismatches = &mismatches;
    size_t count = was->operation->argument_count;
    slc_status status = was->kind == COMMAND_LAUNCH
                            ? draft_launch(&made, plan->device, was->kernel, range, args, count)
                            : draft_task(&made, plan->device, was->kind, was->operation->task.function,
                                         was->operation->capturable, args, count);
    node *fresh = status ? NULL : node_create(&made.request, old->label);
    draft_free(&made);
    if (!fresh) return status ? status : fail_no_memory();

    fresh->cleanup = kept_retain(old->cleanup);
    fresh->mismatches = mismatches;
    plan->may_mismatch |= mismatches;
    place->node = fresh;
    if (!same_uses(was, &fresh->request)) status = note_new_ranges(plan, &plan->outline);
    if (status)
        place->node = old;
    else
        note_new_values(plan, index);
    *unused = status ? fresh : old;
    return status;
}

slc_status plan_check_updates(slc_plan *plan) {
    for (size_t i = 0; plan->may_mismatch && i < plan->outline.slots.count; i++) {
        const request *was = &plan->outline.slots.items[i].node->request;
        if (!plan->outline.slots.items[i].node->mismatches) continue;
        draft made;
        draft_init(&made);
        made.has_kept_buffers = true;
        slc_status status =
            draft_launch(&made, plan->device, was->kernel, was->range, was->args, was->operation->argument_count);
        draft_free(&made);
        if (status) return fail(status, "as the plan has been updated, %s", error_message());
    }
    plan->may_mismatch = false;
    return SLC_OK;
}

static slc_status check_arg(const request *was, size_t index, const slc_arg *arg) {
    if (index >= was->operation->argument_count)
        return fail(SLC_INVALID, "index is %zu, but the node has %u arguments", index, was->operation->argument_count);
    const slc_arg *old = &was->args[index];
    bool was_value = old->kind == SLC_ARG_SCALAR || old->kind == SLC_ARG_BYTES;
    if (arg->kind != old->kind)
        return fail(SLC_INVALID, "argument %zu must keep its kind: it was %s, but is given %s", index,
                    argument_maker(old), argument_maker(arg));
    if (was_value && arg->size != old->size)
        return fail(SLC_INVALID, "argument %zu must keep its size, %zu bytes, but is given %zu", index, old->size,
                    arg->size);
    return SLC_OK;
}

static slc_status change_arg(slc_plan *plan, uint32_t at, size_t index, const slc_arg *arg, node **unused) {
    const request *was = &plan->outline.slots.items[at].node->request;
    slc_status status = check_arg(was, index, arg);
    if (status) return status;
    if (arg->kind == SLC_ARG_BUFFER &&
        handle_check(arg->value.buffer, HANDLE_BUFFER, "the buffer", plan->handle.context))
        return fail(SLC_INVALID, "argument %zu: %s", index, error_message());
    size_t size = was->operation->argument_count * sizeof *arg;
    slc_arg *args = malloc(size);
    if (!args) return fail_no_memory();
    memcpy(args, was->args, size);
    args[index] = *arg;
    status = remake(plan, at, was->range, args, unused);
    free(args);
    return status;
}

/* One of `arg` and `range` is given. */
static slc_status change(slc_plan *plan, const slc_event *named, size_t index, const slc_arg *arg,
                         const slc_range *range) {
    slc_status status = handle_check(plan, HANDLE_PLAN, "plan", NULL);
    if (status) return status;
    uint32_t at;
    node *unused = NULL;
    pthread_mutex_lock(&plan->lock);
    status = graph_find_node(named, "node", plan->graph_id, plan->outline.slots.count, &at);
    if (!status) {
        const slot *place = &plan->outline.slots.items[at];
        const request *was = &place->node->request;
        bool is_task = was->kind == COMMAND_HOST_TASK || was->kind == COMMAND_NATIVE_TASK;
        if (place->first != at || (was->kind != COMMAND_LAUNCH && (range || !is_task)))
            status = fail(SLC_INVALID, "the node is no %s; slc_plan_update changes any node",
                          range ? "launch" : "launch or task");
        else
            status = range ? remake(plan, at, range, was->args, &unused) : change_arg(plan, at, index, arg, &unused);
    }
    pthread_mutex_unlock(&plan->lock);
    node_release(unused);
    return status;
}

slc_status slc_plan_set_arg(slc_plan *plan, slc_event *named, size_t index, const slc_arg *arg) {
    return answer(__func__, arg ? change(plan, named, index, arg, NULL) : fail(SLC_INVALID, "arg is NULL"));
}

slc_status slc_plan_set_range(slc_plan *plan, slc_event *named, slc_range range) {
    return answer(__func__, change(plan, named, 0, NULL, &range));
}

/* ---- The whole plan ---- */

static slc_status check_node(const slot *held, const slot *given, size_t index) {
    const request *a = &held->node->request, *b = &given->node->request;
    bool is_task = a->kind == COMMAND_HOST_TASK || a->kind == COMMAND_NATIVE_TASK;
    if (a->kind != b->kind || held->first != given->first || held->last != given->last ||
        (a->kind == COMMAND_LAUNCH && a->kernel->named != b->kernel->named))
        return fail(SLC_INVALID,
                    "node %zu is %s in the plan, but %s in the graph, which is another kind of command or kernel",
                    index, command_kind_name(a->kind, a->operation), command_kind_name(b->kind, b->operation));
    if (is_task && (a->operation->task.function != b->operation->task.function ||
                    a->operation->capturable != b->operation->capturable))
        return fail(SLC_INVALID, "node %zu has another function, or other flags, in the graph than in the plan", index);
    return SLC_OK;
}

static slc_status check_alike(const outline *held, const outline *given) {
    if (held->slots.count != given->slots.count)
        return fail(SLC_INVALID, "the plan has %zu nodes, but the graph has %zu", held->slots.count,
                    given->slots.count);
    for (size_t i = 0; i < held->slots.count; i++) {
        slc_status status = check_node(&held->slots.items[i], &given->slots.items[i], i);
        if (status) return status;
    }
    if (held->links.count != given->links.count ||
        (held->links.count &&
         memcmp(held->links.items, given->links.items, held->links.count * sizeof(given_edge)) != 0))
        return fail(SLC_INVALID,
                    "the graph's explicit edges, from `after`, queue order and slc_graph_add_edge, are not the plan's");
    return SLC_OK;
}

/* Swaps `nodes` and `loan` with the plan's. */
static slc_status take_nodes(slc_plan *plan, outline *nodes, plan_loan **loan) {
    slc_status status = check_alike(&plan->outline, nodes);
    if (!status) status = plan_loan_create(plan, nodes, loan);
    size_t same = 0;
    while (!status && same < nodes->slots.count &&
           same_uses(&plan->outline.slots.items[same].node->request, &nodes->slots.items[same].node->request))
        same++;
    if (!status && same < nodes->slots.count) status = note_new_ranges(plan, nodes);
    if (status) return status;

    outline old_nodes = plan->outline;
    plan_loan *old_loan = plan->loan;
    plan->outline = *nodes;
    plan->loan = *loan;
    *nodes = old_nodes;
    *loan = old_loan;
    for (uint32_t i = 0; i < plan->outline.slots.count; i++) note_new_values(plan, i);
    return SLC_OK;
}

slc_status slc_plan_update(slc_plan *plan, slc_graph *graph) {
    slc_status status = handle_check(plan, HANDLE_PLAN, "plan", NULL);
    if (!status) status = handle_check(graph, HANDLE_GRAPH, "graph", plan->handle.context);
    if (!status && graph->device != plan->device)
        status = fail(SLC_INVALID, "the graph is on another device than the plan");
    if (status) return answer(__func__, status);
    outline nodes;
    plan_loan *loan = NULL;
    pthread_mutex_lock(&graph->lock);
    bool has_memory = outline_copy(&nodes, &graph->outline);
    pthread_mutex_unlock(&graph->lock);
    if (has_memory) share_temporaries(&nodes, plan->handle.context);
    pthread_mutex_lock(&plan->lock);
    status = has_memory ? take_nodes(plan, &nodes, &loan) : fail_no_memory();
    pthread_mutex_unlock(&plan->lock);
    if (loan) kept_release(&loan->kept);
    outline_free(&nodes);
    return answer(__func__, status);
}
