#include "rig.h"

#include <sched.h>

static void close_device(void *device) { cpu_backend.close(device); }
static void free_module(void *module) { cpu_backend.module_free(module); }
static void free_state(void *made) { cpu_backend.pool->job_free(((rig_job *)made)->job.state); }

backend_device *rig_device(uint32_t threads) {
    backend_device *devices[BACKEND_MAX_DEVICES];
    size_t count;
    CHECK(!cpu_backend.discover(&(backend_options){.cpu_threads = threads}, devices, &count));
    test_defer(close_device, devices[0]);
    return devices[0];
}

backend_kernel *rig_kernel(backend_device *device, slc_function *function) {
    backend_module *module;
    backend_kernel *kernel;
    CHECK(!cpu_backend.pool->build_function(device, function, &module));
    test_defer(free_module, module);
    CHECK(!cpu_backend.kernel(module, "", NULL, &kernel));
    return kernel;
}

void rig_claim_cost(backend_kernel *kernel, size_t items, float nanoseconds) {
    atomic_store(&cost_for(&((cpu_kernel *)kernel)->costs, items)->per_item, nanoseconds / (float)items);
}

operation *rig_operation(operation_kind kind, void *data) {
    operation *made = test_memory(sizeof *made + 16 + sizeof(argument));
    made->kind = kind;
    made->argument_count = 1;
    made->block_size = 16;
    memcpy(made->data, &data, sizeof data);
    memcpy(made->data + 16, &(argument){.kind = SLC_ARG_POINTER}, sizeof(argument));
    return made;
}

operation *rig_launch(backend_kernel *kernel, size_t items, void *data) {
    operation *made = rig_operation(OPERATION_LAUNCH, data);
    made->launch.kernel = kernel;
    made->launch.dimensions = 1;
    for (size_t i = 0; i < 3; i++) {
        made->launch.size[i] = i ? 1 : items;
        made->launch.group[i] = 1;
    }
    return made;
}

static void take_report(job *source, bool last) {
    rig_job *own = (rig_job *)source;
    CHECK(!own->finished);
    for (uint32_t i = 0; last && i < source->work.count; i++) CHECK(own->ended[i]);
    atomic_fetch_add(last ? &own->finished : &own->reports, 1);
}

static void take_failure(job *source, uint32_t node, slc_status status) {
    rig_job *own = (rig_job *)source;
    CHECK_EQ(status, SLC_TASK_FAILED);
    CHECK(!own->ended[node]);
    own->failed_node = node;
    own->failures++;
}

rig_job *rig_job_create(void) {
    rig_job *made = test_memory(sizeof *made);
    made->job.work = (work){.nodes = made->nodes, .edge_start = made->edge_start, .edges = made->edges};
    made->job.outside = made->outside;
    made->job.ended = made->ended;
    made->job.report = take_report;
    made->job.fail = take_failure;
    test_defer(free_state, made);
    return made;
}

uint32_t rig_add(rig_job *to, operation *node) {
    uint32_t index = to->job.work.count++;
    CHECK_LT(index, RIG_MAX_NODES);
    to->nodes[index] = node;
    to->edge_start[index + 1] = to->edge_start[index];
    return index;
}

void rig_follow(rig_job *later, rig_job *earlier, uint32_t earlier_node) {
    uint32_t node = later->job.work.count - 1;
    if (later != earlier) {
        later->outside[later->job.outside_count++] = (job_edge){node, earlier_node, &earlier->job};
        return;
    }
    for (uint32_t i = later->edge_start[node]; i < later->edge_start[node + 1]; i++)
        if (later->edges[i] == earlier_node) return;
    later->edges[later->edge_start[node + 1]++] = earlier_node;
}

void rig_schedule(backend_device *device, rig_job *next) { CHECK(!cpu_backend.pool->schedule(device, &next->job)); }

void rig_await(_Atomic uint32_t *count, uint32_t least) {
    for (uint64_t start = test_now(); *count < least; sched_yield())
        if (test_now() - start > 20000000000) FAIL("the count is still %u, not %u", (unsigned)*count, least);
}

void rig_wait(rig_job *awaited) { rig_await(&awaited->finished, 1); }

void rig_help(backend_device *device, rig_job *awaited, const void *token) {
    while (!cpu_backend.pool->help(device, token, &awaited->finished, 0)) sched_yield();
}
