#include "operations.h"

enum { EDGES_A_NODE = 8 };

gpu_rules rules_of_large_gpu(void) {
    return gpu_rules_for(&(gpu_properties){.units = UNITS, .unit_threads = UNIT_THREADS, .has_dependent_launch = true});
}

gpu_kernel *make_kernel(size_t block_size) {
    gpu_kernel *kernel = test_memory(sizeof *kernel);
    lang_kernel *checked = test_memory(sizeof *checked);
    checked->block_size = block_size;
    kernel->checked = block_size ? checked : NULL;
    kernel->module = test_memory(1);
    return kernel;
}

operation *make_operation(operation_kind kind) {
    operation *made = test_memory(sizeof *made);
    made->kind = kind;
    return made;
}

operation *make_launch(gpu_kernel *kernel, size_t items) {
    operation *made = make_operation(OPERATION_LAUNCH);
    made->launch = (__typeof__(made->launch)){&kernel->base, {items, 1, 1}, {0}, {GROUP, 1, 1}, 1, 0};
    return made;
}

operation *make_copy(address_kind to, address_kind from, size_t size) {
    operation *made = make_operation(OPERATION_COPY);
    made->copy = (__typeof__(made->copy)){.row_size = size, .rows = 1, .to_kind = to, .from_kind = from};
    return made;
}

work *make_work(uint32_t room) {
    work *made = test_memory(sizeof *made);
    made->nodes = test_memory(room * sizeof *made->nodes);
    made->edge_start = test_memory((room + 1) * sizeof *made->edge_start);
    made->edges = test_memory(room * sizeof *made->edges * EDGES_A_NODE);
    return made;
}

uint32_t add_node(work *to, operation *added) {
    to->nodes[to->count] = added;
    to->edge_start[to->count + 1] = to->edge_start[to->count];
    return to->count++;
}

void add_edge(work *to, uint32_t from) {
    for (uint32_t i = to->edge_start[to->count - 1]; i < to->edge_start[to->count]; i++)
        if (to->edges[i] == from) return;
    to->edges[to->edge_start[to->count]++] = from;
}
