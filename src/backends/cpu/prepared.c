#include "backends/cpu/prepared.h"

#include <stdlib.h>
#include <string.h>

static bool copy_needed_edges(const work *nodes, backend_prepared *made) {
    uint64_t *scratch = malloc(nodes->count * sizeof *scratch);
    if (!scratch) return false;
    memcpy(made->edge_start, nodes->edge_start, (nodes->count + 1) * sizeof(uint32_t));
    if (nodes->edge_start[nodes->count])
        memcpy(made->edges, nodes->edges, nodes->edge_start[nodes->count] * sizeof(uint32_t));
    work_drop_implied_edges(&(work){.edge_start = made->edge_start, .edges = made->edges, .count = nodes->count},
                            scratch);
    free(scratch);
    return true;
}

slc_status cpu_prepare(backend_device *device, const work *nodes, backend_prepared **prepared) {
    (void)device;
    size_t count = nodes->count, times = nodes->timed ? count : 0;
    size_t numbers = nodes->single_path || !count ? 0 : count + 1 + nodes->edge_start[count];
    backend_prepared *made = calloc(1, sizeof *made + times * sizeof(slc_times) + numbers * sizeof(uint32_t));
    if (!made) return fail_no_memory();
    if (times) made->times = (slc_times *)(made + 1);
    if (numbers) {
        made->edge_start = (uint32_t *)((slc_times *)(made + 1) + times);
        made->edges = made->edge_start + count + 1;
    }
    if (numbers && !copy_needed_edges(nodes, made)) {
        free(made);
        return fail_no_memory();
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
