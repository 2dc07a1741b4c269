#include "graph/graph.h"

#include "core/api/context.h"
#include "core/objects/event.h"
#include "core/sched/dispatch.h"
#include "core/sched/lane.h"
#include "core/sched/merge.h"

slc_status graph_find_node(const slc_event *event, const char *name, uint64_t id, size_t count, uint32_t *index) {
    slc_status status = handle_check(event, HANDLE_EVENT, name, NULL);
    if (status) return status;
    if (!event->graph) return fail(SLC_INVALID, "%s is the event of a command that was not recorded", name);
    if (event->graph != id) return fail(SLC_INVALID, "%s names a node of another graph", name);
    if (event->node >= count)
        return fail(SLC_INVALID, "%s names a node that was recorded after the plan was finalized", name);
    *index = (uint32_t)event->node;
    return SLC_OK;
}

/* ---- Recording ---- */

static recorder *find_recorder(slc_graph *graph, const slc_queue *queue) {
    for (size_t i = graph->recorders.count; i--;)
        if (graph->recorders.items[i].queue_id == queue->id) return &graph->recorders.items[i];
    return NULL;
}

static slc_status follow_caller(slc_graph *graph, const submission *next, uint32_t index, bool is_barrier) {
    outline *nodes = &graph->outline;
    for (size_t i = 0; i < next->options->after_count; i++) {
        uint32_t earlier;
        if (graph_find_node(next->options->after[i], "it", graph->id, index, &earlier))
            return fail(SLC_INVALID, "submit.after[%zu] must be a node of the graph that is being recorded, but %s", i,
                        error_message());
        if (!outline_link(nodes, earlier, index)) return fail_no_memory();
    }
    const recorder *from = find_recorder(graph, next->queue);
    bool has_memory = !from->gate || outline_link(nodes, from->gate - 1, index);
    for (size_t i = 0; has_memory && is_barrier && i < from->ungated.count; i++)
        has_memory = outline_link(nodes, from->ungated.items[i] - 1, index);
    return has_memory ? SLC_OK : fail_no_memory();
}

/* Adds a slot and its edges. On failure the caller truncates. */
static slc_status add_request(slc_graph *graph, submission *next, const request *given, unsigned role) {
    outline *nodes = &graph->outline;
    if (nodes->slots.count >= MAX_NODES) return fail(SLC_LIMIT, "the graph has its limit of %d nodes", MAX_NODES);
    uint32_t index = (uint32_t)nodes->slots.count, previous = (uint32_t)next->previous.order;
    bool is_last = role & ROLE_LAST;
    slot made = {.node = node_create(given, next->options->label),
                 .first = previous ? nodes->slots.items[previous - 1].first : index,
                 .last = index,
                 .is_named = is_last,
                 .is_counted = is_last && given->kind != COMMAND_REPLAY};
    if (!made.node || !vector_push(&nodes->slots, made)) {
        node_release(made.node);
        return fail_no_memory();
    }
    next->previous.order = index + 1;
    if (previous && !outline_link(nodes, previous - 1, index)) return fail_no_memory();
    return role & ROLE_FIRST ? follow_caller(graph, next, index, given->kind == COMMAND_BARRIER) : SLC_OK;
}

/* Makes the latest slot the queue's latest command, or gives a failure and changes nothing. */
static slc_status conclude(slc_graph *graph, submission *next) {
    recorder *from = find_recorder(graph, next->queue);
    node *last = vector_last(&graph->outline.slots).node;
    bool is_gate = next->queue->flags & SLC_IN_ORDER || last->request.kind == COMMAND_BARRIER;
    if (!outline_derive_edges(&graph->outline, &graph->tracker) || (!is_gate && !vector_reserve(&from->ungated, 1)) ||
        !node_take_cleanup(last, next->options->cleanup))
        return fail_no_memory();
    graph->outline.has_tasks |= node_is_task(last);
    graph->outline.has_cleanups |= last->cleanup != NULL;
    uint32_t count = (uint32_t)graph->outline.slots.count;
    if (is_gate) {
        from->gate = count;
        from->ungated.count = 0;
    } else {
        vector_put(&from->ungated, count);
    }
    if (next->event) {
        next->event->graph = graph->id;
        next->event->node = count - 1;
    }
    return SLC_OK;
}

static void take_back(slc_graph *graph, size_t slot_count, size_t link_count) {
    if (graph->tracker.edge_end.count > slot_count) tracker_free(&graph->tracker);
    outline_truncate(&graph->outline, slot_count, link_count);
}

static slc_status record(sink *self, submission *next, const request *given, unsigned role) {
    slc_graph *graph = CONTAINER(self, slc_graph, sink);
    pthread_mutex_lock(&graph->lock);
    size_t slot_count = graph->outline.slots.count, link_count = graph->outline.links.count;
    slc_status status = add_request(graph, next, given, role);
    if (!status && role & ROLE_LAST) status = conclude(graph, next);
    if (status) take_back(graph, slot_count, link_count);
    pthread_mutex_unlock(&graph->lock);
    return status;
}

/* ---- Nesting ---- */

static bool copy_inner(outline *nodes, const outline *inner) {
    uint32_t base = (uint32_t)nodes->slots.count;
    for (const slot *each = inner->slots.items; each < inner->slots.items + inner->slots.count; each++) {
        slot made = {each->node, base + each->first, base + each->last, .nesting = each->nesting,
                     .is_counted = each->is_counted};
        if (!vector_push(&nodes->slots, made)) return false;
        node_retain(each->node);
        if (!outline_link(nodes, base - 1, (uint32_t)nodes->slots.count - 1)) return false;
    }
    for (const given_edge *each = inner->links.items; each < inner->links.items + inner->links.count; each++)
        if (!outline_link(nodes, base + each->from, base + each->to)) return false;
    return true;
}

static slc_status nest(slc_graph *graph, submission *next, const outline *inner, uint32_t earlier_tail) {
    outline *nodes = &graph->outline;
    if (nodes->slots.count + inner->slots.count >= MAX_NODES)
        return fail(SLC_LIMIT, "the graph would pass its limit of %d nodes", MAX_NODES);
    draft nothing;
    draft_init(&nothing);
    uint32_t head = (uint32_t)nodes->slots.count, tail = head + (uint32_t)inner->slots.count + 1;
    slc_status status = draft_start(&nothing, COMMAND_REPLAY, 0, 0, 0);
    if (!status) status = add_request(graph, next, &nothing.request, ROLE_FIRST);
    if (!status && ((earlier_tail && !outline_link(nodes, earlier_tail, head)) || !copy_inner(nodes, inner)))
        status = fail_no_memory();
    if (!status) status = add_request(graph, next, &nothing.request, ROLE_LAST);
    for (uint32_t i = head + 1; !status && i < tail; i++)
        if (!outline_link(nodes, i, tail)) status = fail_no_memory();
    if (status) return status;
    nodes->slots.items[head].last = tail;
    nodes->slots.items[head].nesting = NESTING_HEAD;
    nodes->slots.items[tail].nesting = NESTING_TAIL;
    nodes->has_nesting = true;
    return conclude(graph, next);
}

slc_status graph_nest(slc_graph *graph, submission *next, const outline *inner, uint64_t plan_id) {
    pthread_mutex_lock(&graph->lock);
    size_t slot_count = graph->outline.slots.count, link_count = graph->outline.links.count, i = 0;
    while (i < graph->nested.count && graph->nested.items[i].id != plan_id) i++;
    /* Replays of one plan run one after another. */
    slc_status status = i < graph->nested.count || vector_push(&graph->nested, (nested_plan){plan_id, 0})
                            ? nest(graph, next, inner, graph->nested.items[i].tail)
                            : fail_no_memory();
    if (status) {
        take_back(graph, slot_count, link_count);
    } else {
        graph->nested.items[i].tail = (uint32_t)graph->outline.slots.count - 1;
        graph->outline.has_tasks |= inner->has_tasks;
        graph->outline.has_cleanups |= inner->has_cleanups;
    }
    pthread_mutex_unlock(&graph->lock);
    if (!status) submit_publish(next, 0);
    return status;
}

/* ---- The handle ---- */

static void stop(slc_graph *graph) {
    domain *held = flush_deferred(lock_domain_of(graph->handle.context, &graph->domain));
    pthread_mutex_lock(&graph->lock);
    for (recorder *each = graph->recorders.items; each < graph->recorders.items + graph->recorders.count; each++) {
        if (!each->queue) continue;
        each->queue->sink = NULL;
        queue_review(held, each->queue);
        each->queue = NULL;
    }
    pthread_mutex_unlock(&graph->lock);
    dispatch_and_unlock(held);
}

static slc_status release(handle *last) {
    slc_graph *graph = (slc_graph *)last;
    stop(graph);
    slc_context *context = handle_close(last);
    for (size_t i = 0; i < graph->recorders.count; i++) vector_free(&graph->recorders.items[i].ungated);
    vector_free(&graph->recorders);
    vector_free(&graph->nested);
    tracker_free(&graph->tracker);
    outline_free(&graph->outline);
    pthread_mutex_destroy(&graph->lock);
    handle_free(graph);
    context_drop(context);
    return SLC_OK;
}

slc_status slc_graph_create(slc_device *device, slc_graph **graph) {
    static _Atomic uint64_t last_id;
    slc_status status = check_result(graph, "graph");
    if (!status) status = handle_check(device, HANDLE_DEVICE, "device", NULL);
    if (status) return answer(__func__, status);
    slc_graph *made = malloc(sizeof *made);
    if (!made) return answer(__func__, fail_no_memory());
    *made = (slc_graph){.device = device, .id = atomic_fetch_add(&last_id, 1) + 1, .sink = {record}};
    handle_open(&made->handle, HANDLE_GRAPH, device->handle.context, release);
    pthread_mutex_init(&made->lock, NULL);
    *graph = made;
    return SLC_OK;
}

slc_status slc_graph_record(slc_graph *graph, slc_queue *queue) {
    slc_status status = handle_check(graph, HANDLE_GRAPH, "graph", NULL);
    if (!status) status = handle_check(queue, HANDLE_QUEUE, "queue", graph->handle.context);
    if (!status && queue->device != graph->device)
        status = fail(SLC_INVALID, "the queue is on another device than the graph");
    if (status) return answer(__func__, status);
    domain *held = flush_deferred(lock_queue(queue));
    domain_join(&held, &graph->domain);
    pthread_mutex_lock(&graph->lock);
    if (queue->sink && queue->sink != &graph->sink)
        status = fail(SLC_INVALID, "the queue is already recording into another graph");
    else if (!find_recorder(graph, queue) && !vector_push(&graph->recorders, (recorder){.queue_id = queue->id}))
        status = fail_no_memory();
    if (!status) {
        find_recorder(graph, queue)->queue = queue;
        queue->sink = &graph->sink;
    }
    pthread_mutex_unlock(&graph->lock);
    dispatch_and_unlock(held);
    return answer(__func__, status);
}

slc_status slc_graph_stop(slc_graph *graph) {
    slc_status status = handle_check(graph, HANDLE_GRAPH, "graph", NULL);
    if (!status) stop(graph);
    return answer(__func__, status);
}

static slc_status add_edge(slc_graph *graph, const slc_event *from, const slc_event *to) {
    outline *nodes = &graph->outline;
    uint32_t earlier, later;
    slc_status status = graph_find_node(from, "from", graph->id, nodes->slots.count, &earlier);
    if (!status) status = graph_find_node(to, "to", graph->id, nodes->slots.count, &later);
    if (status) return status;
    later = nodes->slots.items[later].first;
    bool closes_cycle;
    if (!outline_derive_edges(nodes, &graph->tracker) ||
        !outline_has_path(nodes, &graph->tracker, later, earlier, &closes_cycle))
        return fail_no_memory();
    if (closes_cycle)
        return fail(SLC_INVALID, "the edge would close a cycle: `from` is `to`, or already runs after it");
    return outline_link(nodes, earlier, later) ? SLC_OK : fail_no_memory();
}

slc_status slc_graph_add_edge(slc_graph *graph, slc_event *from, slc_event *to) {
    slc_status status = handle_check(graph, HANDLE_GRAPH, "graph", NULL);
    if (status) return answer(__func__, status);
    pthread_mutex_lock(&graph->lock);
    status = add_edge(graph, from, to);
    pthread_mutex_unlock(&graph->lock);
    return answer(__func__, status);
}
