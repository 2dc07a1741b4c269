#include "graph/plan.h"

#include "core/api/context.h"
#include "core/objects/event.h"
#include "core/place/place.h"
#include "core/sched/dispatch.h"
#include "core/sched/merge.h"
#include "graph/graph.h"
#include "graph/snapshot.h"
#include "graph/temporaries.h"

static void return_loan(runnable *self) {
    plan_loan *loan = CONTAINER(self, plan_loan, kept.runnable);
    for (size_t i = 0; i < loan->cleanups.count; i++) kept_release(loan->cleanups.items[i]);
    vector_free(&loan->cleanups);
    free(loan->times);
    free(loan);
}

slc_status plan_loan_create(const slc_plan *plan, const outline *nodes, plan_loan **made) {
    plan_loan *loan = malloc(sizeof *loan);
    if (!loan) return fail_no_memory();
    *loan = (plan_loan){.kept = {.runnable.run = return_loan, .references = 1}};
    bool has_memory = true;
    if (plan->options.profiling && nodes->has_tasks) {
        loan->times = calloc(nodes->slots.count, sizeof *loan->times);
        has_memory = loan->times != NULL;
    }
    for (size_t i = 0; has_memory && nodes->has_cleanups && i < nodes->slots.count; i++) {
        kept *cleanup = nodes->slots.items[i].node->cleanup;
        has_memory = vector_reserve(&loan->cleanups, 1);
        if (cleanup && has_memory) vector_put(&loan->cleanups, kept_retain(cleanup));
    }
    if (!has_memory) {
        kept_release(&loan->kept);
        return fail_no_memory();
    }
    *made = loan;
    return SLC_OK;
}

slc_status plan_lay_out(slc_plan *plan, outline *nodes) {
    tracker derived = {0};
    layout made = {0};
    slc_status status =
        outline_derive_edges(nodes, &derived) ? layout_make(&made, nodes, &derived, &plan->options) : fail_no_memory();
    tracker_free(&derived);
    if (!status) {
        layout before = plan->layout;
        for (size_t i = 0; i < made.stages.count && i < before.stages.count; i++) {
            made.stages.items[i].snapshot = before.stages.items[i].snapshot;
            made.stages.items[i].has_changed = true;
            before.stages.items[i].snapshot = NULL;
        }
        plan->layout = made;
        plan->is_stale = false;
        made = before;
    }
    layout_free(&made, plan->handle.context);
    return status;
}

slc_status plan_refresh(slc_plan *plan) { return plan->is_stale ? plan_lay_out(plan, &plan->outline) : SLC_OK; }

static slc_status release(handle *last) {
    slc_plan *plan = (slc_plan *)last;
    slc_context *context = handle_close(last);
    for (stage *each = plan->layout.stages.items; each < plan->layout.stages.items + plan->layout.stages.count;
         each++) {
        if (each->snapshot)
            kept_release(&each->snapshot->kept); /* here, so that clean-ups are called by the time it returns */
        each->snapshot = NULL;
    }
    layout_free(&plan->layout, context);
    if (plan->last_event) event_disown(plan->last_event);
    if (plan->loan) kept_release(&plan->loan->kept);
    outline_free(&plan->outline);
    pthread_mutex_destroy(&plan->lock);
    handle_free(plan);
    context_drop(context);
    return SLC_OK;
}

/* Does now what the first replay would have to, since a driver takes microseconds a node. A pool has
 * no such step. Whatever fails here, the replay tries again and reports. */
static void prepare_ahead(slc_plan *plan, stage *stretch) {
    request needs = {.uses = stretch->footprint.items, .use_count = (uint32_t)stretch->footprint.count};
    domain *held = flush_deferred(lock_domain_of(plan->handle.context, &plan->domain));
    buffers_join(&held, &needs);
    bool has_room =
        !place_make_room(&held, &needs, plan->device->memory, NULL) && !snapshot_note_addresses(plan, stretch);
    dispatch_and_unlock(held);
    if (!has_room || snapshot_renew(plan, stretch)) return;
    partition *snapshot = stretch->snapshot;
    /* Capturing calls a task, and nothing is to be called before a replay. */
    if (snapshot->prepared && !snapshot->calls_back && prepared_state_of(snapshot->prepared) == PREPARED_UNBUILT)
        prepared_build(snapshot->prepared, &snapshot->nodes);
}

static slc_status finalize(slc_graph *graph, const slc_plan_options *options, slc_plan **made) {
    static _Atomic uint64_t last_id;
    slc_status status = check_reserved(options->reserved, sizeof options->reserved, "options");
    if (status) return status;
    if (options->profiling && options->lanes)
        return fail(SLC_INVALID,
                    "options.lanes cannot be set with options.profiling, which needs each node's own events");
    slc_plan *plan = malloc(sizeof *plan);
    if (!plan) return fail_no_memory();
    *plan = (slc_plan){
        .device = graph->device, .id = atomic_fetch_add(&last_id, 1) + 1, .graph_id = graph->id, .options = *options};
    handle_open(&plan->handle, HANDLE_PLAN, graph->handle.context, release);
    pthread_mutex_init(&plan->lock, NULL);

    pthread_mutex_lock(&graph->lock);
    status = outline_derive_edges(&graph->outline, &graph->tracker) && outline_copy(&plan->outline, &graph->outline)
                 ? layout_make(&plan->layout, &plan->outline, &graph->tracker, options)
                 : fail_no_memory();
    pthread_mutex_unlock(&graph->lock);
    if (!status && share_temporaries(&plan->outline, plan->handle.context)) status = plan_lay_out(plan, &plan->outline);
    if (!status) status = plan_loan_create(plan, &plan->outline, &plan->loan);
    if (status) {
        release(&plan->handle);
        return status;
    }
    for (stage *each = plan->layout.stages.items; each < plan->layout.stages.items + plan->layout.stages.count; each++)
        if (!each->is_task && device_has_lanes(plan->device)) prepare_ahead(plan, each);
    *made = plan;
    return SLC_OK;
}

slc_status slc_graph_finalize(slc_graph *graph, const slc_plan_options *options, slc_plan **plan) {
    slc_status status = check_result(plan, "plan");
    if (!status) status = handle_check(graph, HANDLE_GRAPH, "graph", NULL);
    if (!status) status = finalize(graph, options ? options : &(slc_plan_options){0}, plan);
    return answer(__func__, status);
}

slc_status slc_plan_describe(slc_plan *plan, slc_plan_info *info) {
    slc_status status = handle_check(plan, HANDLE_PLAN, "plan", NULL);
    if (!status && !info) status = fail(SLC_INVALID, "info is NULL");
    if (status) return answer(__func__, status);
    pthread_mutex_lock(&plan->lock);
    status = plan_refresh(plan);
    if (!status) *info = (slc_plan_info){.partitions = plan->layout.stages.count};
    for (size_t i = 0; !status && i < plan->outline.slots.count; i++)
        info->nodes += plan->outline.slots.items[i].is_named;
    for (size_t i = 0; !status && i < plan->layout.stages.count; i++)
        info->single_path_partitions += plan->layout.stages.items[i].single_path;
    pthread_mutex_unlock(&plan->lock);
    return answer(__func__, status);
}
