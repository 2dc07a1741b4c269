#include "graph/topology.h"

/* Runs through a slot's predecessors, derived and then given. */
typedef struct predecessors {
    const outline *nodes;
    const tracker *derived;
    uint32_t edge, edge_end, link;
} predecessors;

static predecessors predecessors_of(const outline *nodes, const tracker *derived, uint32_t index) {
    return (predecessors){nodes, derived, tracker_edge_begin(derived, index), derived->edge_end.items[index],
                          nodes->slots.items[index].latest_link};
}

static bool next_predecessor(predecessors *rest, uint32_t *found) {
    if (rest->edge < rest->edge_end) {
        *found = rest->derived->edges.items[rest->edge++];
        return true;
    }
    if (!rest->link) return false;
    const given_edge *link = &rest->nodes->links.items[rest->link - 1];
    *found = link->from;
    rest->link = link->earlier_link;
    return true;
}

static bool track_slot(tracker *derived, const outline *nodes, const slot *next) {
    if (!tracker_add_node(derived)) return false;
    if (next->nesting == NESTING_NONE) return tracker_add_uses(derived, &next->node->request, TRACK_ALL);
    unsigned step = next->nesting == NESTING_HEAD ? TRACK_FIND : TRACK_RECORD;
    for (uint32_t inner = next->first + 1; inner < next->last; inner++)
        if (!tracker_add_uses(derived, &nodes->slots.items[inner].node->request, step)) return false;
    return true;
}

bool outline_derive_edges(outline *nodes, tracker *derived) {
    for (size_t index = derived->edge_end.count; index < nodes->slots.count; index++) {
        if (!track_slot(derived, nodes, &nodes->slots.items[index])) return false;
        for (uint32_t e = tracker_edge_begin(derived, index); e < derived->edges.count; e++)
            nodes->slots.items[derived->edges.items[e]].has_successor = true;
    }
    return true;
}

bool outline_is_single_path(const outline *nodes, const tracker *derived) {
    for (uint32_t i = 1; i < nodes->slots.count; i++) {
        predecessors rest = predecessors_of(nodes, derived, i);
        for (uint32_t earlier = i; earlier != i - 1;)
            if (!next_predecessor(&rest, &earlier)) return false;
    }
    return !nodes->has_backward_link;
}

bool outline_has_path(const outline *nodes, const tracker *derived, uint32_t from, uint32_t to, bool *found) {
    *found = from == to;
    if (*found || !nodes->slots.items[from].has_successor || (from > to && !nodes->has_backward_link)) return true;
    index_table seen = {0};
    index_vector stack = {0};
    bool has_memory = vector_push(&stack, to);
    while (has_memory && stack.count && !*found) {
        predecessors rest = predecessors_of(nodes, derived, stack.items[--stack.count]);
        for (uint32_t earlier; has_memory && next_predecessor(&rest, &earlier);) {
            *found |= earlier == from;
            uint32_t *visits = table_at(&seen, earlier);
            has_memory = visits && (*visits != TABLE_NEW || vector_push(&stack, earlier));
            if (visits) *visits = 1;
        }
    }
    table_free(&seen);
    vector_free(&stack);
    return has_memory;
}

bool topology_of_outline(topology *made, const outline *nodes, const tracker *derived) {
    made->count = (uint32_t)nodes->slots.count;
    uint32_t *met_by = calloc(made->count + 1, sizeof *met_by);
    size_t most = derived->edges.count + nodes->links.count;
    bool has_memory = met_by && most < UINT32_MAX && vector_reserve(&made->edge_start, made->count + 1) &&
                      vector_reserve(&made->edges, most);
    for (uint32_t i = 0; has_memory && i < made->count; i++) {
        vector_put(&made->edge_start, (uint32_t)made->edges.count);
        predecessors rest = predecessors_of(nodes, derived, i);
        for (uint32_t earlier; next_predecessor(&rest, &earlier); met_by[earlier] = i + 1)
            if (met_by[earlier] != i + 1) vector_put(&made->edges, earlier);
    }
    if (has_memory) vector_put(&made->edge_start, (uint32_t)made->edges.count);
    free(met_by);
    return has_memory;
}

slc_status topology_sort(topology *of) {
    enum { UNSEEN, OPEN, DONE };
    struct visit {
        uint32_t state, edge, caller;
    } *visits = calloc(of->count + 1, sizeof *visits);
    slc_status status = visits && vector_reserve(&of->order, of->count) ? SLC_OK : fail_no_memory();
    for (uint32_t root = 0; !status && root < of->count; root++) {
        if (visits[root].state != UNSEEN) continue;
        visits[root] = (struct visit){OPEN, of->edge_start.items[root], of->count};
        for (uint32_t at = root; !status && at != of->count;) {
            if (visits[at].edge == of->edge_start.items[at + 1]) {
                visits[at].state = DONE;
                vector_put(&of->order, at);
                at = visits[at].caller;
                continue;
            }
            uint32_t earlier = of->edges.items[visits[at].edge++];
            if (visits[earlier].state == OPEN)
                status = fail(SLC_INVALID, "nodes %u and %u would be on a cycle", earlier, at);
            if (visits[earlier].state != UNSEEN) continue;
            visits[earlier] = (struct visit){OPEN, of->edge_start.items[earlier], at};
            at = earlier;
        }
    }
    free(visits);
    return status;
}

void topology_free(topology *unused) {
    vector_free(&unused->edge_start);
    vector_free(&unused->edges);
    vector_free(&unused->order);
}
