#include "backends/cpu/temporaries.h"

#include "backends/cpu/execute.h"
#include "backends/fusion/proof.h"

/* A temporary that has a tile. */
typedef struct tiled {
    uint64_t address;
    size_t size, step;
    uint32_t first, last, slot; /* its launches, and which of the thread's tiles it takes */
} tiled;

/* Gives how many it has listed. Those that are never alive together share a slot. */
static size_t find_temporaries(const fuser *of, const operation *chain, tiled *list) {
    uint32_t free_from[LANG_MOST_MEMBERS] = {0}, count = chain->chain.count;
    size_t listed = 0;
    for (uint32_t first = 0; first < count; first++) {
        operation *const *launches = chain->chain.launches + first;
        const argument *given = operation_arguments(launches[0]), *end = given + launches[0]->argument_count;
        for (; given < end && listed < LANG_MOST_MEMBERS; given++) {
            uint32_t span = argument_span(given);
            if (!span || first + span >= count) continue;
            uint64_t address = operation_word(launches[0], given->offset);
            size_t step = fusion_bytes_owned(of, launches, span + 1, address, given->size);
            /* Every tile must start as well aligned as the buffer does. */
            if (!step || step > FUSION_MOST_TILE_BYTES / chain->chain.tile[0] ||
                step * chain->chain.tile[0] % TILE_ALIGNMENT)
                continue;
            uint32_t slot = 0;
            while (free_from[slot] > first) slot++;
            free_from[slot] = first + span + 1;
            list[listed++] = (tiled){address, given->size, step, first, first + span, slot};
        }
    }
    return listed;
}

void temporaries_redirect(const fuser *of, operation *chain) {
    tiled list[LANG_MOST_MEMBERS];
    size_t count = find_temporaries(of, chain, list), step = 0, slots = 0, arguments = 0;
    for (const tiled *each = list; each < list + count; each++) {
        if (step < each->step) step = each->step;
        if (slots <= each->slot) slots = each->slot + 1;
    }
    for (uint32_t i = 0; i < chain->chain.count; i++) arguments += chain->chain.launches[i]->argument_count;
    redirection *made = count && arguments ? malloc(arguments * sizeof *made) : NULL;
    if (!made) return;
    /* A gap keeps the slots from lying a multiple of a page apart, which processors mistake for the same address. */
    size_t slot_size = step * chain->chain.tile[0] + TILE_ALIGNMENT;
    chain->chain.redirections = made;
    chain->chain.room = slots * slot_size;
    for (uint32_t i = 0; i < chain->chain.count; i++) {
        const operation *launch = chain->chain.launches[i];
        for (const argument *given = operation_arguments(launch), *end = given + launch->argument_count; given < end;
             given++) {
            const tiled *its = list;
            while (its < list + count &&
                   (i < its->first || i > its->last || !argument_points_into(launch, given, its->address, its->size)))
                its++;
            if (its == list + count) continue;
            size_t place = its->slot * slot_size + (operation_word(launch, given->offset) - its->address);
            made[chain->chain.redirection_count++] = (redirection){i,
                                                                   given->offset,
                                                                   place,
                                                                   its->step,
                                                                   (uint32_t)(given - operation_arguments(launch)),
                                                                   (uint32_t)(its - list)};
        }
    }
}
