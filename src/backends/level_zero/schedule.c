#include "backends/level_zero/schedule.h"

#include "base/error.h"

#include <stdlib.h>

typedef struct rank {
    uint32_t level, turn;
    bool has_successor; /* among the levels that have been scheduled */
} rank;

typedef struct scheduling {
    zero_schedule *made;
    const work *nodes;
    rank *ranks;          /* by node */
    uint32_t *level_ends; /* in turns */
    uint32_t loose_ends;  /* scheduled nodes with no scheduled successor */
    uint32_t barrier;     /* the turn that comes after the latest one */
    uint32_t wait_count;
} scheduling;

#define EACH_PREDECESSOR(each, nodes, node)                                                                            \
    for (const uint32_t *(each) = (nodes)->edges + (nodes)->edge_start[node];                                          \
         (each) < (nodes)->edges + (nodes)->edge_start[(node) + 1]; (each)++)

/* A counting sort, which keeps the order within a level. */
static void sort_by_level(const scheduling *run) {
    const work *nodes = run->nodes;
    uint32_t *next_turn = run->level_ends;
    for (uint32_t i = 0; i < nodes->count; i++) {
        uint32_t level = 0;
        EACH_PREDECESSOR(earlier, nodes, i)
        if (run->ranks[*earlier].level >= level) level = run->ranks[*earlier].level + 1;
        run->ranks[i].level = level;
        next_turn[level + 1]++;
    }
    for (uint32_t level = 1; level < nodes->count; level++) next_turn[level] += next_turn[level - 1];
    for (uint32_t i = 0; i < nodes->count; i++) {
        run->ranks[i].turn = next_turn[run->ranks[i].level]++;
        run->made->turns[run->ranks[i].turn].node = i;
    }
}

/* Every earlier node leads to a loose end, and every later one comes from this level. */
static bool follows_all_earlier(const scheduling *run, uint32_t first, uint32_t end) {
    for (uint32_t turn = first; turn < end; turn++) {
        uint32_t followed = 0;
        EACH_PREDECESSOR(earlier, run->nodes, run->made->turns[turn].node)
        followed += !run->ranks[*earlier].has_successor;
        if (followed != run->loose_ends) return false;
    }
    return true;
}

static void add_waits(scheduling *run, zero_turn *next) {
    next->first_wait = run->wait_count;
    EACH_PREDECESSOR(earlier, run->nodes, next->node) {
        rank *its = &run->ranks[*earlier];
        zero_turn *awaited = &run->made->turns[its->turn];
        run->loose_ends -= !its->has_successor;
        its->has_successor = true;
        bool is_nothing = run->nodes->nodes[*earlier]->kind == OPERATION_NONE && !awaited->wait_count;
        if (its->turn < run->barrier || is_nothing) continue;
        awaited->signals = true;
        run->made->waits[run->wait_count++] = *earlier;
    }
    run->loose_ends++;
    next->wait_count = run->wait_count - next->first_wait;
    if (next->wait_count > run->made->most_waits) run->made->most_waits = next->wait_count;
}

static void add_levels(scheduling *run) {
    for (uint32_t level = 0, turn = 0; turn < run->nodes->count; level++) {
        uint32_t end = run->level_ends[level];
        if (!run->nodes->is_planned || follows_all_earlier(run, turn, end)) {
            run->made->turns[turn].after_barrier = true;
            run->barrier = turn;
        }
        while (turn < end) add_waits(run, &run->made->turns[turn++]);
    }
}

slc_status zero_schedule_make(zero_schedule *made, const work *nodes) {
    size_t room = (size_t)nodes->count + 1;
    *made = (zero_schedule){.turns = calloc(room, sizeof *made->turns)};
    if (!made->turns) return fail_no_memory();
    if (nodes->single_path) {
        for (uint32_t i = 0; i < nodes->count; i++) made->turns[i] = (zero_turn){.node = i, .after_barrier = true};
        return SLC_OK;
    }
    made->waits = calloc((size_t)nodes->edge_start[nodes->count] + 1, sizeof *made->waits);
    scheduling run = {made, nodes, .ranks = calloc(room, sizeof(rank)), .level_ends = calloc(room, sizeof(uint32_t))};
    bool has_room = made->waits && run.ranks && run.level_ends;
    if (has_room) {
        sort_by_level(&run);
        add_levels(&run);
    }
    free(run.ranks);
    free(run.level_ends);
    return has_room ? SLC_OK : fail_no_memory();
}

void zero_schedule_free(zero_schedule *unused) {
    free(unused->turns);
    free(unused->waits);
}
