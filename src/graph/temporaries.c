#include "graph/temporaries.h"

#include "core/api/buffer.h"
#include "graph/layout.h"

enum { SIZE_CLASSES = 64 };

typedef struct usage {
    slc_buffer *buffer;
    size_t keepers; /* among these nodes */
    bool is_temporary;
    uint32_t first_slot, last_slot, first_stage, last_stage;
    uint32_t leader; /* the first usage in its place, which may be itself. The rest is a leader's. */
    size_t size;
    bool has_followers;
    slc_buffer *shared;   /* that replaces them all */
    uint32_t next_vacant; /* in its size class, plus one */
} usage;

typedef struct sharing {
    outline *nodes;
    index_table numbers;  /* of the usages, by buffer */
    VECTOR(usage) usages; /* in the order of their first slots */
    layout stages;
    uint32_t *chain_of; /* by stage. In a chain, each stage has an edge from the one before it. */
} sharing;

static usage *known_usage(const sharing *state, const slc_buffer *buffer) {
    const uint32_t *number = table_find(&state->numbers, (uintptr_t)buffer);
    return number ? &state->usages.items[*number] : NULL;
}

static usage *usage_of(sharing *state, slc_buffer *buffer) {
    uint32_t *number = table_at(&state->numbers, (uintptr_t)buffer);
    if (number && *number == TABLE_NEW) {
        uint32_t own = (uint32_t)state->usages.count;
        usage made = {.buffer = buffer, .first_stage = UINT32_MAX, .leader = own, .size = buffer->size};
        if (!vector_push(&state->usages, made)) return NULL;
        *number = own;
    }
    return number ? &state->usages.items[*number] : NULL;
}

/* Finds the buffers that nothing else keeps. Gives false if they are too few bytes to be worth sharing. */
static bool find_candidates(sharing *state) {
    for (uint32_t i = 0; i < state->nodes->slots.count; i++) {
        const slot *place = &state->nodes->slots.items[i];
        /* A nested plan may also be replayed by itself, so it counts as another keeper. */
        if (place->nesting == NESTING_HEAD) i = place->last;
        for (size_t k = 0; k < place->node->request.use_count; k++) {
            usage *its = usage_of(state, place->node->request.uses[k].buffer);
            if (!its) return false;
            if (!its->keepers++) its->first_slot = i;
            its->last_slot = i;
        }
    }
    size_t bytes = 0;
    for (usage *each = state->usages.items; each < state->usages.items + state->usages.count; each++) {
        slc_buffer *buffer = each->buffer;
        if (buffer->keepers == each->keepers) atomic_store_explicit(&buffer->is_unseen, true, memory_order_relaxed);
        each->is_temporary =
            buffer->keepers == each->keepers && !buffer->is_wrapped && !buffer->is_scratch && buffer->size;
        bytes += each->is_temporary ? buffer->size : 0;
    }
    return bytes > LEAST_SLACK;
}

static bool find_stages(sharing *state) {
    tracker derived = {0};
    const layout *stages = &state->stages;
    bool has_memory = outline_derive_edges(state->nodes, &derived) &&
                      !layout_make(&state->stages, state->nodes, &derived, &(slc_plan_options){.lanes = 1}) &&
                      (state->chain_of = calloc(stages->stages.count, sizeof *state->chain_of));
    tracker_free(&derived);
    if (!has_memory) return false;
    const topology *among = &stages->among;
    for (uint32_t at = 1; at < stages->stages.count; at++) {
        state->chain_of[at] = at;
        for (uint32_t e = among->edge_start.items[at]; e < among->edge_start.items[at + 1]; e++)
            if (among->edges.items[e] == at - 1) state->chain_of[at] = state->chain_of[at - 1];
    }
    const use_vector *footprint = layout_is_one_stretch(stages) ? &stages->stages.items->footprint : &stages->footprint;
    for (const use *each = footprint->items; each < footprint->items + footprint->count; each++) {
        usage *its = known_usage(state, each->buffer);
        if (its && each->flags & (USE_NEEDS | USE_FETCHES)) its->is_temporary = false;
    }
    for (uint32_t i = 0; i < state->nodes->slots.count; i++) {
        const request *its = &state->nodes->slots.items[i].node->request;
        for (const use *each = its->uses; each < its->uses + its->use_count; each++) {
            usage *used = known_usage(state, each->buffer);
            if (used && stages->stage_of[i] < used->first_stage) used->first_stage = stages->stage_of[i];
            if (used && stages->stage_of[i] > used->last_stage) used->last_stage = stages->stage_of[i];
        }
    }
    return true;
}

static int by_last_slot(const void *first, const void *second) {
    uint32_t a = (*(usage *const *)first)->last_slot, b = (*(usage *const *)second)->last_slot;
    return (a > b) - (a < b);
}

static size_t size_class(size_t size) { return (size_t)(63 - __builtin_clzll(size)); }

/* Gives each temporary the place, of its size class, that has been vacant longest. Sharing puts nodes in order that
 * could have overlapped, so the first few megabytes get places of their own. */
static bool assign_places(sharing *state) {
    usage *all = state->usages.items, **ending = malloc(state->usages.count * sizeof *ending);
    if (!ending) return false;
    size_t count = 0, ended = 0, bytes = 0;
    for (usage *each = all; each < all + state->usages.count; each++) {
        each->is_temporary &= state->chain_of[each->first_stage] == state->chain_of[each->last_stage];
        if (each->is_temporary) ending[count++] = each;
    }
    qsort(ending, count, sizeof *ending, by_last_slot);
    uint32_t oldest[SIZE_CLASSES] = {0}, newest[SIZE_CLASSES] = {0}; /* vacant places, plus one */
    for (usage *each = all; each < all + state->usages.count; each++) {
        if (!each->is_temporary) continue;
        for (; ending[ended]->last_slot < each->first_slot; ended++) {
            usage *leader = &all[ending[ended]->leader];
            size_t its_class = size_class(leader->size);
            leader->last_stage = ending[ended]->last_stage;
            leader->next_vacant = 0;
            *(oldest[its_class] ? &all[newest[its_class] - 1].next_vacant : &oldest[its_class]) =
                ending[ended]->leader + 1;
            newest[its_class] = ending[ended]->leader + 1;
        }
        /* Only a later stage of the same chain follows every task that the place's last users did. */
        uint32_t *vacant = &oldest[size_class(each->size)], stage_index = each->first_stage;
        while (*vacant && (state->chain_of[all[*vacant - 1].last_stage] != state->chain_of[stage_index] ||
                           all[*vacant - 1].last_stage > stage_index))
            *vacant = all[*vacant - 1].next_vacant;
        if (!*vacant || bytes + each->size <= LEAST_SLACK) {
            bytes += each->size;
            continue;
        }
        each->leader = *vacant - 1;
        usage *leader = &all[each->leader];
        *vacant = leader->next_vacant;
        leader->has_followers = true;
        if (each->size > leader->size) leader->size = each->size;
    }
    free(ending);
    return true;
}

static slc_buffer *replacement(void *data, slc_buffer *buffer) {
    sharing *state = data;
    const usage *its = known_usage(state, buffer);
    return its ? state->usages.items[its->leader].shared : NULL;
}

static bool replace_buffers(sharing *state, slc_context *context) {
    bool has_memory = true, has_any = false;
    for (usage *each = state->usages.items; has_memory && each < state->usages.items + state->usages.count; each++) {
        if (each->has_followers) has_memory = !buffer_create(context, each->size, &each->shared);
        has_any |= each->has_followers;
    }
    outline renamed = {0};
    has_memory = has_memory && has_any && outline_copy(&renamed, state->nodes);
    for (slot *each = renamed.slots.items; has_memory && each < renamed.slots.items + renamed.slots.count; each++)
        has_memory = node_replace_buffers(&each->node, replacement, state);
    if (has_memory) {
        outline before = *state->nodes;
        *state->nodes = renamed;
        renamed = before;
    }
    outline_free(&renamed);
    for (usage *each = state->usages.items; each < state->usages.items + state->usages.count; each++) {
        if (has_memory && each->shared) atomic_store_explicit(&each->shared->is_unseen, true, memory_order_relaxed);
        slc_release(each->shared);
    }
    return has_memory;
}

bool share_temporaries(outline *nodes, slc_context *context) {
    /* Lives are read off the recording order. And under SLUICE_CHECK, operations point into their own buffers' marks.
     */
    if (nodes->has_backward_link || context->checks) return false;
    sharing state = {.nodes = nodes};
    bool has_changed =
        find_candidates(&state) && find_stages(&state) && assign_places(&state) && replace_buffers(&state, context);
    table_free(&state.numbers);
    vector_free(&state.usages);
    layout_free(&state.stages, context);
    free(state.chain_of);
    return has_changed;
}
