#include "backends/operation.h"

#include "base/arguments.h"

#include <stdlib.h>

work_block work_allocate(const work *shape, size_t owner_size, size_t count, size_t operations_size,
                         size_t extra_size) {
    size_t starts = shape->single_path ? 0 : shape->count + 1, edges = work_edge_count(shape);
    size_t header = round_up(owner_size, alignof(operation));
    work_block made = {.owner = malloc(header + operations_size + count * sizeof(operation *) + extra_size +
                                       (starts + edges) * sizeof(uint32_t)),
                       .nodes = *shape};
    if (!made.owner) return made;
    made.operations = (char *)made.owner + header;
    made.nodes.nodes = (operation **)(void *)(made.operations + operations_size);
    made.extra = (void *)(made.nodes.nodes + count);
    made.nodes.edge_start = (uint32_t *)(void *)((char *)made.extra + extra_size);
    made.nodes.edges = made.nodes.edge_start + starts;
    if (starts) memcpy(made.nodes.edge_start, shape->edge_start, starts * sizeof(uint32_t));
    if (edges) memcpy(made.nodes.edges, shape->edges, edges * sizeof(uint32_t));
    return made;
}

work_block work_copy(const work *from, size_t owner_size, size_t count, size_t extra_size) {
    size_t size = 0;
    for (size_t i = 0; i < count; i++) size += from->nodes[i]->size;
    work_block made = work_allocate(from, owner_size, count, size, extra_size);
    char *room = made.operations;
    for (size_t i = 0; made.owner && i < count; room += from->nodes[i++]->size) {
        made.nodes.nodes[i] = memset(room, 0, offsetof(operation, kind));
        operation_copy(made.nodes.nodes[i], from->nodes[i]);
    }
    return made;
}

void work_drop_implied_edges(work *nodes, uint64_t *reach) {
    uint32_t count = 0;
    for (uint32_t i = 0; i < nodes->count; i++) {
        uint32_t begin = nodes->edge_start[i], end = nodes->edge_start[i + 1];
        uint64_t implied = 0; /* bit d - 1 stands for the node d places back */
        for (uint32_t e = begin; e < end; e++)
            if (i - nodes->edges[e] < 64) implied |= reach[nodes->edges[e]] << (i - nodes->edges[e]);
        reach[i] = implied;
        nodes->edge_start[i] = count;
        for (uint32_t e = begin; e < end; e++) {
            uint32_t distance = i - nodes->edges[e];
            uint64_t bit = distance <= 64 ? UINT64_C(1) << (distance - 1) : 0;
            if (!(implied & bit)) nodes->edges[count++] = nodes->edges[e];
            reach[i] |= bit;
        }
    }
    nodes->edge_start[nodes->count] = count;
}
