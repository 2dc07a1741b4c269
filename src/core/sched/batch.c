#include "core/sched/batch.h"

#include "base/hash.h"
#include "base/mix.h"
#include "core/objects/buffer.h"
#include "core/objects/event.h"
#include "core/objects/queue.h"
#include "core/replay/work.h"

#include <string.h>

batch *batch_create(lane *of) {
    batch *made = calloc(1, sizeof *made);
    if (!made) return NULL;
    made->lane = of;
    made->device = of->device;
    return made;
}

void batch_free(batch *unused) {
    if (unused->job.state) unused->device->table->pool->job_free(unused->job.state);
    void *arrays[] = {
        unused->job.work.nodes, unused->job.work.edge_start, unused->job.work.edges, unused->job.ended, unused->reach,
        unused->times,          unused->outside.items,       unused->stamps.items};
    for (size_t i = 0; i < sizeof arrays / sizeof *arrays; i++) free(arrays[i]);
    free(unused);
}

void batch_reset(batch *next) {
    next->job.work.count = 0;
    next->job.work.single_path = true;
    atomic_store_explicit(&next->job.watched, false, memory_order_relaxed);
    atomic_store_explicit(&next->first_watched, NONE_WATCHED, memory_order_relaxed);
    next->edge_bound = next->outside.count = next->stamps.count = 0;
    next->queue = NULL;
    next->signature = 0;
    next->length = next->counted = next->watch_count = 0;
    next->is_mixed = next->has_events = next->has_tasks = next->has_times = next->may_block = false;
    next->is_visible = next->is_known = next->is_handed_over = next->wakes_sleepers = false;
    next->job.times = NULL;
    next->fence = NULL;
    next->replay = NULL;
}

#define GROW(array, old_capacity, needed) vector_grow(&(array), &(size_t){old_capacity}, needed, sizeof *(array))

bool batch_grow(batch *open, const command *next) {
    work *nodes = &open->job.work;
    if (nodes->count == open->capacity) {
        size_t capacity = open->capacity ? 2 * open->capacity : 4;
        if (!GROW(nodes->nodes, 0, capacity) || !GROW(nodes->edge_start, 0, capacity + 1) ||
            !GROW(open->job.ended, 0, capacity) || !GROW(open->reach, 0, capacity) || !GROW(open->times, 0, capacity))
            return false;
        open->capacity = capacity;
    }
    size_t edges = open->edge_bound + next->edge_count;
    if (edges <= open->edge_capacity) return true;
    if (!GROW(nodes->edges, 0, 2 * edges)) return false;
    if (!device_has_lanes(open->device) && !vector_reserve(&open->outside, 2 * edges)) return false;
    open->edge_capacity = 2 * edges;
    return true;
}

static void note_lives(const batch *open, command *added) {
    request by = {added->kind, added->use_count, &added->operation, .uses = command_uses(added)};
    for (const use *each = by.uses; each < by.uses + by.use_count; each++) {
        slc_buffer *buffer = each->buffer;
        if (added->user.order < buffer->first_order || !each->region.size) continue;
        const command *from = ref_command(buffer->life_from);
        if (!from || from->batch != open) buffer->life = (life){0};
        life_note(&buffer->life, &by, each, open->length - 1);
        /* Only this life's uses are counted, since earlier ones may end before it has begun. */
        if (buffer->life.beginning && buffer->life.first == open->length - 1) buffer->life.uses = 1;
        if (buffer->life.uses == 1) buffer->life_from = command_ref(added);
    }
}

void batch_add(batch *open, command *next) {
    work *nodes = &open->job.work;
    if (nodes->count && nodes->single_path) {
        const command *previous = batch_command(open, nodes->count - 1);
        const edge *each = next->in;
        while (each && each->from != previous) each = each->next_in;
        nodes->single_path = each != NULL;
    }
    ASSERT(nodes->count < open->capacity && open->edge_bound + next->edge_count <= open->edge_capacity);
    next->batch = open;
    next->index = nodes->count;
    nodes->nodes[nodes->count++] = &next->operation;
    open->edge_bound += next->edge_count;
    open->length += next->length;
    if (open->device->native->fuser) note_lives(open, next);
    open->counted += next->is_counted * next->length;
    open->has_events |= next->ends_event;
    open->has_times |= next->started || next->ended;
    if (next->queue) {
        open->is_mixed |= open->queue && open->queue != next->queue;
        open->queue = next->queue;
    }
    const operation *added = &next->operation;
    open->signature = mix(open->signature, added->kind == OPERATION_LAUNCH ? added->launch.kernel->id : added->kind);
    if (added->kind == OPERATION_LAUNCH) return;
    if (added->kind == OPERATION_WORK) open->signature = mix(open->signature, next->shape);
    /* Patching a task means capturing it again, which costs more than calling it. So its values count as shape. */
    if (added->kind == OPERATION_TASK && device_has_lanes(open->device))
        open->signature = mix(open->signature, work_hash_values(added));
    open->has_tasks |= work_calls_back(added);
    open->may_block |= work_may_block(open->device, added);
}

/* Those inside are needed unless it is a single path; those that leave it, only by a pool. */
static void list_edges(batch *closing, bool lists_outside) {
    work *nodes = &closing->job.work;
    uint32_t count = 0, *starts = nodes->edge_start, *edges = nodes->edges, node_count = nodes->count;
    for (uint32_t i = 0; i < node_count; i++) {
        starts[i] = count;
        for (const edge *each = batch_command(closing, i)->in; each; each = each->next_in) {
            command *earlier = each->from;
            if (!earlier) continue;
            ASSERT(earlier->batch && (earlier->batch != closing || earlier->index < i));
            if (earlier->batch == closing)
                edges[count++] = earlier->index;
            else if (lists_outside)
                vector_put(&closing->outside, (job_edge){i, earlier->index, &earlier->batch->job});
        }
    }
    starts[node_count] = count;
}

void batch_seal(batch *closing) {
    work *nodes = &closing->job.work;
    bool is_for_pool = !device_has_lanes(closing->device);
    if (is_for_pool || !nodes->single_path) list_edges(closing, is_for_pool);
    if (!nodes->single_path) {
        if (!is_for_pool) work_drop_implied_edges(nodes, closing->reach); /* a pool does, for what repeats */
        closing->signature =
            hash_bytes(closing->signature, nodes->edges, nodes->edge_start[nodes->count] * sizeof *nodes->edges);
    }
    nodes->stamped = closing->has_times && !is_for_pool && closing->device->table->lanes->mark_nodes &&
                     nodes->single_path && nodes->count > 1 && nodes->count == closing->length;
    if (nodes->stamped) closing->signature = ~closing->signature;
    for (uint32_t i = 0; closing->has_events && !closing->is_visible && i < nodes->count; i++) {
        const command *each = batch_command(closing, i);
        if (each->queue && each->queue->flags & SLC_BATCH_EVENTS) continue; /* the fence is enough */
        for (const slc_event *event = each->ends_event ? each->event : NULL; event && !closing->is_visible;
             event = event->next)
            closing->is_visible = event_is_held_by_caller(event);
    }
}

/* A driver's batch is another thread's once it has closed. On a pool, a use that has ended is no longer counted, but
 * then the launch has run, and its mark is never read. */
void batch_end_life(const domain *held, slc_buffer *released) {
    const command *from = ref_command(released->life_from);
    const batch *its = from ? from->batch : NULL;
    if (!its || (its != its->lane->open && device_has_lanes(its->device))) return;
    /* It may also have users from earlier lives. */
    if (released->life.uses == released->users || its->lane->outstanding == held->outstanding)
        life_end(&released->life);
}

/* Its commands since the beginning are all in the batch if the latest is, since each follows the one before. */
void batch_end_pointer_life(const slc_queue *queue, uint64_t address) {
    const command *latest = ref_command(queue->gate);
    const batch *its = latest ? latest->batch : NULL;
    pointer_life ended;
    if (its && its == its->lane->open && pointer_life_find(its->job.work.nodes, latest->index + 1, address, &ended))
        pointer_life_mark(its->job.work.nodes, ended);
}
