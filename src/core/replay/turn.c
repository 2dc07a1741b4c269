#include "core/replay/turn.h"

#include "base/mix.h"

static work stretch(const work *nodes, uint32_t first, uint32_t count) {
    return (work){
        .nodes = nodes->nodes + first, .count = first + count <= nodes->count ? count : 0, .single_path = true};
}

static uint64_t identity(const operation *of) { return of->kind == OPERATION_LAUNCH ? of->launch.kernel->id : 0; }

/* How many patches would turn one into the other. It counts no further than `most`, and gives more if none would. */
static uint32_t count_patches(const work *first, const work *second, uint32_t most) {
    uint32_t patches = 0;
    for (uint32_t i = 0; i < first->count && patches <= most; i++) {
        const operation *a = first->nodes[i], *b = second->nodes[i];
        if (a->kind != b->kind || a->kind == OPERATION_WORK || a->size != b->size || identity(a) != identity(b))
            return UINT32_MAX;
        patches += !operation_equals(a, b);
    }
    return patches;
}

/* A longer turn may need far fewer patches, as when three buffers rotate. */
work turn_find(const work *nodes) {
    work shortest = {0};
    for (uint32_t count = TURN_SHORTEST; count <= TURN_LONGEST && 2 * count <= nodes->count; count++) {
        work first = stretch(nodes, 0, count), second = stretch(nodes, count, count);
        uint32_t few = count / TURN_NODES_A_PATCH,
                 patches = count_patches(&first, &second, shortest.count ? few : count);
        if (patches <= few) return first;
        if (patches <= count && !shortest.count) shortest = first;
    }
    return shortest;
}

uint64_t turn_key(const work *turn) {
    uint64_t sum = 0;
    for (uint32_t i = 0; i < turn->count; i++)
        sum += mix(mix(1, identity(turn->nodes[i])), identity(turn->nodes[(i + 1) % turn->count]));
    return sum;
}

work turn_at(const prepared *form, const work *nodes, uint32_t first) {
    work here = stretch(nodes, first, form->nodes.count);
    return prepared_fits(form, &here) ? here : (work){0};
}
