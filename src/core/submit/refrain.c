#include "core/submit/refrain.h"

#include "base/mix.h"
#include "base/table.h"
#include "core/api/launch.h"
#include "core/objects/buffer.h"
#include "core/objects/queue.h"
#include "core/replay/work.h"

#include <string.h>

enum { SHARING_REACH = 64 }; /* how many cues back one looks for the same wording */

static void destroy(runnable *self) {
    refrain *unused = CONTAINER(self, refrain, whole.kept.runnable);
    void *arrays[] = {
        unused->cues.items,      unused->wordings.items,    unused->launches.items,         unused->footprint.items,
        unused->addresses.items, unused->whole.nodes.nodes, unused->whole.nodes.edge_start, unused->whole.nodes.edges,
        unused->whole.kernel_ids};
    for (size_t i = 0; i < sizeof arrays / sizeof *arrays; i++) free(arrays[i]);
    free(unused);
}

refrain *refrain_create(const slc_queue *queue) {
    refrain *made = malloc(sizeof *made);
    if (made)
        *made = (refrain){{.kept = {.runnable.run = destroy, .references = 1}, .lists = 1},
                          .device = queue->device,
                          .is_in_order = queue->flags & SLC_IN_ORDER};
    return made;
}

void refrain_release(refrain *shared) {
    if (shared) kept_release(&shared->whole.kept);
}

/* Rounded up, so that the next operation is aligned. */
static size_t launch_size(const operation *launch, size_t use_count) {
    return launch->size + (use_count * sizeof(use) + 15) / 16 * 16;
}

/* Sharing keeps a loop's cues in the nearest cache. */
static bool take_wording(refrain *open, cue *made, const slc_range *range, const slc_arg *args) {
    size_t size = made->argument_count * sizeof *args;
    for (const cue *earlier = made; earlier > open->cues.items && made - earlier < SHARING_REACH;) {
        if (!cue_is_met(open, --earlier, made->kernel_id, range, args, made->argument_count)) continue;
        made->wording = earlier->wording;
        return true;
    }
    if (!vector_reserve(&open->wordings, sizeof(wording) + size)) return false;
    made->wording = (uint32_t)open->wordings.count;
    wording *copy = (wording *)cue_wording(open, made);
    copy->range = *range;
    if (size) memcpy(copy->args, args, size);
    open->wordings.count += sizeof(wording) + size;
    return true;
}

bool refrain_add(refrain *open, command *launch, const slc_range *range, const slc_arg *args, uint64_t hash) {
    const operation *does = &launch->operation;
    size_t size = launch_size(does, launch->use_count);
    cue made = {does->launch.kernel->id, hash, .argument_count = does->argument_count,
                .use_count = (uint16_t)launch->use_count};
    if (!vector_push(&open->cues, made) || !take_wording(open, &vector_last(&open->cues), range, args) ||
        !vector_reserve(&open->launches, size))
        return false;
    operation *copy = memset(open->launches.items + open->launches.count, 0, offsetof(operation, kind));
    operation_copy(copy, does);
    memcpy(refrain_uses(copy), command_uses(launch), launch->use_count * sizeof(use));
    open->launches.count += size;
    open->whole.nodes.count++;
    return true;
}

/* ---- Sealing: the order of whole buffers, worked out afresh, since commands forget those that have ended ---- */

#define NOBODY UINT32_MAX

typedef struct buffer_users {
    uint32_t writer, last_reading;
} buffer_users;

typedef struct reading {
    uint32_t node, previous; /* the same buffer's reading before this one, since its writer */
} reading;

typedef struct sealing {
    refrain *open;
    index_table places; /* in the footprint, by buffer */
    VECTOR(buffer_users) users;
    VECTOR(reading) readings;
    VECTOR(uint32_t) edges;
    uint64_t *followed_by; /* for each node, one more than the latest that has an edge to it */
} sealing;

static bool follow(sealing *state, uint32_t node, uint32_t earlier) {
    if (earlier >= node || state->followed_by[earlier] == node + 1) return true;
    state->followed_by[earlier] = node + 1;
    return vector_push(&state->edges, earlier);
}

static bool introduce(sealing *state, const operation *launch, const use *first) {
    char *address;
    memcpy(&address, (const char *)launch + first->slot, sizeof address);
    return vector_push(&state->open->footprint, (use){first->buffer, first->region, 0, first->flags}) &&
           vector_push(&state->open->addresses, address) && vector_push(&state->users, (buffer_users){NOBODY, NOBODY});
}

static bool take_use(sealing *state, uint32_t node, const use *next) {
    refrain *open = state->open;
    uint32_t *place = table_at(&state->places, (uintptr_t)next->buffer);
    if (!place) return false;
    if (*place == TABLE_NEW) {
        if (!introduce(state, open->whole.nodes.nodes[node], next)) return false;
        *place = (uint32_t)open->footprint.count - 1;
    }
    buffer_users *earlier = &state->users.items[*place];
    /* Only what an earlier launch has written is no longer needed from outside. */
    open->footprint.items[*place].flags |= earlier->writer < node ? next->flags & USE_DISCARD : next->flags;
    if (!follow(state, node, earlier->writer)) return false;
    if (next->flags == USE_READ) {
        if (!vector_push(&state->readings, (reading){node, earlier->last_reading})) return false;
        earlier->last_reading = (uint32_t)state->readings.count - 1;
        return true;
    }
    for (uint32_t i = earlier->last_reading; i != NOBODY; i = state->readings.items[i].previous)
        if (!follow(state, node, state->readings.items[i].node)) return false;
    *earlier = (buffer_users){node, NOBODY};
    return true;
}

static bool take_launches(sealing *state) {
    refrain *open = state->open;
    work *nodes = &open->whole.nodes;
    cue *next = open->cues.items;
    unsigned char *at = open->launches.items;
    nodes->single_path = true;
    for (uint32_t i = 0; i < nodes->count; i++, next++) {
        operation *launch = nodes->nodes[i] = (operation *)(void *)at;
        at += launch_size(launch, next->use_count);
        open->whole.kernel_ids[i] = next->kernel_id;
        open->shape = mix(open->shape, launch_shape(launch));
        nodes->edge_start[i] = (uint32_t)state->edges.count;
        next->first_new = (uint32_t)open->footprint.count;
        for (uint32_t k = 0; k < next->use_count; k++)
            if (!take_use(state, i, &refrain_uses(launch)[k])) return false;
        next->end_new = (uint32_t)open->footprint.count;
        nodes->single_path &= open->is_in_order || !i || state->followed_by[i - 1] == i + 1;
    }
    nodes->edge_start[nodes->count] = (uint32_t)state->edges.count;
    return true;
}

bool refrain_seal(refrain *open) {
    work *nodes = &open->whole.nodes;
    sealing state = {.open = open, .followed_by = calloc(nodes->count, sizeof *state.followed_by)};
    nodes->nodes = malloc(nodes->count * sizeof(operation *));
    nodes->edge_start = malloc((nodes->count + 1) * sizeof *nodes->edge_start);
    open->whole.kernel_ids = malloc(nodes->count * sizeof(uint64_t));
    bool is_sealed =
        state.followed_by && nodes->nodes && nodes->edge_start && open->whole.kernel_ids && take_launches(&state);
    nodes->edges = state.edges.items;
    if (is_sealed && !nodes->single_path) work_drop_implied_edges(nodes, state.followed_by);
    for (size_t i = 0; is_sealed && i < work_edge_count(nodes); i++) open->shape = mix(open->shape, nodes->edges[i]);
    table_free(&state.places);
    vector_free(&state.users);
    vector_free(&state.readings);
    free(state.followed_by);
    return is_sealed;
}
