#include "core/submit/sequence.h"

#include "base/arguments.h"
#include "core/objects/queue.h"
#include "core/place/place.h"
#include "core/replay/period.h"
#include "core/replay/work.h"

sequence *sequence_create(const slc_queue *queue, uint64_t opening_hash, bool may_vary) {
    sequence *made = malloc(sizeof *made);
    if (made)
        *made = (sequence){queue->device, queue->flags & SLC_IN_ORDER, may_vary, .has_changed = true,
                           .opening = opening_hash};
    return made;
}

static void drop_snapshots(sequence *of) {
    for (size_t i = 0; i < SEQUENCE_SNAPSHOTS && of->snapshots[i]; of->snapshots[i++] = NULL)
        kept_release(&of->snapshots[i]->kept);
    of->has_changed = true;
}

void sequence_free(sequence *unused) {
    if (!unused) return;
    drop_snapshots(unused);
    void *arrays[] = {unused->guards.items,    unused->calls.items, unused->launches.items,   unused->buffers.items,
                      unused->footprint.items, unused->nodes.nodes, unused->nodes.edge_start, unused->nodes.edges,
                      unused->numbers.items,   unused->lives.items};
    for (size_t i = 0; i < sizeof arrays / sizeof *arrays; i++) free(arrays[i]);
    free(unused);
}

static use *uses_of(operation *launch) { return (use *)(void *)((char *)launch + launch->size); }

static size_t launch_size(const operation *launch, size_t use_count) {
    return launch->size + round_up(use_count * sizeof(use), alignof(operation));
}

request sequence_request(const sequence *sealed, uint32_t index) {
    const guard *its = &sealed->guards.items[index];
    operation *launch = sealed->nodes.nodes[index];
    return (request){COMMAND_LAUNCH,  its->use_count,      launch,
                     uses_of(launch), .shape = its->shape, .was_deferred = true};
}

bool sequence_args_match(const sequence *sealed, uint32_t index, const slc_arg *args) {
    const operation *launch = sealed->nodes.nodes[index];
    const slc_arg *was = guard_call(sealed, &sealed->guards.items[index])->args;
    for (size_t i = 0; i < launch->argument_count; i++) {
        const slc_arg *given = &args[i];
        bool matches =
            was[i].kind != SLC_ARG_BYTES
                ? args_are_equal(given, &was[i], 1)
                : given->kind == SLC_ARG_BYTES && !given->access && given->size == was[i].size &&
                      given->value.pointer &&
                      !memcmp(given->value.pointer, launch->data + operation_arguments(launch)[i].offset, given->size);
        if (!matches) return false;
    }
    return true;
}

/* ---- Recording ---- */

/* Gives the guard a copy of the call, which is an earlier guard's if that has the same. */
static bool copy_call(sequence *open, guard *made, const launch_call *call) {
    size_t size = sizeof(call_copy) + call->count * sizeof(slc_arg);
    if (!vector_reserve(&open->calls, size)) return false;
    made->call = (uint32_t)open->calls.count;
    call_copy *copy = (call_copy *)guard_call(open, made);
    copy->range = *call->range;
    for (size_t i = 0; i < call->count; i++) {
        memcpy(&copy->args[i], &call->args[i], sizeof(slc_arg));
        made->has_bytes |= call->args[i].kind == SLC_ARG_BYTES;
    }
    for (size_t back = 1; back <= open->guards.count && back <= SEQUENCE_SHARING_REACH; back++) {
        const guard *earlier = &open->guards.items[open->guards.count - back];
        if (earlier->hash != made->hash || earlier->argument_count != call->count ||
            memcmp(guard_call(open, earlier), copy, size) != 0)
            continue;
        made->call = earlier->call;
        return true;
    }
    open->calls.count += size;
    return true;
}

bool sequence_add(sequence *open, const launch_call *call, command *accepted, uint64_t hash, uint64_t shape) {
    size_t size = launch_size(&accepted->operation, accepted->use_count);
    guard made = {call->kernel_id, hash, shape, .argument_count = (uint16_t)call->count,
                  .use_count = (uint16_t)accepted->use_count};
    if (!copy_call(open, &made, call) || !vector_push(&open->guards, made) || !vector_reserve(&open->launches, size))
        return false;
    operation *copy = memset(open->launches.items + open->launches.count, 0, offsetof(operation, kind));
    operation_copy(copy, &accepted->operation);
    memcpy(uses_of(copy), command_uses(accepted), accepted->use_count * sizeof(use));
    open->launches.count += size;
    open->window = period_roll(open->window, hash, 1);
    open->shape = mix(open->shape, shape);
    return true;
}

/* Gives false also if a buffer had another address in an earlier launch. */
static bool record_buffers(sequence *open, tracker *order, const request *launch) {
    for (const use *each = launch->uses; each < launch->uses + launch->use_count; each++) {
        slc_buffer *its = each->buffer;
        recorded_buffer met = {its, its->size, .wrapped_address = its->wrapped_address,
                               .is_read_only = its->is_read_only};
        memcpy(&met.address, (const char *)launch->operation + each->slot, sizeof met.address);
        met.address -= each->region.offset;
        uint32_t number = tracker_buffer_number(order, each->buffer);
        if (number == open->buffers.count && !vector_push(&open->buffers, met)) return false;
        if (number >= open->buffers.count || open->buffers.items[number].address != met.address) return false;
        if (!vector_push(&open->numbers, number)) return false;
    }
    return true;
}

/* The edges are derived anew, since the launches' commands have forgotten predecessors that have ended. */
static bool derive_edges(sequence *open, tracker *order) {
    work *nodes = &open->nodes;
    unsigned char *at = open->launches.items;
    for (uint32_t i = 0; i < nodes->count; i++) {
        guard *its = &open->guards.items[i];
        nodes->nodes[i] = (operation *)(void *)at;
        at += launch_size(nodes->nodes[i], its->use_count);
        request launch = sequence_request(open, i);
        its->first_buffer = (uint32_t)open->buffers.count;
        if (!tracker_add_node(order) || !tracker_add_uses(order, &launch, TRACK_FIND | TRACK_RECORD) ||
            !record_buffers(open, order, &launch))
            return false;
        its->end_buffer = (uint32_t)open->buffers.count;
        nodes->edge_start[i + 1] = (uint32_t)order->edges.count;
    }
    nodes->edges = order->edges.items;
    order->edges = (index_vector){0};
    return true;
}

bool sequence_seal(sequence *open) {
    work *nodes = &open->nodes;
    nodes->count = (uint32_t)open->guards.count;
    nodes->nodes = malloc(nodes->count * sizeof(operation *));
    nodes->edge_start = calloc(nodes->count + 1, sizeof *nodes->edge_start);
    uint64_t *scratch = malloc(nodes->count * sizeof *scratch);
    tracker order = {0};
    bool is_sealed = nodes->nodes && nodes->edge_start && scratch && derive_edges(open, &order);
    nodes->single_path = !is_sealed || open->is_in_order || work_is_single_path(nodes);
    if (!nodes->single_path) work_drop_implied_edges(nodes, scratch);
    for (size_t i = 0; is_sealed && i < work_edge_count(nodes); i++) open->shape = mix(open->shape, nodes->edges[i]);
    tracker_free(&order);
    free(scratch);
    return is_sealed;
}

/* ---- Varying ---- */

static bool is_in_place(interval *state, region where, void *memory) {
    (void)where;
    return !interval_is_stale(state, *(const uint32_t *)memory);
}

/* Any regions are ordered rightly on a single path. The footprint cannot tell which of their bytes an earlier launch
 * discards, and would fetch those too, so none of them may be stale. */
static bool regions_may_vary(const sequence *sealed, const request *launch) {
    uint32_t memory = sealed->device->memory;
    bool may_vary = sealed->nodes.single_path;
    for (const use *each = launch->uses; may_vary && each < launch->uses + launch->use_count; each++)
        may_vary = (sealed->device->handle.context->memory_count == 1 ||
                    intervals_visit(&each->buffer->intervals, each->region, false, is_in_place, &memory));
    return may_vary;
}

static void move_buffer(sequence *sealed, recorded_buffer *moved, char *address) {
    moved->address = address;
    for (uint32_t i = 0; i < sealed->nodes.count; i++) {
        request launch = sequence_request(sealed, i);
        for (const use *each = launch.uses; each < launch.uses + launch.use_count; each++)
            if (each->buffer == moved->buffer) use_write_address(each, launch.operation, address);
    }
    drop_snapshots(sealed);
}

void sequence_rebind(const domain *held, sequence *sealed, uint32_t index, const request *launch) {
    const guard *its = &sealed->guards.items[index];
    for (uint32_t i = its->first_buffer; i < its->end_buffer; i++) {
        recorded_buffer *was = &sealed->buffers.items[i];
        for (const use *each = launch->uses; each < launch->uses + launch->use_count; each++) {
            if (each->buffer != was->buffer || atomic_load(&each->buffer->domain) != held) continue;
            char *address = each->buffer->replicas[sealed->device->memory].address;
            if (address && address != was->address) move_buffer(sealed, was, address);
        }
    }
}

bool sequence_vary(const domain *held, sequence *sealed, uint32_t index, const request *launch) {
    guard *its = &sealed->guards.items[index];
    operation *was = sealed->nodes.nodes[index];
    const operation *next = launch->operation;
    if (!sealed->may_vary || next->launch.kernel->id != its->kernel_id || launch->shape != its->shape ||
        next->size != was->size || launch->use_count != its->use_count)
        return false;
    bool varies_regions = its->varies == VARIES_REGIONS;
    use *uses = uses_of(was);
    for (size_t i = 0; i < its->use_count; i++) {
        if (launch->uses[i].buffer != uses[i].buffer || launch->uses[i].flags != uses[i].flags) return false;
        varies_regions |= memcmp(&launch->uses[i].region, &uses[i].region, sizeof(region)) != 0;
    }
    if (!buffers_are_as_recorded(held, sealed, its) || (varies_regions && !regions_may_vary(sealed, launch)))
        return false;

    operation_copy(was, next);
    memcpy(uses, launch->uses, its->use_count * sizeof(use));
    place_addresses(was, uses, its->use_count, sealed->device->memory);
    sealed->has_changed = true;
    sealed->has_footprint &= !varies_regions || its->varies == VARIES_REGIONS;
    its->varies = varies_regions ? VARIES_REGIONS : VARIES_VALUES;
    return true;
}

/* ---- Temporaries ---- */

void sequence_end_pointer_life(sequence *sealed, uint32_t deferred, uint64_t address) {
    ended_life ended = {.after = deferred};
    if (!pointer_life_find(sealed->nodes.nodes, deferred, address, &ended.life)) return;
    size_t at = sealed->lives_ended;
    if (at == sealed->lives.count || memcmp(&sealed->lives.items[at], &ended, sizeof ended) != 0) {
        sealed->has_changed = true;
        sealed->lives.count = at;
        if (!vector_push(&sealed->lives, ended)) return;
    }
    sealed->lives_ended++;
}

uint64_t sequence_address_of(const sequence *sealed, const ended_life *ended) {
    const operation *first = sealed->nodes.nodes[ended->life.first];
    return operation_word(first, operation_arguments(first)[ended->life.argument].offset);
}

/* Takes what has been released and ended in this turn. */
static void review_temporaries(sequence *sealed) {
    for (recorded_buffer *each = sealed->buffers.items; each < sealed->buffers.items + sealed->buffers.count; each++) {
        sealed->has_changed |= each->is_released != each->buffer->is_recycled;
        each->is_released = each->buffer->is_recycled;
    }
    sealed->has_changed |= sealed->lives.count != sealed->lives_ended;
    sealed->lives.count = sealed->lives_ended;
}

static void mark_temporaries(sequence *sealed, const work *snapshot) {
    recorded_buffer *buffers = sealed->buffers.items;
    const uint32_t *number = sealed->numbers.items;
    for (size_t i = 0; i < sealed->buffers.count; i++) buffers[i].life = (life){0};
    for (uint32_t i = 0; i < snapshot->count; i++) {
        request launch = sequence_request(sealed, i);
        /* A snapshot that is used again may have the spans of pointers whose lives have not ended this time. */
        if (sealed->lives.capacity) operation_copy(snapshot->nodes[i], launch.operation);
        launch.operation = snapshot->nodes[i];
        for (size_t k = 0; k < launch.use_count; k++) life_note(&buffers[*number++].life, &launch, &launch.uses[k], i);
    }
    for (size_t i = 0; i < sealed->buffers.count; i++)
        if (buffers[i].is_released) life_end(&buffers[i].life);
    for (size_t i = 0; i < sealed->lives.count; i++) pointer_life_mark(snapshot->nodes, sealed->lives.items[i].life);
}

/* ---- Submitting ---- */

static bool record_footprint(sequence *sealed) {
    tracker steady = {0};
    bool has_memory = true;
    for (uint32_t i = 0; has_memory && i < sealed->nodes.count; i++) {
        request launch = sequence_request(sealed, i);
        has_memory =
            sealed->guards.items[i].varies == VARIES_REGIONS || tracker_add_uses(&steady, &launch, TRACK_FOOTPRINT);
    }
    sealed->footprint.count = 0;
    sealed->has_footprint = has_memory && tracker_footprint(&steady, &sealed->footprint);
    sealed->recorded_uses = sealed->footprint.count;
    tracker_free(&steady);
    return sealed->has_footprint;
}

static void free_snapshot(runnable *self) { free(CONTAINER(self, partition, kept.runnable)); }

static partition *create_snapshot(const sequence *sealed) {
    size_t count = sealed->nodes.count;
    work_block room = work_copy(&sealed->nodes, sizeof(partition), count, count * sizeof(uint64_t));
    partition *made = room.owner;
    if (!made) return NULL;
    *made =
        (partition){{.runnable.run = free_snapshot, .references = 1}, room.nodes, .kernel_ids = room.extra, .lists = 1};
    for (size_t i = 0; i < count; i++) made->kernel_ids[i] = sealed->guards.items[i].kernel_id;
    return made;
}

/* Finds a snapshot that nothing else refers to, or makes one. With no slot left, it gives up the latest. */
static bool choose_snapshot(sequence *sealed) {
    size_t at = 0;
    while (at < SEQUENCE_SNAPSHOTS && sealed->snapshots[at] && atomic_load(&sealed->snapshots[at]->kept.references) > 1)
        at++;
    bool is_full = at == SEQUENCE_SNAPSHOTS;
    if (is_full) at = sealed->latest;
    if (is_full || !sealed->snapshots[at]) {
        partition *made = create_snapshot(sealed);
        if (!made) return false;
        if (is_full) kept_release(&sealed->snapshots[at]->kept);
        sealed->snapshots[at] = made;
    }
    sealed->latest = at;
    return true;
}

/* Brings the snapshot and the footprint up to date with the launches that vary. */
static bool take_snapshot(sequence *sealed) {
    if ((!sealed->has_footprint && !record_footprint(sealed)) || !choose_snapshot(sealed)) return false;
    partition *latest = sealed->snapshots[sealed->latest];
    latest->serial = mix(sealed->opening, sealed->window);
    for (uint32_t i = 0; i < sealed->nodes.count; i++) /* another core may have read them last */
        if (sealed->guards.items[i].varies) operation_prefetch(latest->nodes.nodes[i], sealed->nodes.nodes[i]->size);
    sealed->footprint.count = sealed->recorded_uses;
    for (uint32_t i = 0; i < sealed->nodes.count; i++) {
        const guard *its = &sealed->guards.items[i];
        if (!its->varies) continue;
        operation *launch = sealed->nodes.nodes[i];
        operation_copy(latest->nodes.nodes[i], launch);
        if (device_has_lanes(sealed->device)) latest->serial = mix(latest->serial, work_hash_values(launch));
        for (size_t k = 0; its->varies == VARIES_REGIONS && k < its->use_count; k++) {
            const use *each = &uses_of(launch)[k];
            if (!vector_push(&sealed->footprint, (use){each->buffer, each->region, 0, each->flags})) return false;
        }
    }
    if (sealed->device->native->fuser) mark_temporaries(sealed, &latest->nodes);
    sealed->has_changed = false;
    return true;
}

bool sequence_request_all(sequence *sealed, operation *room, request *all) {
    if (sealed->nodes.count == 1) { /* a back end may replay a lone launch in its own way */
        *all = sequence_request(sealed, 0);
        return true;
    }
    review_temporaries(sealed);
    if (sealed->has_changed && !take_snapshot(sealed)) return false;
    partition *latest = sealed->snapshots[sealed->latest];
    *room = (operation){.kind = OPERATION_WORK, .size = sizeof *room, .work.nodes = &latest->nodes};
    *all = (request){COMMAND_LAUNCHES,
                     (uint32_t)sealed->footprint.count,
                     room,
                     sealed->footprint.items,
                     .shape = sealed->shape,
                     .kept = &latest->kept,
                     .is_head = sealed->is_head,
                     .was_deferred = true};
    return true;
}
