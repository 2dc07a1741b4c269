#include "backends/level_zero/schedule.h"

#include "backends/levels.h"
#include "base/error.h"

#include <stdlib.h>

typedef struct rank {
    uint32_t turn;
    bool has_successor; /* among the levels that have been scheduled */
} rank;

typedef struct scheduling {
    zero_schedule *made;
    const work *nodes;
    rank *ranks;         /* by node */
    uint32_t loose_ends; /* scheduled nodes with no scheduled successor */
    uint32_t barrier;    /* the turn that comes after the latest one */
    uint32_t wait_count;
} scheduling;

#define EACH_PREDECESSOR(each, nodes, node)                                                                            \
    for (const uint32_t *(each) = (nodes)->edges + (nodes)->edge_start[node];                                          \
         (each) < (nodes)->edges + (nodes)->edge_start[(node) + 1]; (each)++)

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

static void add_levels(scheduling *run, const levels *sorted) {
    for (uint32_t turn = 0; turn < run->nodes->count; turn++) {
        run->made->turns[turn].node = sorted->order[turn];
        run->ranks[sorted->order[turn]].turn = turn;
    }
    for (uint32_t level = 0, turn = 0; level < sorted->count; level++) {
        uint32_t end = sorted->ends[level];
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
    scheduling run = {made, nodes, .ranks = calloc(room, sizeof(rank))};
    levels sorted;
    bool has_room = levels_make(&sorted, nodes, false) && made->waits && run.ranks;
    if (has_room) add_levels(&run, &sorted);
    free(run.ranks);
    levels_free(&sorted);
    return has_room ? SLC_OK : fail_no_memory();
}

void zero_schedule_free(zero_schedule *unused) {
    free(unused->turns);
    free(unused->waits);
}
