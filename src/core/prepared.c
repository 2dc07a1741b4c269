#include "core/prepared.h"

#include <limits.h>
#include <string.h>

enum { COMPARED_FROM = offsetof(operation, kind) };

static const char *compared(const operation *of) { return (const char *)of + COMPARED_FROM; }

static void copy_operation(operation *to, const operation *from) {
    memcpy((char *)to + COMPARED_FROM, compared(from), from->size - COMPARED_FROM);
}

static size_t edge_count(const work *of) { return of->single_path ? 0 : of->edge_start[of->count]; }

prepared *prepared_create(slc_device *device, const work *nodes) {
    /* A pool is given each job's own operations, so only the edges matter to it. */
    size_t count = device_has_lanes(device) ? nodes->count : 0, operations_size = 0;
    for (size_t i = 0; i < count; i++) operations_size += nodes->nodes[i]->size;
    size_t starts = nodes->single_path ? 0 : nodes->count + 1, header = (sizeof(prepared) + 15) / 16 * 16;
    prepared *made = malloc(header + operations_size + count * (sizeof(operation *) + sizeof(uint64_t)) +
                            (starts + edge_count(nodes)) * sizeof(uint32_t));
    if (!made) return NULL;
    char *room = (char *)made + header;
    *made = (prepared){.references = 1, .device = device, .nodes = *nodes};
    made->nodes.nodes = (operation **)(void *)(room + operations_size);
    made->kernel_ids = (uint64_t *)(made->nodes.nodes + count);
    made->nodes.edge_start = (uint32_t *)(made->kernel_ids + count);
    made->nodes.edges = made->nodes.edge_start + starts;
    if (starts) memcpy(made->nodes.edge_start, nodes->edge_start, starts * sizeof(uint32_t));
    if (edge_count(nodes)) memcpy(made->nodes.edges, nodes->edges, edge_count(nodes) * sizeof(uint32_t));
    for (size_t i = 0; i < count; i++) {
        const operation *from = nodes->nodes[i];
        made->nodes.nodes[i] = memset(room, 0, COMPARED_FROM);
        copy_operation(made->nodes.nodes[i], from);
        made->kernel_ids[i] = from->kind == OPERATION_LAUNCH ? from->launch.kernel->id : 0;
        room += from->size;
    }
    return made;
}

static void destroy(chore *self) {
    prepared *unused = CONTAINER(self, prepared, chore);
    if (unused->native) unused->device->table->prepared_free(unused->native);
    free(unused);
}

void prepared_release(prepared *shared) {
    if (!shared || atomic_fetch_sub(&shared->references, 1) != 1) return;
    shared->chore.run = destroy;
    if (shared->native && device_has_lanes(shared->device))
        workers_post(&shared->device->handle.context->chores, &shared->chore);
    else
        destroy(&shared->chore);
}

void prepared_build(prepared *unbuilt, const work *nodes) {
    slc_device *device = unbuilt->device;
    for (size_t i = 0; nodes != &unbuilt->nodes && device_has_lanes(device) && i < nodes->count; i++)
        copy_operation(unbuilt->nodes.nodes[i], nodes->nodes[i]);
    backend_prepared *native = NULL;
    slc_status status = device->table->prepare(device->native, nodes, &native);
    if (!status) unbuilt->native = native;
    atomic_store_explicit(&unbuilt->state, status ? PREPARED_REFUSED : PREPARED_READY, memory_order_release);
}

static void build(chore *self) {
    prepared *unbuilt = CONTAINER(self, prepared, chore);
    slc_context *context = unbuilt->device->handle.context;
    prepared_build(unbuilt, &unbuilt->nodes);
    prepared_release(unbuilt);
    if (atomic_fetch_sub(&context->builds, 1) == 1) word_wake(&context->builds, INT_MAX);
}

void prepared_build_in_background(prepared *unbuilt) {
    slc_context *context = unbuilt->device->handle.context;
    atomic_store_explicit(&unbuilt->state, PREPARED_BUILDING, memory_order_relaxed);
    atomic_fetch_add(&unbuilt->references, 1);
    atomic_fetch_add(&context->builds, 1);
    unbuilt->chore.run = build;
    workers_post(&context->chores, &unbuilt->chore);
}

static bool same_layout(const operation *a, const operation *b) {
    for (size_t i = 0; i < a->argument_count; i++) {
        const argument *first = &operation_arguments(a)[i], *second = &operation_arguments(b)[i];
        if (first->offset != second->offset) return false;
        /* A buffer is as good as a pointer, and a scalar as its bytes. */
        bool is_address = first->kind <= SLC_ARG_POINTER;
        if (is_address
                ? second->kind > SLC_ARG_POINTER
                : first->size != second->size || (first->kind == SLC_ARG_LOCAL) != (second->kind == SLC_ARG_LOCAL))
            return false;
    }
    return true;
}

static bool same_shape(const operation *held, uint64_t kernel_id, const operation *next) {
    if (held->kind != next->kind || held->size != next->size || held->argument_count != next->argument_count)
        return false;
    switch (next->kind) {
    case OPERATION_LAUNCH:
        return kernel_id == next->launch.kernel->id && held->launch.local_size == next->launch.local_size &&
               !memcmp(held->launch.group, next->launch.group, sizeof next->launch.group) && same_layout(held, next);
    case OPERATION_COPY:
        return held->copy.to_kind == next->copy.to_kind && held->copy.from_kind == next->copy.from_kind &&
               held->copy.aliased == next->copy.aliased;
    case OPERATION_FILL:
        return held->fill.to_kind == next->fill.to_kind && held->fill.pattern_size == next->fill.pattern_size;
    case OPERATION_TASK:
        return held->task.function == next->task.function && held->capturable == next->capturable &&
               same_layout(held, next);
    default: return true;
    }
}

bool prepared_fits(const prepared *candidate, const work *nodes) {
    const work *held = &candidate->nodes;
    if (held->count != nodes->count || held->single_path != nodes->single_path || held->timed != nodes->timed)
        return false;
    if (!held->single_path &&
        (memcmp(held->edge_start, nodes->edge_start, (held->count + 1) * sizeof(uint32_t)) ||
         (edge_count(held) && memcmp(held->edges, nodes->edges, edge_count(held) * sizeof(uint32_t)))))
        return false;
    for (size_t i = 0; device_has_lanes(candidate->device) && i < held->count; i++)
        if (!same_shape(held->nodes[i], candidate->kernel_ids[i], nodes->nodes[i])) return false;
    return true;
}

bool prepared_launch(prepared *ready, backend_lane *on, const work *nodes, uint64_t serial) {
    const backend *table = ready->device->table;
    slc_status status = SLC_OK;
    for (uint32_t i = 0; !status && (!serial || serial != ready->serial) && i < nodes->count; i++) {
        operation *held = ready->nodes.nodes[i];
        const operation *next = nodes->nodes[i];
        if (next->kind == OPERATION_NONE || !memcmp(compared(held), compared(next), next->size - COMPARED_FROM))
            continue;
        status = table->patch(ready->native, i, next);
        copy_operation(held, next);
    }
    ready->serial = serial;
    if (!status) status = table->launch(on, ready->native);
    if (status) atomic_store_explicit(&ready->state, PREPARED_REFUSED, memory_order_relaxed);
    return !status;
}
