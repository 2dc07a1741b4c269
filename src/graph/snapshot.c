#include "graph/snapshot.h"

#include "core/objects/buffer.h"
#include "core/replay/work.h"
#include "core/sched/lane.h"

#include <string.h>

typedef struct snapshot {
    partition partition;
    kept *loan;
} snapshot;

static void destroy(runnable *self) {
    snapshot *unused = CONTAINER(self, snapshot, partition.kept.runnable);
    prepared_release(unused->partition.prepared);
    kept_release(unused->loan);
    free(unused);
}

slc_status snapshot_note_addresses(const slc_plan *plan, stage *stretch) {
    if (!stretch->addresses) {
        stretch->addresses = calloc(stretch->footprint.count + 1, sizeof *stretch->addresses);
        if (!stretch->addresses) return fail_no_memory();
        stretch->has_changed = true;
    }
    for (size_t i = 0; i < stretch->footprint.count; i++) {
        char *address = stretch->footprint.items[i].buffer->replicas[plan->device->memory].address;
        stretch->has_changed |= address != stretch->addresses[i];
        stretch->addresses[i] = address;
    }
    return SLC_OK;
}

static const request *member(const slc_plan *plan, const stage *stretch, size_t index) {
    return &plan->outline.slots.items[stretch->members[index]].node->request;
}

/* On a single path, a node that only keeps order has none to keep. */
static bool is_left_out(const stage *stretch, const request *its, size_t index) {
    return stretch->single_path && its->operation->kind == OPERATION_NONE && index;
}

/* A buffer that only this stage's nodes keep holds nothing between replays, unless they read it before they write it.
 * One that was released after finalizing does, and an update could show that. A nested plan shares its nodes, so there
 * the counts say nothing. */
static void end_lives(const slc_plan *plan, const stage *stretch, life *lives) {
    for (size_t i = 0; !plan->outline.has_nesting && i < stretch->footprint.count; i++) {
        const slc_buffer *buffer = stretch->footprint.items[i].buffer;
        if (buffer->is_unseen && !lives[i].is_input && lives[i].uses == buffer->keepers) life_end(&lives[i]);
    }
}

static bool copy_operations(const slc_plan *plan, const stage *stretch, partition *into, char *room) {
    index_table places = {0}; /* in the footprint, by buffer */
    life *lives = calloc(stretch->footprint.count + 1, sizeof *lives);
    bool has_memory = lives != NULL, fuses = plan->device->native->fuser != NULL;
    for (uint32_t i = 0; has_memory && i < stretch->footprint.count; i++) {
        uint32_t *place = table_at(&places, (uintptr_t)stretch->footprint.items[i].buffer);
        if (place) *place = i;
        has_memory = place != NULL;
    }
    for (size_t i = 0; has_memory && i < stretch->count; i++) {
        const request *its = member(plan, stretch, i);
        if (is_left_out(stretch, its, i)) continue;
        operation *next = memcpy(room, its->operation, its->operation->size);
        room += next->size;
        into->nodes.nodes[into->nodes.count++] = next;
        request copy = {its->kind, its->use_count, next, .uses = its->uses};
        for (const use *each = its->uses; each < its->uses + its->use_count; each++) {
            if (!(each->flags & USE_ADDRESS)) continue;
            uint32_t place = *table_find(&places, (uintptr_t)each->buffer);
            if (each->slot) use_write_address(each, next, stretch->addresses[place]);
            if (fuses) life_note(&lives[place], &copy, each, into->nodes.count - 1);
        }
        if (next->kind == OPERATION_LAUNCH) continue;
        into->calls_back |= work_calls_back(next);
        into->may_block |= work_may_block(plan->device, next);
    }
    if (has_memory) end_lives(plan, stretch, lives);
    free(lives);
    table_free(&places);
    return has_memory;
}

static partition *create(const slc_plan *plan, const stage *stretch) {
    static _Atomic uint64_t last_serial;
    bool is_timed = plan->options.profiling;
    size_t count = stretch->count, operations_size = 0, times_size = is_timed ? count * sizeof(slc_times) : 0;
    for (size_t i = 0; i < count; i++) operations_size += member(plan, stretch, i)->operation->size;
    work shape = stage_edges(stretch);
    shape.single_path = stretch->single_path;
    shape.timed = is_timed;
    work_block room = work_allocate(&shape, sizeof(snapshot), count, operations_size, times_size);
    snapshot *made = room.owner;
    if (!made) return NULL;

    *made = (snapshot){{.kept = {.runnable.run = destroy, .references = 1},
                        .nodes = room.nodes,
                        .serial = atomic_fetch_add(&last_serial, 1) + 1},
                       kept_retain(&plan->loan->kept)};
    partition *part = &made->partition;
    part->nodes.count = 0; /* some may be left out */
    part->times = is_timed ? memset(room.extra, 0, times_size) : NULL;
    if (!copy_operations(plan, stretch, part, room.operations)) {
        kept_release(&part->kept);
        return NULL;
    }
    part->nodes.is_planned = true;
    part->lists = plan->options.lanes ? plan->options.lanes : part->calls_back ? LANE_WIDTH : 1;
    return part;
}

slc_status snapshot_renew(const slc_plan *plan, stage *stretch) {
    if (stretch->snapshot && !stretch->has_changed) return SLC_OK;
    slc_device *device = plan->device;
    partition *made = create(plan, stretch), *before = stretch->snapshot;
    if (!made) return fail_no_memory();
    if (before && before->prepared && !made->may_block && prepared_state_of(before->prepared) != PREPARED_REFUSED &&
        work_fits(device, &before->nodes, NULL, &made->nodes)) {
        made->prepared = before->prepared;
        atomic_fetch_add(&made->prepared->references, 1);
    } else if (device->table->prepare && !made->may_block) {
        made->prepared = prepared_create(device, &made->nodes); /* with no memory for it, the nodes go one by one */
        if (made->prepared && !device_has_lanes(device)) prepared_build(made->prepared, &made->nodes);
    }
    if (before) kept_release_later(plan->handle.context, &before->kept);
    stretch->snapshot = made;
    stretch->has_changed = false;
    return SLC_OK;
}
