/* Flattens work that has other work nested among its nodes, since back ends prepare only flat work. */
#include "core/replay/work.h"

typedef struct flattening {
    VECTOR(uint32_t) edges;
    VECTOR(uint32_t) ends; /* the flat nodes that nothing in the same outer node follows */
    uint32_t *ends_start;  /* in those, for each outer node */
    bool *is_followed;     /* for each flat node */
} flattening;

uint32_t work_length(const work *nodes) {
    uint32_t length = 0;
    for (uint32_t i = 0; i < nodes->count; i++) length += operation_length(nodes->nodes[i]);
    return length;
}

static bool follow_outer(flattening *state, const work *outer, uint32_t node) {
    for (uint32_t k = 0; k < work_count_before(outer, node); k++) {
        uint32_t earlier = work_node_before(outer, node, k);
        for (uint32_t end = state->ends_start[earlier]; end < state->ends_start[earlier + 1]; end++)
            if (!vector_push(&state->edges, state->ends.items[end])) return false;
    }
    return true;
}

static bool add_node(flattening *state, const work *outer, uint32_t node, work *flat) {
    const work alone = {.nodes = &outer->nodes[node], .count = 1, .single_path = true};
    const work *inner = outer->nodes[node]->kind == OPERATION_WORK ? outer->nodes[node]->work.nodes : &alone;
    uint32_t first = flat->count;
    flat->single_path &= inner->single_path;
    for (uint32_t i = 0; i < inner->count; i++) {
        flat->edge_start[flat->count] = (uint32_t)state->edges.count;
        flat->nodes[flat->count++] = inner->nodes[i];
        if (!work_count_before(inner, i) && !follow_outer(state, outer, node)) return false;
        for (uint32_t k = 0; k < work_count_before(inner, i); k++) {
            if (!vector_push(&state->edges, first + work_node_before(inner, i, k))) return false;
            state->is_followed[vector_last(&state->edges)] = true;
        }
    }
    for (uint32_t i = first; i < flat->count; i++)
        if (!state->is_followed[i] && !vector_push(&state->ends, i)) return false;
    state->ends_start[node + 1] = (uint32_t)state->ends.count;
    return true;
}

/* Puts the edges at the end of the block that has the nodes and their starts. */
static bool take_edges(const flattening *state, work *flat, size_t block_size) {
    flat->edge_start[flat->count] = (uint32_t)state->edges.count;
    operation **block = realloc((void *)flat->nodes, block_size + state->edges.count * sizeof(uint32_t));
    if (!block) return false;
    flat->nodes = block;
    flat->edge_start = (uint32_t *)(void *)(block + flat->count);
    flat->edges = flat->edge_start + flat->count + 1;
    if (state->edges.count) memcpy(flat->edges, state->edges.items, state->edges.count * sizeof(uint32_t));
    return true;
}

bool work_flatten(const work *nodes, work *flat) {
    size_t length = work_length(nodes), block_size = length * sizeof(operation *) + (length + 1) * sizeof(uint32_t);
    *flat = (work){.nodes = malloc(block_size),
                   .single_path = nodes->single_path,
                   .changes = nodes->changes,
                   .is_awaited = nodes->is_awaited};
    flattening state = {.ends_start = calloc(nodes->count + 1, sizeof(uint32_t)),
                        .is_followed = calloc(length + 1, sizeof(bool))};
    bool has_memory = flat->nodes && state.ends_start && state.is_followed;
    if (has_memory) flat->edge_start = (uint32_t *)(void *)(flat->nodes + length);
    for (uint32_t i = 0; has_memory && i < nodes->count; i++) has_memory = add_node(&state, nodes, i, flat);
    has_memory = has_memory && take_edges(&state, flat, block_size);
    if (!has_memory) free((void *)flat->nodes);
    vector_free(&state.edges);
    vector_free(&state.ends);
    free(state.ends_start);
    free(state.is_followed);
    return has_memory;
}
