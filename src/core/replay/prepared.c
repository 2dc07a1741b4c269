#include "core/replay/prepared.h"

#include "core/replay/work.h"

prepared *prepared_create(slc_device *device, const work *nodes) {
    /* A pool is given each job's own operations, so only the edges matter to it. */
    size_t count = device_has_lanes(device) ? nodes->count : 0;
    work_block block = work_copy(nodes, sizeof(prepared), count, count * sizeof(uint64_t));
    prepared *made = block.owner;
    if (!made) return NULL;
    *made = (prepared){.references = 1,
                       .device = device,
                       .nodes = block.nodes,
                       .kernel_ids = block.extra,
                       .length = work_length(nodes)};
    for (size_t i = 0; i < count; i++) {
        const operation *from = nodes->nodes[i];
        made->kernel_ids[i] = from->kind == OPERATION_LAUNCH ? from->launch.kernel->id : 0;
        if (from->kind == OPERATION_WORK) kept_retain(&partition_of(from)->kept);
    }
    return made;
}

static void destroy(runnable *self) {
    prepared *unused = CONTAINER(self, prepared, runnable);
    fused_form_release(unused->fused);
    if (unused->native) unused->device->table->prepared_free(unused->native);
    for (size_t i = 0; device_has_lanes(unused->device) && i < unused->nodes.count; i++)
        if (unused->nodes.nodes[i]->kind == OPERATION_WORK) kept_release(&partition_of(unused->nodes.nodes[i])->kept);
    free(unused);
}

void prepared_release(prepared *shared) {
    if (!shared || atomic_fetch_sub(&shared->references, 1) != 1) return;
    shared->runnable.run = destroy;
    if (shared->native && device_has_lanes(shared->device))
        workers_post(&shared->device->handle.context->background, &shared->runnable);
    else
        destroy(&shared->runnable);
}

void prepared_build(prepared *unbuilt, const work *nodes) {
    slc_device *device = unbuilt->device;
    for (size_t i = 0; nodes != &unbuilt->nodes && device_has_lanes(device) && i < nodes->count; i++)
        operation_copy(unbuilt->nodes.nodes[i], nodes->nodes[i]);
    backend_prepared *native = NULL;
    work flat;
    bool has_nested = unbuilt->length != nodes->count;
    slc_status status = !has_nested || work_flatten(nodes, &flat) ? SLC_OK : fail_no_memory();
    if (!status) {
        status = device->table->prepare(device->native, has_nested ? &flat : nodes, &native);
        if (!status) unbuilt->fused = fused_form_create(device->native, has_nested ? &flat : nodes, native);
        if (has_nested) free((void *)flat.nodes);
    }
    if (!status) unbuilt->native = native;
    atomic_store_explicit(&unbuilt->state, status ? PREPARED_REFUSED : PREPARED_READY, memory_order_release);
}

static void build(runnable *self) {
    prepared *unbuilt = CONTAINER(self, prepared, runnable);
    slc_context *context = unbuilt->device->handle.context;
    prepared_build(unbuilt, &unbuilt->nodes);
    prepared_release(unbuilt);
    wait_group_done(&context->builds);
}

void prepared_build_in_background(prepared *unbuilt) {
    slc_context *context = unbuilt->device->handle.context;
    atomic_store_explicit(&unbuilt->state, PREPARED_BUILDING, memory_order_relaxed);
    atomic_fetch_add(&unbuilt->references, 1);
    wait_group_add(&context->builds);
    unbuilt->runnable.run = build;
    workers_post(&context->background, &unbuilt->runnable);
}

bool prepared_fits(const prepared *candidate, const work *nodes) {
    return work_fits(candidate->device, &candidate->nodes, candidate->kernel_ids, nodes);
}

static bool differs(const operation *held, const operation *next) {
    return next->kind != OPERATION_NONE && !operation_equals(held, next);
}

static slc_status patch(prepared *ready, uint32_t node, const operation *next) {
    ready->patched++;
    if (!ready->fused) return ready->device->table->lanes->patch(ready->native, node, next);
    fused_form_patch(ready->fused, node, next);
    return SLC_OK;
}

/* Patches nested work to other work of the same shapes. `first` is its first node in the driver's form. */
static slc_status patch_nested(prepared *ready, uint32_t first, const operation *held, const operation *next) {
    const work *before = held->work.nodes, *after = next->work.nodes;
    slc_status status = SLC_OK;
    for (uint32_t i = 0; !status && i < after->count; i++)
        if (differs(before->nodes[i], after->nodes[i])) status = patch(ready, first + i, after->nodes[i]);
    kept_retain(&partition_of(next)->kept);
    kept_release(&partition_of(held)->kept);
    return status;
}

bool prepared_launch(prepared *ready, backend_lane *on, const work *nodes, uint64_t serial) {
    slc_status status = SLC_OK;
    ready->patched = 0;
    uint32_t count = !serial || serial != ready->serial ? nodes->count : 0;
    for (uint32_t i = 0, flat_index = 0; !status && i < count; flat_index += operation_length(nodes->nodes[i++])) {
        operation *held = ready->nodes.nodes[i];
        const operation *next = nodes->nodes[i];
        if (!differs(held, next)) continue;
        status =
            next->kind == OPERATION_WORK ? patch_nested(ready, flat_index, held, next) : patch(ready, flat_index, next);
        operation_copy(held, next);
    }
    ready->serial = serial;
    if (!status)
        status =
            ready->fused ? fused_form_launch(ready->fused, on) : ready->device->table->lanes->launch(on, ready->native);
    if (status) atomic_store_explicit(&ready->state, PREPARED_REFUSED, memory_order_relaxed);
    return !status;
}
