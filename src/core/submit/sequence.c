#include "core/submit/sequence.h"

#include "base/arguments.h"
#include "core/objects/queue.h"
#include "core/replay/period.h"
#include "core/replay/work.h"

static void destroy(runnable *self) {
    sequence *unused = CONTAINER(self, sequence, whole.kept.runnable);
    void *arrays[] = {unused->guards.items,      unused->calls.items,       unused->launches.items,
                      unused->buffers.items,     unused->footprint.items,   unused->whole.nodes.nodes,
                      unused->whole.nodes.edge_start, unused->whole.nodes.edges, unused->whole.kernel_ids};
    for (size_t i = 0; i < sizeof arrays / sizeof *arrays; i++) free(arrays[i]);
    free(unused);
}

sequence *sequence_create(const slc_queue *queue, uint64_t opening_hash) {
    sequence *made = malloc(sizeof *made);
    if (made)
        *made = (sequence){{.kept = {.runnable.run = destroy, .references = 1}, .lists = 1},
                           .device = queue->device,
                           .is_in_order = queue->flags & SLC_IN_ORDER,
                           .opening = opening_hash};
    return made;
}

void sequence_release(sequence *shared) {
    if (shared) kept_release(&shared->whole.kept);
}

static use *uses_of(operation *launch) { return (use *)(void *)((char *)launch + launch->size); }

static size_t launch_size(const operation *launch, size_t use_count) {
    return launch->size + round_up(use_count * sizeof(use), alignof(operation));
}

request sequence_request(const sequence *sealed, uint32_t index) {
    const guard *its = &sealed->guards.items[index];
    operation *launch = sealed->whole.nodes.nodes[index];
    return (request){COMMAND_LAUNCH, its->use_count, launch, uses_of(launch), .shape = its->shape};
}

bool sequence_args_match(const sequence *sealed, uint32_t index, const slc_arg *args) {
    const operation *launch = sealed->whole.nodes.nodes[index];
    const slc_arg *was = guard_call(sealed, &sealed->guards.items[index])->args;
    for (size_t i = 0; i < launch->argument_count; i++) {
        const slc_arg *given = &args[i];
        bool matches = was[i].kind != SLC_ARG_BYTES
                           ? !memcmp(given, &was[i], sizeof *given)
                           : given->kind == SLC_ARG_BYTES && !given->access && given->size == was[i].size && given->value.pointer &&
                                 !memcmp(given->value.pointer, launch->data + operation_arguments(launch)[i].offset, given->size);
        if (!matches) return false;
    }
    return true;
}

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
        recorded_buffer met = {.buffer = each->buffer, .size = each->buffer->size, .is_read_only = each->buffer->is_read_only};
        memcpy(&met.address, (const char *)launch->operation + each->slot, sizeof met.address);
        met.address -= each->region.offset;
        uint32_t number = tracker_buffer_number(order, each->buffer);
        if (number == open->buffers.count && !vector_push(&open->buffers, met)) return false;
        if (number >= open->buffers.count || open->buffers.items[number].address != met.address) return false;
    }
    return true;
}

/* The edges are derived anew, since the launches' commands have forgotten predecessors that have ended. */
static bool derive_edges(sequence *open, tracker *order) {
    work *nodes = &open->whole.nodes;
    unsigned char *at = open->launches.items;
    for (uint32_t i = 0; i < nodes->count; i++) {
        guard *its = &open->guards.items[i];
        nodes->nodes[i] = (operation *)(void *)at;
        at += launch_size(nodes->nodes[i], its->use_count);
        open->whole.kernel_ids[i] = its->kernel_id;
        request launch = sequence_request(open, i);
        its->first_buffer = (uint32_t)open->buffers.count;
        if (!tracker_add_node(order) || !tracker_add_uses(order, &launch, TRACK_ALL) || !record_buffers(open, order, &launch))
            return false;
        its->end_buffer = (uint32_t)open->buffers.count;
        nodes->edge_start[i + 1] = (uint32_t)order->edges.count;
    }
    nodes->edges = order->edges.items;
    order->edges = (index_vector){0};
    return tracker_footprint(order, &open->footprint);
}

bool sequence_seal(sequence *open) {
    work *nodes = &open->whole.nodes;
    nodes->count = (uint32_t)open->guards.count;
    nodes->nodes = malloc(nodes->count * sizeof(operation *));
    nodes->edge_start = calloc(nodes->count + 1, sizeof *nodes->edge_start);
    open->whole.kernel_ids = malloc(nodes->count * sizeof(uint64_t));
    uint64_t *scratch = malloc(nodes->count * sizeof *scratch);
    tracker order = {0};
    bool is_sealed = nodes->nodes && nodes->edge_start && open->whole.kernel_ids && scratch && derive_edges(open, &order);
    nodes->single_path = !is_sealed || open->is_in_order || work_is_single_path(nodes);
    if (!nodes->single_path) work_drop_implied_edges(nodes, scratch);
    for (size_t i = 0; is_sealed && i < work_edge_count(nodes); i++) open->shape = mix(open->shape, nodes->edges[i]);
    tracker_free(&order);
    free(scratch);
    return is_sealed;
}
