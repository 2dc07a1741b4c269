#include "backends/operation.h"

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
