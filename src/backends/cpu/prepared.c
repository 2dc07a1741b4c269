#include "backends/cpu/prepared.h"

#include <stdlib.h>

enum { WINDOW = 64 }; /* how far back an implied edge is noticed, which keeps this linear */

/* Gives the number of edges kept. Bit d of a node's `ancestors` stands for the node d + 1 before it. */
static uint32_t keep_needed_edges(const work *nodes, backend_prepared *made) {
    uint64_t ancestors[WINDOW];
    uint32_t kept = 0;
    for (uint32_t node = 0; node < nodes->count; node++) {
        const uint32_t *first = nodes->edges + nodes->edge_start[node],
                       *end = nodes->edges + nodes->edge_start[node + 1];
        uint64_t implied = 0, direct = 0;
        for (const uint32_t *edge = first; edge < end; edge++)
            if (node - *edge < WINDOW) implied |= ancestors[*edge % WINDOW] << (node - *edge);
        made->edge_start[node] = kept;
        for (const uint32_t *edge = first; edge < end; edge++) {
            uint64_t bit = node - *edge <= WINDOW ? (uint64_t)1 << (node - *edge - 1) : 0;
            if (!(implied & bit)) made->edges[kept++] = *edge;
            direct |= bit;
        }
        ancestors[node % WINDOW] = implied | direct;
        made->single_path &= !node || (direct & 1);
    }
    return kept;
}

slc_status cpu_prepare(backend_device *device, const work *nodes, backend_prepared **prepared) {
    (void)device;
    size_t count = nodes->count, times = nodes->timed ? count : 0;
    size_t numbers = nodes->single_path || !count ? 0 : count + 1 + nodes->edge_start[count];
    backend_prepared *made = calloc(1, sizeof *made + times * sizeof(slc_times) + numbers * sizeof(uint32_t));
    if (!made) return fail_no_memory();
    made->single_path = true;
    if (times) made->times = (slc_times *)(made + 1);
    if (numbers) {
        made->edge_start = (uint32_t *)((slc_times *)(made + 1) + times);
        made->edges = made->edge_start + count + 1;
        made->edge_start[count] = keep_needed_edges(nodes, made);
    }
    *prepared = made;
    return SLC_OK;
}

slc_status cpu_node_times(backend_prepared *prepared, uint32_t node, slc_times *times) {
    if (!prepared->times) return fail(SLC_INVALID, "the work was prepared without timing");
    times->started = prepared->times[node].started;
    times->ended = prepared->times[node].ended;
    return SLC_OK;
}

void cpu_prepared_free(backend_prepared *prepared) { free(prepared); }
