/* Records, finalizes and changes plans, and keeps the model's list of each one's nodes in step. */
#include "runner.h"

static void forget(recording *forgotten) {
    for (size_t n = 0; n < forgotten->count; n++) slc_release(forgotten->events[n]);
    *forgotten = (recording){0};
}

/* Recording has queues of its own, so that eager commands can go on meanwhile. */
static slc_graph *start_graph(runner *run, slc_queue **queues) {
    slc_graph *graph = NULL;
    EXPECT_OK(run, slc_graph_create(run->shared->here, &graph));
    for (int q = 0; q < 2; q++) {
        EXPECT_OK(run, slc_queue_create(run->shared->here, q ? SLC_IN_ORDER : 0, &queues[q]));
        EXPECT_OK(run, slc_graph_record(graph, queues[q]));
    }
    return graph;
}

static void release_graph(slc_graph *graph, slc_queue **queues) {
    slc_release(graph);
    for (int q = 0; q < 2; q++) slc_release(queues[q]), queues[q] = NULL;
}

/* A node's `after` counts back from it. */
static void add_node(runner *run, slc_queue **queues, recording *into, const action *node) {
    slc_submit submit = {.event = &into->events[into->count]};
    if (node->after != NO_SLOT && (size_t)node->after < into->count && into->events[into->count - 1 - node->after])
        submit.after = &into->events[into->count - 1 - node->after], submit.after_count = 1;
    if (submit_command(run, queues[node->queue % 2], node, &submit, NULL)) into->nodes[into->count++] = *node;
}

void record_node(runner *run, const action *node) {
    recording *into = &run->recorded;
    const recording *nested = &run->planned[node->plan];
    bool nests = node->kind == REPLAY;
    if (nests && !run->plans[node->plan]) return;
    if (into->count + 1 + (nests ? nested->count : 0) > MOST_NODES) return;
    if (!run->graph) run->graph = start_graph(run, run->recorders);
    add_node(run, run->recorders, into, node);
    if (!nests) return;
    memcpy(&into->nodes[into->count], nested->nodes, nested->count * sizeof *node);
    into->count += nested->count;
    into->nests = true;
}

void finalize_plan(runner *run, const action *call) {
    if (!run->graph) return;
    slc_plan_options options = {.profiling = call->variant == 7, .lanes = call->variant < 4 ? call->variant : 0};
    slc_release(run->plans[call->plan]);
    EXPECT_OK(run, slc_graph_stop(run->graph));
    EXPECT_OK(run, slc_graph_finalize(run->graph, &options, &run->plans[call->plan]));
    release_graph(run->graph, run->recorders);
    run->graph = NULL;
    forget(&run->planned[call->plan]);
    run->planned[call->plan] = run->recorded;
    run->recorded = (recording){0};
}

static void update_plan(runner *run, const action *call) {
    recording *planned = &run->planned[call->plan], again = {0};
    slc_queue *queues[2] = {0};
    slc_graph *graph = start_graph(run, queues);
    for (action *node = planned->nodes; node < planned->nodes + planned->count; node++) {
        node->k = (node->k + call->k) % 256;
        rotate_buffers(node, (uint32_t)(node - planned->nodes) * call->variant, plan_buffers(run->shared->whole));
        add_node(run, queues, &again, node);
    }
    EXPECT_OK(run, slc_graph_stop(graph));
    EXPECT_OK(run, slc_plan_update(run->plans[call->plan], graph));
    forget(&again);
    release_graph(graph, queues);
}

void change_plan(runner *run, const action *call) {
    recording *planned = &run->planned[call->plan];
    slc_plan *plan = run->plans[call->plan];
    if (!plan || planned->count == 0) return;
    if (call->kind == UPDATE && !planned->nests) update_plan(run, call);
    action *node = &planned->nodes[call->variant % planned->count];
    slc_event *event = planned->events[call->variant % planned->count];
    if (node->kind != LAUNCH || !event || node->out.size == 0) return;
    uint32_t store = call->k % plan_buffers(run->shared->whole);
    if (call->kind == SET_VALUE) {
        slc_arg value = slc_i32(node->k = call->k);
        EXPECT_OK(run, slc_plan_set_arg(plan, event, K_ARGUMENT, &value));
    } else if (call->kind == SET_BUFFER && store != node->in.store) {
        node->out.store = store;
        slc_arg out = out_argument(run, node);
        EXPECT_OK(run, slc_plan_set_arg(plan, event, OUT_ARGUMENT, &out));
    } else if (call->kind == SET_RANGE && !node->discards) {
        node->columns = 1 + call->k % node->out.size;
        EXPECT_OK(run, slc_plan_set_range(plan, event, range_of_items(node)));
    }
}

void release_plans(runner *run) {
    release_graph(run->graph, run->recorders);
    run->graph = NULL;
    forget(&run->recorded);
    for (size_t p = 0; p < PLAN_SLOTS; p++) {
        slc_release(run->plans[p]);
        run->plans[p] = NULL;
        forget(&run->planned[p]);
    }
}
