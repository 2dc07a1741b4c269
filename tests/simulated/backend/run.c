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

/* ---- Temporaries: their bytes are destroyed as soon as their spans allow, so that a wrong span shows ---- */

typedef struct doomed {
    char *start;
    size_t size;
    const sim_step *after;
} doomed;
typedef VECTOR(doomed) doomed_vector;

static _Atomic uint64_t destroyed; /* relaxed */

uint64_t simulated_temporaries(void) { return atomic_load_explicit(&destroyed, memory_order_relaxed); }

static char *address_of(const operation *of, const argument *given) {
    char *address;
    memcpy((void *)&address, of->data + given->offset, sizeof address);
    return address;
}

static bool is_within(const void *address, const doomed *bytes) {
    return (uintptr_t)address - (uintptr_t)bytes->start < bytes->size;
}

static bool touches(const operation *of, const doomed *bytes) {
    if (of->kind == OPERATION_FILL) return is_within(of->fill.to, bytes);
    if (of->kind == OPERATION_COPY) return is_within(of->copy.to, bytes) || is_within(of->copy.from, bytes);
    const argument *given = operation_arguments(of), *end = given + (of->kind ? of->argument_count : 0);
    while (given < end && (!argument_points_into(of, given, (uintptr_t)bytes->start, bytes->size) ||
                           (given->kind == SLC_ARG_BUFFER && !given->size)))
        given++;
    return given < end;
}

static void doom_temporaries(const sim_run *run, const sim_step *step, doomed_vector *all) {
    const operation *of = step->node->operation;
    for (const argument *given = operation_arguments(of), *end = given + of->argument_count; given < end; given++) {
        if (!given->span || step->index + given->span >= run->count) continue;
        REQUIRE(of->kind == OPERATION_LAUNCH && given->kind <= SLC_ARG_POINTER && given->size,
                "only a launch's buffer or temporary has a span");
        doomed bytes = {address_of(of, given), given->size, step};
        for (const sim_step *later = step; later < run->steps + run->count; later++)
            if (later->index - step->index <= given->span && touches(later->node->operation, &bytes))
                bytes.after = later;
        (void)vector_push(all, bytes);
    }
}

static void destroy_temporaries(const sim_step *ended, doomed_vector *all) {
    for (size_t i = all->count; i--;) {
        if (all->items[i].after != ended) continue;
        memset(all->items[i].start, 0xdd, all->items[i].size);
        atomic_fetch_add_explicit(&destroyed, 1, memory_order_relaxed);
        all->items[i] = all->items[--all->count];
    }
}

void sim_run_execute(sim_device *device, const sim_run *run) {
    scratch room = {0};
    doomed_vector temporaries = {0};
    bool has_spans = true; /* they count the nodes of the core's work, and not those of a fused form */
    for (size_t i = 0; i < run->count; i++) has_spans &= !run->steps[i].node->members.count;
    for (const sim_step *step = run->steps; step < run->steps + run->count && !device->is_lost; step++) {
        if (step->times) step->times->started = clock_now();
        slc_status status = execute(device, step->node, &room);
        if (status) sim_lose_device(device, status);
        if (step->times) step->times->ended = clock_now();
        if (has_spans) doom_temporaries(run, step, &temporaries);
        destroy_temporaries(step, &temporaries);
    }
    vector_free(&temporaries);
    free(room.memory);
}

void sim_run_free(sim_run *run) {
    if (!run) return;
    for (size_t i = 0; i < run->held.count; i++) atomic_fetch_sub_explicit(run->held.items[i], 1, memory_order_release);
    for (size_t i = 0; i < run->count; i++) sim_node_release(run->steps[i].node);
    vector_free(&run->held);
    free(run);
}
