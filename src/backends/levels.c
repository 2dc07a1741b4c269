#include "backends/levels.h"

#include <stdlib.h>

bool levels_make(levels *made, const work *nodes, bool drops_passing) {
    *made = (levels){calloc(3 * (size_t)nodes->count + 1, sizeof(uint32_t)), NULL, 0};
    if (!made->order) return false;
    uint32_t *level_of = made->order + nodes->count, *next = made->ends = level_of + nodes->count;
    for (uint32_t i = 0; i < nodes->count; i++) {
        for (uint32_t k = 0; k < work_count_before(nodes, i); k++) {
            uint32_t earlier = work_node_before(nodes, i, k);
            uint32_t least = level_of[earlier] + !(drops_passing && work_only_passes_order(nodes, earlier));
            if (level_of[i] < least) level_of[i] = least;
        }
        if (level_of[i] >= made->count) made->count = level_of[i] + 1;
        next[level_of[i] + 1]++;
    }
    /* A counting sort. Each level's next place starts at its beginning, and is left at its end. */
    for (uint32_t level = 1; level < made->count; level++) next[level] += next[level - 1];
    for (uint32_t i = 0; i < nodes->count; i++) made->order[next[level_of[i]]++] = i;
    return true;
}

void levels_free(levels *unused) { free(unused->order); }
