#include "core/replay/work.h"

#include "base/arguments.h"
#include "core/replay/prepared.h"

bool work_calls_back(const operation *next) {
    return next->kind == OPERATION_TASK || (next->kind == OPERATION_WORK && partition_of(next)->calls_back);
}

bool work_may_block(const slc_device *device, const operation *next) {
    if (next->kind == OPERATION_WORK) return partition_of(next)->may_block;
    const lane_table *lanes = device->table->lanes;
    return next->kind != OPERATION_NONE && lanes && lanes->blocks && lanes->blocks(next);
}

bool work_is_single_path(const work *nodes) {
    for (uint32_t i = 1; i < nodes->count; i++) {
        uint32_t e = nodes->edge_start[i];
        while (e < nodes->edge_start[i + 1] && nodes->edges[e] != i - 1) e++;
        if (e == nodes->edge_start[i + 1]) return false;
    }
    return true;
}

uint32_t work_spread(const work *nodes, uint32_t most, uint8_t *list_of) {
    uint32_t last[MAX_LISTS], used = 0; /* each list's last node */
    for (uint32_t i = 0; i < nodes->count; i++) {
        /* Straight after the latest predecessor that ends a list; else on a new list; else on the stalest. */
        uint32_t chosen = most;
        for (uint32_t e = nodes->edge_start[i]; e < nodes->edge_start[i + 1]; e++) {
            uint32_t earlier = nodes->edges[e], its = list_of[earlier];
            if (last[its] == earlier && (chosen == most || earlier > last[chosen])) chosen = its;
        }
        if (chosen == most && used < most) chosen = used++;
        if (chosen == most) {
            chosen = 0;
            for (uint32_t other = 1; other < used; other++)
                if (last[other] < last[chosen]) chosen = other;
        }
        list_of[i] = (uint8_t)chosen;
        last[chosen] = i;
    }
    return used;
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

static bool same_shape(const slc_device *device, const operation *held, const uint64_t *kernel_id,
                       const operation *next) {
    if (held->kind != next->kind || held->size != next->size || held->argument_count != next->argument_count)
        return false;
    switch (next->kind) {
    case OPERATION_LAUNCH:
        return (kernel_id ? *kernel_id : held->launch.kernel->id) == next->launch.kernel->id &&
               held->launch.local_size == next->launch.local_size &&
               !memcmp(held->launch.group, next->launch.group, sizeof next->launch.group) && same_layout(held, next);
    case OPERATION_COPY:
        return held->copy.to_kind == next->copy.to_kind && held->copy.from_kind == next->copy.from_kind &&
               held->copy.aliased == next->copy.aliased;
    case OPERATION_FILL:
        return held->fill.to_kind == next->fill.to_kind && held->fill.pattern_size == next->fill.pattern_size;
    case OPERATION_TASK:
        return held->task.function == next->task.function && held->capturable == next->capturable &&
               same_layout(held, next);
    case OPERATION_WORK:
        return held->work.nodes == next->work.nodes ||
               work_fits(device, held->work.nodes, partition_of(held)->kernel_ids, next->work.nodes);
    default: return true;
    }
}

bool work_fits(const slc_device *device, const work *held, const uint64_t *kernel_ids, const work *nodes) {
    if (held->count != nodes->count || held->single_path != nodes->single_path || held->timed != nodes->timed ||
        held->stamped != nodes->stamped)
        return false;
    if (!held->single_path &&
        (memcmp(held->edge_start, nodes->edge_start, (held->count + 1) * sizeof(uint32_t)) != 0 ||
         (work_edge_count(held) && memcmp(held->edges, nodes->edges, work_edge_count(held) * sizeof(uint32_t)) != 0)))
        return false;
    for (size_t i = 0; device_has_lanes(device) && i < held->count; i++)
        if (!same_shape(device, held->nodes[i], kernel_ids ? &kernel_ids[i] : NULL, nodes->nodes[i])) return false;
    return true;
}
