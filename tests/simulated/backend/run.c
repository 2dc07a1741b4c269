/* A run counts itself as a user of every block and module that it names, from the call that adds it to a lane until
 * it has executed. That is how freeing one of them too early is detected. */
#include "backends/cpu/execute.h"
#include "device.h"

sim_run *sim_run_create(size_t capacity) { return calloc(1, sizeof(sim_run) + capacity * sizeof(sim_step)); }

slc_status sim_run_hold(sim_run *run, atomic_size_t *users) {
    if (!vector_push(&run->held, users)) return fail_no_memory();
    atomic_fetch_add_explicit(users, 1, memory_order_relaxed);
    return SLC_OK;
}

static slc_status hold_range(sim_run *run, sim_block *block, const void *start, size_t size) {
    if (!block) return SLC_OK;
    REQUIRE(size <= block->size - (size_t)((const char *)start - block->start),
            "an operation stays inside the memory that it names");
    return sim_run_hold(run, &block->users);
}

static slc_status hold_end(sim_device *device, sim_run *run, const void *start, size_t size, address_kind kind) {
    sim_block *block = sim_find_block(device, start);
    REQUIRE(kind == sim_kind_of(block), "a copy or fill names allocated memory, and gives its true address_kind");
    return hold_range(run, block, start, size);
}

static slc_status hold_arguments(sim_device *device, sim_run *run, const operation *of) {
    const argument *arguments = operation_arguments(of);
    slc_status status = SLC_OK;
    for (size_t i = 0; !status && i < of->argument_count; i++) {
        bool is_range = arguments[i].kind == SLC_ARG_BUFFER && arguments[i].size;
        if (!is_range && arguments[i].kind != SLC_ARG_POINTER) continue;
        const void *address;
        memcpy((void *)&address, of->data + arguments[i].offset, sizeof address);
        sim_block *block = sim_find_block(device, address);
        REQUIRE(block || !is_range, "a buffer argument lies in memory that is allocated on the device");
        status = hold_range(run, block, address, arguments[i].size);
    }
    return status;
}

static slc_status hold_memory(sim_device *device, sim_run *run, const operation *of) {
    if (of->kind == OPERATION_FILL) return hold_end(device, run, of->fill.to, of->fill.size, of->fill.to_kind);
    if (of->kind != OPERATION_COPY) return of->kind == OPERATION_NONE ? SLC_OK : hold_arguments(device, run, of);
    size_t gaps = of->copy.rows - 1, row = of->copy.row_size;
    slc_status status = hold_end(device, run, of->copy.to, gaps * of->copy.to_pitch + row, of->copy.to_kind);
    return status ? status : hold_end(device, run, of->copy.from, gaps * of->copy.from_pitch + row, of->copy.from_kind);
}

static slc_status hold_modules(sim_run *run, const sim_node *node) {
    if (!node->kernel) return SLC_OK;
    REQUIRE(!node->kernel->module->is_freed, "prepared work is not launched after its kernel's module has been freed");
    slc_status status = sim_run_hold(run, &node->kernel->module->users);
    for (size_t i = 0; !status && i < node->members.count; i++) status = hold_modules(run, node->members.items[i]);
    return status;
}

slc_status sim_run_add(sim_device *device, sim_run *run, sim_step step) {
    step.node->references++;
    run->steps[run->count++] = step;
    pthread_mutex_lock(&device->lock);
    slc_status status = hold_memory(device, run, step.node->operation);
    pthread_mutex_unlock(&device->lock);
    return status ? status : hold_modules(run, step.node);
}

static slc_status execute(sim_device *device, const sim_node *node, scratch *room) {
    if (node->operation->kind == OPERATION_NONE) return SLC_OK;
    slc_status status = sim_visit(device, SIMULATED_RUN);
    if (status) return status;
    if (node->members.count) return sim_execute_fused(device, node, room);
    if (node->operation->kind != OPERATION_TASK) return execute_whole((cpu_device *)device->cpu, node->operation, room);
    for (size_t i = 0; i < node->calls.count; i++) node->calls.items[i].function(node->calls.items[i].data);
    return SLC_OK;
}

void sim_run_execute(sim_device *device, const sim_run *run) {
    scratch room = {0};
    for (const sim_step *step = run->steps; step < run->steps + run->count && !device->is_lost; step++) {
        if (step->times) step->times->started = clock_now();
        slc_status status = execute(device, step->node, &room);
        if (status) sim_lose_device(device, status);
        if (step->times) step->times->ended = clock_now();
    }
    free(room.memory);
}

void sim_run_free(sim_run *run) {
    if (!run) return;
    for (size_t i = 0; i < run->held.count; i++) atomic_fetch_sub_explicit(run->held.items[i], 1, memory_order_release);
    for (size_t i = 0; i < run->count; i++) sim_node_release(run->steps[i].node);
    vector_free(&run->held);
    free(run);
}
