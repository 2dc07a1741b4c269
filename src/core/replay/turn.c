#include "core/replay/turn.h"

#include "base/mix.h"

static work stretch(const work *nodes, uint32_t first, uint32_t count) {
    return (work){
        .nodes = nodes->nodes + first, .count = first + count <= nodes->count ? count : 0, .single_path = true};
}

static uint64_t identity(const operation *of) { return of->kind == OPERATION_LAUNCH ? of->launch.kernel->id : 0; }

/* Whether few patches would turn one into the other. The first may name kernels that are gone. */
static bool are_alike(const work *held, const work *next) {
    uint32_t patches = 0;
    if (held->count != next->count) return false;
    for (uint32_t i = 0; i < held->count && patches <= held->count / TURN_NODES_A_PATCH; i++) {
        const operation *a = held->nodes[i], *b = next->nodes[i];
        if (a->kind != b->kind || a->kind == OPERATION_WORK || a->size != b->size ||
            (a->kind == OPERATION_LAUNCH && a->launch.kernel != b->launch.kernel))
            return false;
        patches += !operation_equals(a, b);
    }
    return patches <= held->count / TURN_NODES_A_PATCH;
}

work turn_find(const work *nodes) {
    for (uint32_t count = TURN_SHORTEST; count <= TURN_LONGEST && count * TURN_SIGHTINGS <= nodes->count; count++) {
        work first = stretch(nodes, 0, count), second = stretch(nodes, count, count);
        if (are_alike(&first, &second)) return first;
    }
    return (work){0};
}

uint64_t turn_key(const work *turn) {
    uint64_t sum = 0;
    for (uint32_t i = 0; i < turn->count; i++)
        sum += mix(mix(1, identity(turn->nodes[i])), identity(turn->nodes[(i + 1) % turn->count]));
    return sum;
}

/* Many patches pay too, if the turn after needs few. */
work turn_at(const prepared *form, const work *nodes, uint32_t first) {
    uint32_t count = form->nodes.count;
    work here = stretch(nodes, first, count), after = stretch(nodes, first + here.count, count);
    return prepared_fits(form, &here) && (are_alike(&form->nodes, &here) || are_alike(&here, &after)) ? here
                                                                                                      : (work){0};
}
